use std::collections::HashMap;

use burn::prelude::*;

use super::Dropout;
use crate::lexicon::Lexicon;
use crate::lstm::{Lengths, PackedBiLstm, affine, recur};

/// Some texts, none of them empty, looked up and packed for the encoder.
pub struct Batch {
    pub ids: Vec<u32>,
    pub lengths: Lengths,
    /// A constant: the table is frozen.
    vectors: Tensor<2>,
    /// Each token's row of `vectors`. Under dropout no two are alike, and each has its own.
    rows: Option<Tensor<1, Int>>,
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
        let mut distinct = Vec::new();
        let mut row_of = HashMap::new();
        let mut row = |&id: &u32| {
            *row_of.entry(id).or_insert_with(|| {
                distinct.push(id);
                distinct.len() - 1
            })
        };
        let rows = dropout.is_off().then(|| indices(ids.iter().map(&mut row), device));
        let mut vectors = lexicon.embed(if rows.is_some() { &distinct } else { &ids });
        dropout.apply_to(&mut vectors);
        Self { ids, lengths, vectors: matrix(vectors, lexicon.width(), device), rows }
    }

    /// `[tokens, width]`.
    pub fn embedded(&self) -> Tensor<2> {
        self.by_token(self.vectors.clone())
    }

    /// The layer's states. Its input side, over half of its work, is computed once for each distinct piece.
    pub fn read_by(&self, layer: &PackedBiLstm) -> Tensor<2> {
        recur(self.by_token(affine(&layer.input, self.vectors.clone())), layer.recurrent.val(), &self.lengths)
    }

    fn by_token(&self, by_row: Tensor<2>) -> Tensor<2> {
        match &self.rows {
            Some(rows) => by_row.select(0, rows.clone()),
            None => by_row,
        }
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
