use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use crate::device::{Compute, cpu};
use crate::pretrained::{EncoderCache, VectorCache};
use crate::progress::{Progress, Silent};

/// Where classifiers compute, and whom they tell how it is going. It opens each pretrained model once.
#[derive(Clone)]
pub struct Runtime<'a> {
    pub compute: Compute,
    pub progress: &'a dyn Progress,
    pub encoder_cache: Rc<EncoderCache>,
}

impl<'a> Runtime<'a> {
    pub fn new(compute: Compute, progress: &'a dyn Progress) -> Self {
        Self { encoder_cache: EncoderCache::new(&compute.device).into(), compute, progress }
    }

    /// The same, but its pretrained models keep the texts' vectors in `folder`, if there is one.
    pub fn with_vector_cache(
        compute: Compute,
        progress: &'a dyn Progress,
        folder: Option<&Path>,
    ) -> Result<Self> {
        let disk = folder.map(VectorCache::open).transpose()?;
        Ok(Self { encoder_cache: EncoderCache::new(&compute.device).on_disk(disk).into(), compute, progress })
    }

    /// For several classifiers of the same texts: the same, but its pretrained models read each text once.
    pub fn remembering(&self) -> Self {
        Self { encoder_cache: self.encoder_cache.remembering().into(), ..self.clone() }
    }

    /// On every core, reporting nothing.
    pub fn cpu() -> Self {
        Self::new(cpu(""), &Silent)
    }
}
