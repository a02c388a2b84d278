use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::log_softmax;

use super::{Batch, ENCODER_UNITS, Init, indices, matrix};
use crate::lstm::affine;

/// Pieces are predicted by bin, their id modulo this, which keeps the softmax small.
const BINS: usize = 100;

/// Predicts the next piece from the forward state, and the previous one from the reverse state.
#[derive(Module, Debug)]
pub struct LanguageModel {
    next: Linear,
    previous: Linear,
}

impl LanguageModel {
    pub fn new(init: &mut Init) -> Self {
        Self { next: init.linear(ENCODER_UNITS, BINS), previous: init.linear(ENCODER_UNITS, BINS) }
    }

    /// The sum of the two directions' mean cross-entropies.
    pub fn loss(&self, states: Tensor<2>, batch: &Batch) -> Tensor<1> {
        let device = states.device();
        let tokens = batch.lengths.tokens();
        let weight = -1.0 / (tokens - batch.lengths.texts()).max(1) as f32;
        let direction = |layer: &Linear, first_unit: usize, offset: isize| {
            let neighbours: Vec<Option<usize>> = (batch.lengths.ranges())
                .flat_map(|text| {
                    text.clone().map(move |at| at.checked_add_signed(offset).filter(|at| text.contains(at)))
                })
                .collect();
            let bins = neighbours.iter().map(|at| at.map_or(0, |at| batch.ids[at] as usize % BINS));
            let weights = neighbours.iter().map(|at| at.map_or(0.0, |_| weight)).collect();
            let logits = affine(layer, states.clone().narrow(1, first_unit, ENCODER_UNITS));
            let picked = log_softmax(logits, 1).gather(1, indices(bins, &device).reshape([tokens, 1]));
            (picked * matrix(weights, 1, &device)).sum()
        };
        direction(&self.next, 0, 1) + direction(&self.previous, ENCODER_UNITS, -1)
    }
}

#[cfg(test)]
mod tests {
    use burn::module::Param;

    use super::*;
    use crate::lexicon::Lexicon;
    use crate::model::{Dropout, values};

    #[test]
    fn no_piece_is_predicted_across_two_texts() {
        let device = Device::flex();
        // Bin 7 gets half of the probability, and the other 99 share the rest.
        let mut bias = [0.0; BINS];
        bias[7] = 99f32.ln();
        let layer = Linear {
            weight: Param::from_tensor(Tensor::zeros([ENCODER_UNITS, BINS], &device)),
            bias: Some(Param::from_data(bias, &device)),
        };
        let model = LanguageModel { next: layer.clone(), previous: layer };
        let states = Tensor::zeros([3, 2 * ENCODER_UNITS], &device);
        let lexicon = Lexicon::new("[UNK]\n".repeat(208), &[0.0; 208]).unwrap();
        let batch = Batch::new([&[1, 207][..], &[3]], &lexicon, &mut Dropout::off(), &device);
        let loss = values(model.loss(states, &batch))[0];
        assert!((loss - (2f32.ln() + 198f32.ln())).abs() < 1e-5, "{loss}");
    }
}
