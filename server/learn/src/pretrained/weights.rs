//! A checkpoint's `model.safetensors`.

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use r2a_shared::random::seeded;
use r2a_transformer::{Dense, LONGEST, Layer, Norm};
use rand::RngExt;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::config::{Config, Family};

pub const WORDS: &str = "embeddings.word_embeddings.weight";
/// MPNet's kinds of distance between two tokens, half of them for each direction.
const BUCKETS: usize = 32;

pub enum Weights<'a> {
    Stored {
        tensors: SafeTensors<'a>,
        /// Such as `bert.`, in a checkpoint that has a task's head too.
        prefix: String,
    },
    /// For checking and timing a model that has not been downloaded.
    Random,
}

impl<'a> Weights<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).context("model.safetensors is damaged")?;
        let prefix = tensors.names().into_iter().filter_map(|name| name.strip_suffix(WORDS)).min();
        let prefix = prefix.with_context(|| format!("model.safetensors has no {WORDS}"))?.into();
        Ok(Self::Stored { tensors, prefix })
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let Some(view) = self.view(name)? else {
            let (mut random, centre) =
                (seeded(0, name, 0), f32::from(shape.len() == 1 && name.ends_with("weight")));
            return Ok((0..shape.iter().product())
                .map(|_| centre + random.random_range(-0.05..0.05))
                .collect());
        };
        ensure!(view.shape() == shape, "{name} has the shape {:?}, and {shape:?} was expected", view.shape());
        let halves = view.data().as_chunks().0.iter().copied();
        let values: Vec<f32> = match view.dtype() {
            Dtype::F32 => view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            Dtype::F16 => halves.map(|bytes| f16::from_le_bytes(bytes).into()).collect(),
            Dtype::BF16 => halves.map(|bytes| bf16::from_le_bytes(bytes).into()).collect(),
            other => bail!("{name} is of type {other}, and r2a reads F32, F16 and BF16"),
        };
        // Unlike `all`, it has no early exit, and so is vectorised.
        let is_usable = values.iter().fold(true, |is_usable, value| is_usable & (value.abs() < 1e6));
        ensure!(is_usable, "{name} holds a value that is not a usable number");
        Ok(values)
    }

    pub fn first_row(&self, name: &str, width: usize) -> Result<Vec<f32>> {
        let rows = self.view(name)?.and_then(|view| view.shape().first().copied()).unwrap_or(1);
        Ok(self.floats(name, &[rows.max(1), width])?[..width].into())
    }

    pub fn norm(&self, name: &str, config: &Config) -> Result<Norm> {
        let part = |part| self.floats(&format!("{name}.{part}"), &[config.hidden_size]);
        Ok(Norm {
            gains: part("weight")?,
            biases: part("bias")?,
            epsilon: config.layer_norm_eps.unwrap_or(1e-12),
        })
    }

    pub fn layer(&self, number: usize, family: Family, config: &Config) -> Result<Layer> {
        let Config { hidden_size: width, intermediate_size: inner, num_attention_heads: heads, .. } = *config;
        let names = family.layer_names();
        let full = |name| format!("{}.{number}.{name}", names.prefix);
        let dense = |name, inputs, outputs| {
            anyhow::Ok(Dense {
                weights: self.floats(&(full(name) + ".weight"), &[outputs, inputs])?,
                biases: self.floats(&(full(name) + ".bias"), &[outputs])?,
            })
        };
        let [query, key, value, output] = names.attention.map(|name| dense(name, width, width));
        let [first, second] = names.norms.map(|name| self.norm(&full(name), config));
        let [widen, narrow] = names.feed_forward;
        Ok(Layer {
            heads,
            attention: [query?, key?, value?, output?],
            distances: (family == Family::MpNet).then(|| self.distances(heads)).transpose()?,
            feed_forward: [dense(widen, width, inner)?, dense(narrow, inner, width)?],
            norms: [first?, second?],
        })
    }

    fn distances(&self, heads: usize) -> Result<Vec<f32>> {
        let biases = &self.floats("encoder.relative_attention_bias.weight", &[BUCKETS, heads])?;
        let of_head = |head| (0..2 * LONGEST).map(move |query| biases[bucket(query, LONGEST) * heads + head]);
        Ok((0..heads).flat_map(of_head).collect())
    }

    fn view(&self, name: &str) -> Result<Option<TensorView<'a>>> {
        let Self::Stored { tensors, prefix } = self else { return Ok(None) };
        let name = format!("{prefix}{name}");
        // The first BERT checkpoints keep TensorFlow's names for these.
        let older =
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let view = tensors.tensor(&name).or_else(|_| tensors.tensor(&older));
        view.ok().map(Some).with_context(|| format!("model.safetensors has no {name}"))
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
