use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

use super::{D_INVARIANT, Init, indices};
use crate::lstm::Lengths;

const D_HIDDEN: usize = 100;

/// Estimates the Wasserstein distance between source and target texts.
#[derive(Module, Debug)]
pub struct Critic {
    hidden: Linear,
    output: Linear,
}

impl Critic {
    pub fn new(init: &mut Init) -> Self {
        Self { hidden: init.linear(2 * D_INVARIANT, D_HIDDEN), output: init.linear(D_HIDDEN, 1) }
    }

    /// What the critic reads of each text: the invariant vectors of its last and first tokens.
    pub fn summarize(invariant_map: &Linear, states: Tensor<2>, lengths: &Lengths) -> Tensor<2> {
        let ends = indices(lengths.ranges().flat_map(|text| [text.end - 1, text.start]), &states.device());
        invariant_map.forward(states.select(0, ends)).reshape([lengths.texts(), 2 * D_INVARIANT])
    }

    pub fn mean_score(&self, summaries: Tensor<2>) -> Tensor<1> {
        self.output.forward(relu(self.hidden.forward(summaries))).mean()
    }

    /// The mean score of the source summaries less that of the target summaries.
    pub fn distance(&self, source: Tensor<2>, target: Tensor<2>) -> Tensor<1> {
        self.mean_score(source) - self.mean_score(target)
    }

    /// The mean of `(|gradient of the score at a point| - 1)^2`.
    ///
    /// Burn has no second derivatives. None is needed: under relu the gradient is `W (m * v)`,
    /// with `m` the constant mask of active units, and that can be differentiated once.
    pub fn gradient_penalty(&self, points: Tensor<2>) -> Tensor<1> {
        let active = self.hidden.forward(points).detach().greater_scalar(0.0).float();
        let gradient =
            (active * self.output.weight.val().transpose()).matmul(self.hidden.weight.val().transpose());
        ((gradient.square().sum_dim(1) + 1e-12).sqrt() - 1.0).square().mean()
    }
}

#[cfg(test)]
mod tests {
    use burn::module::Param;

    use super::*;
    use crate::model::{matrix, values};

    #[test]
    fn the_penalty_and_its_gradients_match_a_case_worked_by_hand() {
        let device = Device::flex().autodiff();
        let critic = Critic {
            hidden: Linear {
                weight: Param::from_data([[1.0, -1.0, 0.5], [2.0, 1.0, -1.0]], &device),
                bias: Some(Param::from_data([0.0, 0.0, 1.0], &device)),
            },
            output: Linear { weight: Param::from_data([[1.0], [-2.0], [0.5]], &device), bias: None },
        };
        let penalty = critic.gradient_penalty(matrix(vec![1.0, 0.5], 2, &device));
        let gradients = penalty.backward();
        let gradient = |layer: &Linear| values(layer.weight.grad(&gradients).unwrap());
        let found = [values(penalty), gradient(&critic.output), gradient(&critic.hidden)].concat();
        let expected = [0.907375, 4.146746, 0.0, -0.853742, 1.219631, 0.0, 0.609816, 1.463557, 0.0, 0.731779];
        assert_eq!(found.len(), expected.len());
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }
}
