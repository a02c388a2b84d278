use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;
use r2a_shared::lstm::{Lengths, PackedBiLstm};
use r2a_shared::model::{Batch, Dropout, ENCODER_UNITS, Init, indices};

use crate::pooling::max_by_text;

const FILTERS: usize = 50;
const D_HIDDEN: usize = 50;

/// A selector that masks a text, and a predictor that must find the label in what is left.
#[derive(Module, Debug)]
pub struct Rationalizer {
    selector: PackedBiLstm,
    choice: Linear,
    /// Each is a convolution, as a linear layer over a window of vectors.
    convolutions: Vec<Linear>,
    hidden: Linear,
    output: Linear,
}

impl Rationalizer {
    pub fn new(d_embedding: usize, windows: &[usize], outputs: usize, init: &mut Init) -> Self {
        Self {
            selector: PackedBiLstm::new(d_embedding, ENCODER_UNITS, init),
            choice: init.linear(2 * ENCODER_UNITS, 2),
            convolutions: windows.iter().map(|window| init.linear(window * d_embedding, FILTERS)).collect(),
            hidden: init.linear(windows.len() * FILTERS, D_HIDDEN),
            output: init.linear(D_HIDDEN, outputs),
        }
    }

    /// The log-odds of marking each piece, `[tokens, 1]`.
    pub fn select(&self, batch: &Batch) -> Tensor<2> {
        let choice = self.choice.forward(batch.read_by(&self.selector));
        choice.clone().narrow(1, 1, 1) - choice.narrow(1, 0, 1)
    }

    /// The logits, `[texts, outputs]`, given a soft `mask` of `[tokens, 1]`.
    pub fn predict(&self, batch: &Batch, mask: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let masked = batch.embedded() * mask;
        let [_, width] = masked.dims();
        let blank = Tensor::zeros([1, width], &masked.device());
        let masked = Tensor::cat(vec![masked, blank], 0);
        let pooled = self.convolutions.iter().map(|layer| {
            let windows = windows(masked.clone(), &batch.lengths, layer.weight.dims()[0] / width);
            max_by_text(layer.forward(windows), &batch.lengths)
        });
        let hidden = relu(self.hidden.forward(relu(Tensor::cat(pooled.collect(), 1))));
        self.output.forward(dropout.forward(hidden))
    }
}

/// The `size` rows centred on each token, side by side. Beyond its text, a window reads the extra
/// last row of `rows`.
fn windows(rows: Tensor<2>, lengths: &Lengths, size: usize) -> Tensor<2> {
    let ([_, width], blank) = (rows.dims(), lengths.tokens());
    let mut picks = Vec::with_capacity(lengths.tokens() * size);
    for text in lengths.ranges() {
        for centre in text.clone() {
            let row =
                |offset: usize| (centre + offset).checked_sub(size / 2).filter(|row| text.contains(row));
            picks.extend((0..size).map(|offset| row(offset).unwrap_or(blank)));
        }
    }
    let picks = indices(picks, &rows.device());
    rows.select(0, picks).reshape([lengths.tokens(), size * width])
}

#[cfg(test)]
mod tests {
    use r2a_shared::model::{matrix, values};

    use super::*;

    #[test]
    fn windows_and_maxima_stay_within_a_text() {
        let device = Device::flex();
        let lengths = Lengths::new([2, 1]);
        let rows = matrix(vec![-1.0, -2.0, -3.0, 0.0], 1, &device);
        assert_eq!(
            values(windows(rows.clone(), &lengths, 3)),
            [0.0, -1.0, -2.0, -1.0, -2.0, 0.0, 0.0, -3.0, 0.0]
        );
        assert_eq!(values(max_by_text(rows, &lengths)), [-1.0, -3.0]);
    }
}
