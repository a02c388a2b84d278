//! One short vector for each word of an excerpt.

use std::sync::Arc;

use burn::prelude::*;
use r2a_shared::archive::{ArchiveError, Reader, Writer};
use r2a_shared::model::{matrix, values};

use super::excerpt::Excerpt;
use crate::classifier::Text;
use crate::pretrained::{Encoder, Layers};

const AXES: usize = 128;

pub struct Projection {
    encoder: Arc<Encoder>,
    centre: Tensor<2>,
    /// `[encoder's width, own width]`.
    axes: Tensor<2>,
}

impl Projection {
    pub fn width(&self) -> usize {
        self.axes.dims()[1]
    }

    /// Adds this model's vectors to each text's excerpt.
    pub fn read(&self, texts: &[&Text], excerpts: &mut [Excerpt]) {
        let sentences: Vec<_> = texts
            .iter()
            .zip(&*excerpts)
            .flat_map(|(text, excerpt)| text.for_encoder().spelt(&excerpt.sentences, &self.encoder))
            .collect();
        let states =
            self.encoder.word_states(&sentences.iter().collect::<Vec<_>>(), Layers::Last).flatten().collect();
        let states = matrix(states, self.encoder.width(), &self.axes.device());
        let vectors = values((states - self.centre.clone()).matmul(self.axes.clone()));
        let mut vectors = &vectors[..];
        for excerpt in excerpts {
            excerpt.widen(vectors.split_off(..excerpt.size() * self.width()).expect("each word has a row"));
        }
    }

    pub fn write(&self, writer: &mut Writer, place: usize) {
        writer.tensor(&format!("lens.{place}.centre"), self.centre.clone());
        writer.tensor(&format!("lens.{place}.axes"), self.axes.clone());
    }

    pub fn load(
        reader: &Reader,
        place: usize,
        encoder: Arc<Encoder>,
        device: &Device,
    ) -> Result<Self, ArchiveError> {
        let width = encoder.width();
        Ok(Self {
            centre: reader.tensor(&format!("lens.{place}.centre"), [1, width], device)?,
            axes: reader.tensor(&format!("lens.{place}.axes"), [width, width.min(AXES)], device)?,
            encoder,
        })
    }
}
