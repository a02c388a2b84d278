//! The generator's scores in three dispatches: the input side, the recurrence and the attention.

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Cube, Dispatch, TensorMetadata, backend_extension};
use burn::tensor::Tensor;
use burn_wgpu::CubeTensor;
use cubecl::prelude::*;

use super::{buffer, empty, squash};
use crate::lstm::drag::{Rescore, Scoring};
use crate::lstm::{Lengths, recur};
use crate::model::matrix;

/// The pieces that a workgroup takes, with a thread for each.
const WORKGROUP: u32 = 64;

pub struct GpuScores {
    weights: Scoring,
    prepared: Tensor<2>,
}

impl Rescore for GpuScores {
    fn new(weights: Scoring, prepared: Tensor<2>) -> Self {
        Self { weights, prepared }
    }

    async fn scores(&mut self, features: Vec<[f32; 2]>) -> Result<Vec<f32>, String> {
        let Scoring { rationale, recurrent, hidden, bias, query } = &self.weights;
        let lengths = Lengths::new([features.len()]);
        let features = matrix(features.into_flattened(), 2, &self.prepared.device());
        let [prepared, features, rationale, hidden, query] =
            [&self.prepared, &features, rationale, hidden, query]
                .map(|tensor| tensor.clone().into_dispatch());
        let gates = Tensor::from_dispatch(Dispatch::add_rationale(prepared, features, rationale));
        let states = recur(gates, recurrent.clone(), &lengths).into_dispatch();
        let scores =
            Tensor::<2>::from_dispatch(Dispatch::score(states, hidden, bias.clone().into_dispatch(), query));
        Ok(scores.into_data_async().await.map_err(|error| error.to_string())?.iter().collect())
    }
}

#[backend_extension(Cube)]
trait Ends: Backend {
    fn add_rationale(
        prepared: FloatTensor<Self>,
        features: FloatTensor<Self>,
        weights: FloatTensor<Self>,
    ) -> FloatTensor<Self>;

    fn score(
        states: FloatTensor<Self>,
        hidden: FloatTensor<Self>,
        bias: FloatTensor<Self>,
        query: FloatTensor<Self>,
    ) -> FloatTensor<Self>;
}

impl Ends for Cube {
    fn add_rationale(prepared: CubeTensor, features: CubeTensor, weights: CubeTensor) -> CubeTensor {
        let [pieces, width] = prepared.shape().dims();
        let gates = empty(&prepared, pieces, width);
        add_rationale_kernel::launch(
            &prepared.client,
            CubeCount::Static(pieces as u32, 1, 1),
            CubeDim::new_1d(width as u32),
            buffer(&prepared),
            buffer(&features),
            buffer(&weights),
            buffer(&gates),
            width,
        );
        gates
    }

    fn score(states: CubeTensor, hidden: CubeTensor, bias: CubeTensor, query: CubeTensor) -> CubeTensor {
        let ([pieces, _], [inputs, outputs]) = (states.shape().dims(), hidden.shape().dims());
        let scores = empty(&states, pieces, 1);
        score_kernel::launch(
            &states.client,
            CubeCount::Static((pieces as u32).div_ceil(WORKGROUP), 1, 1),
            CubeDim::new_1d(WORKGROUP),
            buffer(&states),
            buffer(&hidden),
            buffer(&bias),
            buffer(&query),
            buffer(&scores),
            inputs,
            outputs,
        );
        scores
    }
}

#[cube(launch)]
fn add_rationale_kernel(
    prepared: &[f32],
    features: &[f32],
    weights: &[f32],
    gates: &mut [f32],
    #[comptime] width: usize,
) {
    let piece = CUBE_POS_X as usize;
    let gate = UNIT_POS_X as usize;
    let added = features[2 * piece] * weights[gate] + features[2 * piece + 1] * weights[width + gate];
    gates[piece * width + gate] = added + prepared[piece * width + gate];
}

#[cube(launch)]
fn score_kernel(
    states: &[f32],
    hidden: &[f32],
    bias: &[f32],
    query: &[f32],
    scores: &mut [f32],
    #[comptime] inputs: usize,
    #[comptime] outputs: usize,
) {
    let piece = ABSOLUTE_POS_X as usize;
    if piece < scores.len() {
        let mut score = 0.0f32;
        for output in 0..outputs {
            let mut sum = bias[output];
            #[unroll]
            for input in 0..inputs {
                sum += states[piece * inputs + input] * hidden[input * outputs + output];
            }
            score += squash(sum) * query[output];
        }
        scores[piece] = score;
    }
}
