//! What differs between the ways to multiply two matrices.

use pulp::Simd;
use pulp::bytemuck::Pod;

pub type Vector<A> = <<A as Arithmetic>::Simd as Simd>::f32s;

/// A vector has lanes of 32 bits, whatever its type. A lane holds one sum, or one or four inputs or weights.
pub trait Arithmetic: Copy + Send + Sync + 'static {
    type Simd: Simd;
    type Input: Whole;
    /// Of the same size as an input.
    type Weight: Whole;
    /// Whether inputs and weights are rounded to 8 bits.
    const ROUNDS: bool = true;
    /// The greatest rounded input.
    const LEVELS: f32 = 255.0;

    fn simd(self) -> Self::Simd;

    /// Runs `work` with this arithmetic's instructions enabled. They reach only what is inlined into it.
    fn enabled<T>(self, work: impl FnOnce() -> T) -> T;

    fn add_products(self, sums: Vector<Self>, inputs: Vector<Self>, weights: Vector<Self>) -> Vector<Self>;

    fn to_floats(self, sums: Vector<Self>) -> Vector<Self>;
}

/// Added to a small float, it rounds that and leaves it in the sum's low bits. That vectorises, and `as` does not.
pub const ROUNDER: f32 = 12_582_912.0;

/// A type that can hold a whole number of 8 bits.
pub trait Whole: Pod {
    fn nearest(value: f32) -> Self;
}

macro_rules! whole {
    ($($integer:ty),*) => {$(
        impl Whole for $integer {
            #[inline(always)]
            fn nearest(value: f32) -> Self {
                (value + ROUNDER).to_bits() as Self
            }
        }
    )*};
}
whole!(u8, i8);

impl Whole for f32 {
    #[inline(always)]
    fn nearest(value: f32) -> Self {
        (value + ROUNDER) - ROUNDER
    }
}

/// Any processor has these. With `ROUNDS` they give the integer kernels' answers, at the speed of floats.
#[derive(Clone, Copy)]
pub struct Floats<S, const ROUNDS: bool>(pub S);

impl<S: Simd, const ROUNDS: bool> Arithmetic for Floats<S, ROUNDS> {
    type Simd = S;
    type Input = f32;
    type Weight = f32;
    const ROUNDS: bool = ROUNDS;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn add_products(self, sums: S::f32s, inputs: S::f32s, weights: S::f32s) -> S::f32s {
        self.0.mul_add_e_f32s(inputs, weights, sums)
    }

    #[inline(always)]
    fn to_floats(self, sums: S::f32s) -> S::f32s {
        sums
    }
}
