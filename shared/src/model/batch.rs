use burn::prelude::*;

use super::Dropout;
use crate::lexicon::Lexicon;
use crate::lstm::Lengths;

/// Some texts, none of them empty, looked up and packed for the encoder.
pub struct Batch {
    pub ids: Vec<u32>,
    pub lengths: Lengths,
    /// `[tokens, width]`, a constant: the table is frozen.
    pub embedded: Tensor<2>,
}

impl Batch {
    pub fn new<'a>(
        texts: impl IntoIterator<Item = &'a [u32]>,
        lexicon: &Lexicon,
        dropout: &mut Dropout,
        device: &Device,
    ) -> Self {
        let mut ids = Vec::new();
        let lengths = Lengths::new(texts.into_iter().map(|text| {
            ids.extend_from_slice(text);
            text.len()
        }));
        let mut embedded = lexicon.embed(&ids);
        dropout.apply_to(&mut embedded);
        Self { ids, lengths, embedded: matrix(embedded, lexicon.width(), device) }
    }
}

/// A constant matrix from row-major values.
pub fn matrix(values: Vec<f32>, columns: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / columns, columns];
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn indices(indices: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let indices: Vec<i32> = indices.into_iter().map(|index| index as i32).collect();
    let shape = [indices.len()];
    Tensor::from_data(TensorData::new(indices, shape), device)
}

/// Reads a tensor back in row-major order. It blocks, so the browser's WebGPU path cannot use it.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}
