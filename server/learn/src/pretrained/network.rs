//! The frozen transformer. Sentences are packed as `[pieces, width]`, with no padding and so no mask.

use anyhow::{Context, Result};
use burn::tensor::Device;
use r2a_transformer::{Kernels, Norm, PackedLayer, Pass};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::config::{Config, Family};
use super::gpu::GpuLayers;
use super::weights::{WORDS, Weights};

/// In one pass. A core wants its values to stay in its cache, and a GPU wants few, large dispatches.
const CPU_PIECES: usize = 160;
const GPU_PIECES: usize = 4096;

/// How a pretrained model multiplies on the CPU. A GPU always uses floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// 8-bit integers, which are up to four times as fast
    Int8,
    Float32,
}

/// What runs the layers.
pub enum Engine {
    Cpu(Kernels),
    Gpu(Device),
}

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
    /// The tables stay in main memory, for a multilingual one may not fit a GPU's buffer.
    words: Vec<f32>,
    /// From the first position, and with the first segment's vector added.
    positions: Vec<f32>,
    body: Body,
}

enum Body {
    Cpu { norm: Norm, layers: Vec<PackedLayer>, inner: usize },
    Gpu(Box<GpuLayers>),
}

impl Engine {
    /// `R2A_KERNELS` names the integer kernels, for a benchmark of those that another processor would use.
    pub fn new(device: &Device, precision: Precision) -> Result<Self> {
        if *device != Device::flex() {
            return Ok(Self::Gpu(device.clone()));
        }
        if precision == Precision::Float32 {
            return Ok(Self::Cpu(Kernels::floats()));
        }
        let (all, wanted) = (Kernels::integers(), std::env::var("R2A_KERNELS").ok());
        let names: Vec<_> = all.iter().map(|kernels| kernels.name).collect();
        let found = all.into_iter().find(|kernels| wanted.as_ref().is_none_or(|name| name == kernels.name));
        found
            .map(Self::Cpu)
            .with_context(|| format!("on this processor, R2A_KERNELS can be one of {names:?}"))
    }
}

impl Layers {
    /// In a mix, the weight of the states that have been through so many of `depth` layers.
    pub(super) fn weight(self, through: usize, depth: usize) -> f32 {
        let mixed = [depth / 3, 2 * depth / 3, depth, depth];
        mixed.iter().filter(|&&own| self == Self::Mixed && own == through).count() as f32
    }
}

impl Network {
    pub fn load(family: Family, config: &Config, weights: &Weights, engine: &Engine) -> Result<Self> {
        let width = config.hidden_size;
        let norm = weights.norm("embeddings.LayerNorm", config)?;
        let layer = |number| weights.layer(number, family, config);
        let body = || match engine {
            Engine::Cpu(kernels) => {
                let layers = (0..config.num_hidden_layers).into_par_iter();
                let layers = layers.map(|number| Ok(kernels.pack(layer(number)?))).collect::<Result<_>>()?;
                anyhow::Ok(Body::Cpu { norm, layers, inner: config.intermediate_size })
            }
            Engine::Gpu(device) => {
                Ok(Body::Gpu(GpuLayers::new(norm, (0..config.num_hidden_layers).map(layer), device)?.into()))
            }
        };
        let (body, words) = rayon::join(body, || weights.floats(WORDS, &[config.vocab_size, width]));

        let mut positions = weights
            .floats("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
        positions.drain(..config.first_position(family) * width);
        if matches!(family, Family::Bert | Family::Roberta) {
            let segment = weights.first_row("embeddings.token_type_embeddings.weight", width)?;
            positions.iter_mut().zip(segment.iter().cycle()).for_each(|(value, segment)| *value += segment);
        }
        Ok(Self { width, body: body?, words: words?, positions })
    }

    /// What `keep` makes of each sentence's states. A GPU is fastest when sentences of one length are neighbours.
    pub fn read<T: Send>(
        &self,
        sentences: &[&[u32]],
        wanted: Layers,
        keep: impl Fn(&[f32]) -> T + Sync,
    ) -> Vec<T> {
        let read = |pass: &[&[u32]]| {
            let states = self.forward(pass, wanted);
            let mut states = &states[..];
            let own =
                |ids: &&[u32]| keep(states.split_off(..ids.len() * self.width).expect("each has its rows"));
            pass.iter().map(own).collect::<Vec<_>>()
        };
        match self.body {
            Body::Cpu { .. } => {
                passes(sentences, CPU_PIECES).into_par_iter().with_max_len(1).flat_map_iter(read).collect()
            }
            Body::Gpu(_) => passes(sentences, GPU_PIECES).into_iter().flat_map(read).collect(),
        }
    }

    fn embed<'a>(&self, sentences: &[&[u32]], rows: impl Iterator<Item = &'a mut [f32]>) {
        let pieces = sentences.iter().flat_map(|ids| ids.iter().zip(self.positions.chunks(self.width)));
        for (row, (&id, position)) in rows.zip(pieces) {
            let word = &self.words[id as usize * self.width..][..self.width];
            row.iter_mut().zip(word).zip(position).for_each(|((sum, word), position)| *sum = word + position);
        }
    }

    fn forward(&self, sentences: &[&[u32]], wanted: Layers) -> Vec<f32> {
        let lengths: Vec<_> = sentences.iter().map(|ids| ids.len()).collect();
        let mut states = vec![0.0; lengths.iter().sum::<usize>() * self.width];
        let (norm, layers, inner) = match &self.body {
            Body::Cpu { norm, layers, inner } => (norm, layers, *inner),
            Body::Gpu(layers) => {
                self.embed(sentences, states.chunks_mut(self.width));
                return layers.forward(states, &lengths, wanted);
            }
        };
        let mut pass = Pass::new(lengths, self.width, inner);
        self.embed(sentences, pass.states_mut());
        pass.normalize(norm);
        for through in 0..=layers.len() {
            let weight = wanted.weight(through, layers.len());
            if weight > 0.0 {
                pass.add_at_length(weight, &mut states);
            }
            layers.get(through).inspect(|layer| layer.apply(&mut pass));
        }
        if wanted == Layers::Last {
            states.chunks_mut(self.width).zip(pass.states()).for_each(|(row, own)| row.copy_from_slice(own));
        }
        states
    }
}

/// Each has about `most` pieces. They are of about equal size, so that the last is not a sliver.
fn passes<'a, 'b>(mut sentences: &'a [&'b [u32]], most: usize) -> Vec<&'a [&'b [u32]]> {
    let pieces: usize = sentences.iter().map(|ids| ids.len()).sum();
    let share = pieces / pieces.div_ceil(most).max(1);
    let pass = || {
        let starts = sentences.iter().scan(0, |end, ids| Some(std::mem::replace(end, *end + ids.len())));
        let count = starts.take_while(|&start| start < share).count();
        sentences.split_off(..count).filter(|pass| !pass.is_empty())
    };
    std::iter::from_fn(pass).collect()
}
