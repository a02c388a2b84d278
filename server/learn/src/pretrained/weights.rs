//! A checkpoint's `model.safetensors`.

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::*;
use burn::tensor::DType;
use safetensors::{Dtype, SafeTensors};

pub const WORDS: &str = "embeddings.word_embeddings.weight";

pub struct Weights<'a> {
    tensors: SafeTensors<'a>,
    /// Such as `bert.`, in a checkpoint that has a task's head too.
    prefix: String,
}

impl<'a> Weights<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes).context("model.safetensors is damaged")?;
        let prefix = tensors.names().into_iter().filter_map(|name| name.strip_suffix(WORDS)).min();
        let prefix = prefix.with_context(|| format!("model.safetensors has no {WORDS}"))?.into();
        Ok(Self { tensors, prefix })
    }

    pub fn shape(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.view(name)?.shape().into())
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let view = self.view(name)?;
        ensure!(view.shape() == shape, "{name} has the shape {:?}, and {shape:?} was expected", view.shape());
        let dtype = match view.dtype() {
            Dtype::F32 => DType::F32,
            Dtype::F16 => DType::F16,
            Dtype::BF16 => DType::BF16,
            other => bail!("{name} is of type {other}, and r2a reads F32, F16 and BF16"),
        };
        let values: Vec<f32> =
            TensorData::from_bytes_vec(view.data().into(), shape.to_vec(), dtype).try_into_vec_as()?;
        ensure!(
            values.iter().all(|value| value.abs() < 1e6),
            "{name} holds a value that is not a usable number"
        );
        Ok(values)
    }

    pub fn tensor<const D: usize>(
        &self,
        name: &str,
        shape: [usize; D],
        device: &Device,
    ) -> Result<Tensor<D>> {
        Ok(Tensor::from_data(TensorData::new(self.floats(name, &shape)?, shape), device))
    }

    fn view(&self, name: &str) -> Result<safetensors::tensor::TensorView<'a>> {
        let name = format!("{}{name}", self.prefix);
        // The first BERT checkpoints keep TensorFlow's names for these.
        let older =
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta");
        let view = self.tensors.tensor(&name).or_else(|_| self.tensors.tensor(&older));
        view.ok().with_context(|| format!("model.safetensors has no {name}"))
    }
}
