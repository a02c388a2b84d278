use burn::prelude::*;
use safetensors::Dtype;

use super::{Batch, Dropout, ENCODER_UNITS, Head, HeadOutput, Init};
use crate::archive::{ArchiveError, Reader};
use crate::lexicon::Lexicon;
use crate::lstm::PackedBiLstm;

/// The kind and format version of a classifier's file, whatever its method.
pub const CLASSIFIER_KIND: &str = "classifier";
pub const CLASSIFIER_VERSION: u32 = 7;

/// The target task's network: R2A's encoder under a head of its own. It reads the text alone.
#[derive(Module, Debug)]
pub struct ClassifierNetwork {
    pub encoder: PackedBiLstm,
    pub head: Head,
}

impl ClassifierNetwork {
    /// Whether a classifier's file holds this network, and not another method's model.
    pub fn is_in(reader: &Reader) -> bool {
        reader.bytes("model.encoder.recurrent", Dtype::F32).is_ok()
    }

    pub fn read(reader: &Reader, classes: usize, device: &Device) -> Result<(Lexicon, Self), ArchiveError> {
        Head::check_stored(reader, "model.head", classes)?;
        let lexicon = Lexicon::read(reader)?;
        let init = &mut Init::new(0, "blank", device);
        let encoder = PackedBiLstm::new(lexicon.width(), ENCODER_UNITS, init);
        Ok((lexicon, reader.module("model", Self { encoder, head: Head::new(classes, init) })?))
    }

    pub fn forward(&self, batch: &Batch, dropout: &mut Dropout) -> HeadOutput {
        let states = batch.read_by(&self.encoder);
        self.head.forward(states, &batch.lengths, dropout)
    }
}
