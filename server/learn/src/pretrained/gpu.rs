//! The transformer's layers as Burn's tensors, for a GPU.

use anyhow::Result;
use burn::module::Param;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::{gelu, softmax};
use r2a_shared::model::{indices, matrix, values};
use r2a_transformer::{Dense, LONGEST, Layer, Norm};

use super::Layers;

pub struct GpuLayers {
    norm: LayerNorm,
    layers: Vec<GpuLayer>,
}

/// As a [`Layer`].
struct GpuLayer {
    heads: usize,
    attention: [Linear; 4],
    distances: Option<Tensor<2>>,
    feed_forward: [Linear; 2],
    norms: [LayerNorm; 2],
}

impl GpuLayers {
    pub fn new(norm: Norm, layers: impl Iterator<Item = Result<Layer>>, device: &Device) -> Result<Self> {
        let vector = |values: Vec<f32>| Param::from_tensor(Tensor::<1>::from_data(&values[..], device));
        let dense = |Dense { weights, biases }| {
            let inputs = weights.len() / biases.len();
            Linear {
                weight: Param::from_tensor(matrix(weights, inputs, device).transpose()),
                bias: Some(vector(biases)),
            }
        };
        let layer_norm = |Norm { gains, biases, epsilon }| {
            let mut norm = LayerNormConfig::new(gains.len()).with_epsilon(epsilon.into()).init(device);
            (norm.gamma, norm.beta) = (vector(gains), Some(vector(biases)));
            norm
        };
        let layer = |Layer { heads, attention, distances, feed_forward, norms }| GpuLayer {
            heads,
            attention: attention.map(dense),
            distances: distances.map(|own| matrix(own, 2 * LONGEST, device)),
            feed_forward: feed_forward.map(dense),
            norms: norms.map(layer_norm),
        };
        Ok(Self { norm: layer_norm(norm), layers: layers.map(|own| own.map(layer)).collect::<Result<_>>()? })
    }

    pub fn forward(&self, embedded: Vec<f32>, lengths: &[usize], wanted: Layers) -> Vec<f32> {
        let [width] = self.norm.gamma.dims();
        let mut states = self.norm.forward(matrix(embedded, width, &self.norm.gamma.device()));
        let mut mixed = Vec::new();
        for through in 0..=self.layers.len() {
            let weight = wanted.weight(through, self.layers.len());
            if weight > 0.0 {
                mixed.push(
                    states.clone() / states.clone().square().sum_dim(1).sqrt().clamp_min(1e-6) * weight,
                );
            }
            if let Some(layer) = self.layers.get(through) {
                states = layer.forward(states, lengths);
            }
        }
        values(mixed.into_iter().reduce(|sum, own| sum + own).unwrap_or(states))
    }
}

impl GpuLayer {
    fn forward(&self, states: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        let Self { attention: [query, key, value, output], feed_forward: [widen, narrow], norms, .. } = self;
        let attended = self.attend([query, key, value].map(|dense| dense.forward(states.clone())), lengths);
        let states = norms[0].forward(output.forward(attended) + states);
        norms[1].forward(narrow.forward(gelu(widen.forward(states.clone()))) + states)
    }

    /// Each run of equally long sentences is one batch.
    fn attend(&self, projected: [Tensor<2>; 3], lengths: &[usize]) -> Tensor<2> {
        let width = projected[0].dims()[1];
        let size = width / self.heads;
        let mut end = 0;
        let runs = lengths.chunk_by(PartialEq::eq).map(|run| {
            let (length, pieces) = (run[0], run.len() * run[0]);
            end += pieces;
            let [query, key, value] = projected.clone().map(|all| {
                all.narrow(0, end - pieces, pieces)
                    .reshape([run.len(), length, self.heads, size])
                    .swap_dims(1, 2)
            });
            let mut scores = query.matmul(key.transpose()) / (size as f32).sqrt();
            if let Some(distances) = &self.distances {
                let pairs = (0..length * length).map(|pair| LONGEST + pair / length - pair % length);
                let biases = distances.clone().select(1, indices(pairs, &distances.device()));
                scores = scores + biases.reshape([1, self.heads, length, length]);
            }
            softmax(scores, 3).matmul(value).swap_dims(1, 2).reshape([pieces, width])
        });
        Tensor::cat(runs.collect(), 0)
    }
}
