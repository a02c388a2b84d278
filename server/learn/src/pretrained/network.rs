//! The frozen transformer. Sentences are packed as `[tokens, width]`, with no padding and so no mask.

use anyhow::Result;
use burn::module::Param;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::softmax;
use r2a_shared::lstm::gelu;
use r2a_shared::model::{indices, matrix};

use super::config::{Config, Family};
use super::weights::{WORDS, Weights};

/// MPNet's kinds of distance between two tokens, half of them for each direction.
const BUCKETS: usize = 32;

/// Which layers' states to give.
#[derive(Clone, Copy, PartialEq)]
pub enum Layers {
    Last,
    /// The sum of those a third and two thirds of the way up, and of the last twice, each at length 1.
    /// The lower ones say more of the word itself, and the last of its sentence.
    Mixed,
}

pub struct Network {
    pub width: usize,
    heads: usize,
    /// The tables stay in main memory, for a multilingual one may not fit a GPU's buffer.
    words: Vec<f32>,
    /// From the first position, and with the first segment's vector added.
    positions: Vec<f32>,
    /// `[heads, BUCKETS]`.
    distances: Option<Tensor<2>>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    /// Query, key, value and output.
    attention: [Linear; 4],
    feed_forward: [Linear; 2],
    norms: [LayerNorm; 2],
}

impl Network {
    pub fn load(family: Family, config: &Config, weights: &Weights, device: &Device) -> Result<Self> {
        let Config { hidden_size: width, intermediate_size: inner, num_attention_heads: heads, .. } = *config;
        let dense = |name: String, d_input, d_output| -> Result<_> {
            let weight = weights.tensor(&format!("{name}.weight"), [d_output, d_input], device)?;
            let bias = weights.tensor(&format!("{name}.bias"), [d_output], device)?;
            Ok(Linear {
                weight: Param::from_tensor(weight.transpose()),
                bias: Some(Param::from_tensor(bias)),
            })
        };
        let norm = |name: String| -> Result<_> {
            let part =
                |part| weights.tensor(&format!("{name}.{part}"), [width], device).map(Param::from_tensor);
            let epsilon = config.layer_norm_eps.unwrap_or(1e-12);
            let mut norm = LayerNormConfig::new(width).with_epsilon(epsilon).init(device);
            norm.gamma = part("weight")?;
            norm.beta = Some(part("bias")?);
            Ok(norm)
        };
        let names = family.layer_names();
        let layer = |number| -> Result<_> {
            let full = |name| format!("{}.{number}.{name}", names.prefix);
            let [query, key, value, output] = names.attention.map(|name| dense(full(name), width, width));
            let ([widen, narrow], [first, second]) = (names.feed_forward.map(full), names.norms.map(full));
            Ok(Layer {
                attention: [query?, key?, value?, output?],
                feed_forward: [dense(widen, width, inner)?, dense(narrow, inner, width)?],
                norms: [norm(first)?, norm(second)?],
            })
        };
        let layers = (0..config.num_hidden_layers).map(layer).collect::<Result<Vec<_>>>()?;

        let mut positions = weights
            .floats("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.drain(..config.first_position(family) * width);
        if matches!(family, Family::Bert | Family::Roberta) {
            let name = "embeddings.token_type_embeddings.weight";
            let segments = weights
                .floats(name, &[weights.shape(name)?.first().map_or(1, |&rows| rows.max(1)), width])?;
            positions
                .iter_mut()
                .zip(segments[..width].iter().cycle())
                .for_each(|(value, segment)| *value += segment);
        }
        let distances = (family == Family::MpNet)
            .then(|| weights.tensor("encoder.relative_attention_bias.weight", [BUCKETS, heads], device));
        Ok(Self {
            width,
            heads,
            words: weights.floats(WORDS, &[config.vocab_size, width])?,
            positions,
            distances: distances.transpose()?.map(Tensor::transpose),
            norm: norm("embeddings.LayerNorm".into())?,
            layers,
        })
    }

    /// It is fastest when sentences of one length are neighbours.
    pub fn forward(&self, sentences: &[&[u32]], wanted: Layers) -> Tensor<2> {
        let mut embedded = Vec::new();
        for (&id, position) in
            sentences.iter().flat_map(|ids| ids.iter().zip(self.positions.chunks(self.width)))
        {
            let word = &self.words[id as usize * self.width..][..self.width];
            embedded.extend(word.iter().zip(position).map(|(word, position)| word + position));
        }
        let mut states = self.norm.forward(matrix(embedded, self.width, &self.norm.gamma.device()));
        let depth = self.layers.len();
        let mut kept = Vec::new();
        for (below, layer) in self.layers.iter().enumerate() {
            let Layer { attention: [query, key, value, output], feed_forward: [widen, narrow], norms } =
                layer;
            kept.extend(
                [depth / 3, 2 * depth / 3].iter().filter(|&&own| own == below).map(|_| states.clone()),
            );
            let mixed =
                self.attend([query, key, value].map(|dense| dense.forward(states.clone())), sentences);
            states = norms[0].forward(output.forward(mixed) + states);
            states = norms[1].forward(narrow.forward(gelu(widen.forward(states.clone()))) + states);
        }
        if wanted == Layers::Last {
            return states;
        }
        let unit = |states: Tensor<2>| states.clone() / states.square().sum_dim(1).sqrt().clamp_min(1e-6);
        kept.into_iter().map(unit).fold(unit(states) * 2.0, |sum, own| sum + own)
    }

    /// Each run of equally long sentences is one batch.
    fn attend(&self, projected: [Tensor<2>; 3], sentences: &[&[u32]]) -> Tensor<2> {
        let size = self.width / self.heads;
        let mut end = 0;
        let runs = sentences.chunk_by(|a, b| a.len() == b.len()).map(|run| {
            let length = run[0].len();
            let tokens = run.len() * run[0].len();
            end += tokens;
            let [query, key, value] = projected.clone().map(|all| {
                all.narrow(0, end - tokens, tokens)
                    .reshape([run.len(), length, self.heads, size])
                    .swap_dims(1, 2)
            });
            let mut scores = query.matmul(key.transpose()) / (size as f32).sqrt();
            if let Some(distances) = &self.distances {
                let pairs = (0..length * length).map(|pair| bucket(pair / length, pair % length));
                let biases = distances.clone().select(1, indices(pairs, &distances.device()));
                scores = scores + biases.reshape([1, self.heads, length, length]);
            }
            softmax(scores, 3).matmul(value).swap_dims(1, 2).reshape([tokens, self.width])
        });
        Tensor::cat(runs.collect(), 0)
    }
}

/// Distances under 8 each have a bucket, and longer ones share one for each half doubling.
fn bucket(from: usize, to: usize) -> usize {
    let distance = from.abs_diff(to);
    let kind = if distance < 8 { distance } else { (2 + (distance * distance).ilog2() as usize).min(15) };
    kind + if to > from { BUCKETS / 2 } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_fall_in_mpnets_buckets() {
        let behind = [0, 7, 8, 11, 12, 16, 22, 23, 32, 64, 90, 91, 125].map(|distance| bucket(distance, 0));
        assert_eq!((behind, bucket(0, 3)), ([0, 7, 8, 8, 9, 10, 10, 11, 12, 14, 14, 15, 15], 19));
    }
}
