//! A frozen BERT-family transformer's layers on the CPU.
//!
//! [`Kernels::pack`] lays a layer's weights out for the processor's instructions, and a [`Pass`] takes some sentences
//! through such layers on one thread. A sentence's states do not depend on the others in its pass.

mod arithmetic;
mod attention;
mod dense;
mod layer;
mod matrix;
mod norm;
mod quantize;
#[cfg(test)]
mod tests;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Arc;

use arithmetic::{Arithmetic, Floats};
pub use layer::{PackedLayer, Pass};
use pulp::{Arch, Simd, WithSimd};

/// A linear map, as a checkpoint has it.
#[derive(Clone)]
pub struct Dense {
    /// `[outputs, inputs]`.
    pub weights: Vec<f32>,
    pub biases: Vec<f32>,
}

/// A layer normalisation.
#[derive(Clone)]
pub struct Norm {
    pub gains: Vec<f32>,
    pub biases: Vec<f32>,
    pub epsilon: f32,
}

/// Self-attention and a feed-forward network with GELU. Each is added to its input, and the sum is normalised.
#[derive(Clone)]
pub struct Layer {
    pub heads: usize,
    /// Query, key, value and output.
    pub attention: [Dense; 4],
    /// What each head adds to a score, by the query's place less the key's: `[heads, 2 * LONGEST]`, from `-LONGEST`.
    pub distances: Option<Vec<f32>>,
    pub feed_forward: [Dense; 2],
    pub norms: [Norm; 2],
}

/// The most pieces in a sentence.
pub const LONGEST: usize = 128;

/// One way to run a layer on this processor.
#[derive(Clone)]
pub struct Kernels {
    pub name: &'static str,
    pack: Arc<dyn Fn(Layer) -> PackedLayer + Send + Sync>,
}

impl Kernels {
    fn of(name: &'static str, arithmetic: impl Arithmetic) -> Self {
        Self { name, pack: Arc::new(move |layer| PackedLayer::new(arithmetic, layer)) }
    }

    /// In 32-bit floats, on the widest vectors that the processor has.
    pub fn floats() -> Self {
        Self::on_floats::<false>("floats")
    }

    /// Each way to multiply in 8 bits, the fastest first.
    pub fn integers() -> Vec<Self> {
        let portable = Self::on_floats::<true>("portable");
        #[cfg(target_arch = "x86_64")]
        return x86::kernels().chain([portable]).collect();
        #[cfg(not(target_arch = "x86_64"))]
        vec![portable]
    }

    fn on_floats<const ROUNDS: bool>(name: &'static str) -> Self {
        struct Widest<const ROUNDS: bool>(&'static str);
        impl<const ROUNDS: bool> WithSimd for Widest<ROUNDS> {
            type Output = Kernels;

            fn with_simd<S: Simd>(self, simd: S) -> Kernels {
                Kernels::of(self.0, Floats::<S, ROUNDS>(simd))
            }
        }
        Arch::new().dispatch(Widest::<ROUNDS>(name))
    }

    pub fn pack(&self, layer: Layer) -> PackedLayer {
        (self.pack)(layer)
    }
}
