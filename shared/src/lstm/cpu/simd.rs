//! The vector arithmetic under the CPU kernels. Everything is `inline(always)`, so that it is
//! compiled for the instruction set that `pulp` picked at run time.

use pulp::bytemuck::{cast_slice, pod_read_unaligned};
use pulp::{Arch, Scalar, Simd, WithSimd};

/// A kernel whose rows are `width` values long.
pub trait Kernel {
    fn width(&self) -> usize;

    /// A row holds at least one vector.
    fn run<S: Simd>(self, simd: S);
}

/// Runs a kernel on the widest vectors that this processor has.
pub fn dispatch(kernel: impl Kernel) {
    struct Widest<K>(K);
    impl<K: Kernel> WithSimd for Widest<K> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            if self.0.width() < S::F32_LANES { self.0.run(Scalar) } else { self.0.run(simd) }
        }
    }
    Arch::new().dispatch(Widest(kernel));
}

#[inline(always)]
pub fn load<S: Simd>(values: &[f32], at: usize) -> S::f32s {
    pod_read_unaligned(cast_slice(&values[at..][..S::F32_LANES]))
}

#[inline(always)]
pub fn store<S: Simd>(values: &mut [f32], at: usize, vector: S::f32s) {
    values[at..][..S::F32_LANES].copy_from_slice(cast_slice(&[vector]));
}

/// A step that works on each vector of a row alone, and may write where it has read.
pub trait Elementwise<S: Simd> {
    type Values;

    fn compute(&self, simd: S, at: usize) -> Self::Values;

    fn store(&mut self, at: usize, values: Self::Values);

    /// The last vector overlaps the one before, which spares a scalar tail. So it is read first and written last.
    #[inline(always)]
    fn sweep(&mut self, simd: S, width: usize) {
        let last = width - S::F32_LANES;
        let values = self.compute(simd, last);
        for vector in 0..last.div_ceil(S::F32_LANES) {
            let values = self.compute(simd, vector * S::F32_LANES);
            self.store(vector * S::F32_LANES, values);
        }
        self.store(last, values);
    }
}

/// The usual 13/6 rational fit. It has no branch or call.
#[inline(always)]
pub fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const ABOVE: [f32; 7] = [
        -2.760_768_4e-16,
        2.000_188e-13,
        -8.604_672e-11,
        5.122_297_3e-8,
        1.485_722_35e-5,
        6.372_619_5e-4,
        4.893_524_6e-3,
    ];
    const BELOW: [f32; 4] = [1.198_258_4e-6, 1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3];
    // In wasm a selection is one instruction, and `min` or `max` is eight.
    let low = simd.splat_f32s(-7.9);
    let high = simd.splat_f32s(7.9);
    let x = simd.select_f32s(simd.less_than_f32s(x, low), low, x);
    let x = simd.select_f32s(simd.less_than_f32s(high, x), high, x);
    let square = simd.mul_f32s(x, x);
    simd.div_f32s(simd.mul_f32s(x, polynomial(simd, ABOVE, square)), polynomial(simd, BELOW, square))
}

#[inline(always)]
pub fn sigmoid<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let half = simd.splat_f32s(0.5);
    simd.mul_add_e_f32s(half, tanh(simd, simd.mul_f32s(half, x)), half)
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, terms: [f32; N], x: S::f32s) -> S::f32s {
    let mut sum = simd.splat_f32s(terms[0]);
    for &term in &terms[1..] {
        sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(term));
    }
    sum
}

/// Replaces each value with its tanh.
pub struct Activate<'a>(pub &'a mut [f32]);

impl Kernel for Activate<'_> {
    fn width(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let width = self.0.len();
        self.sweep(simd, width);
    }
}

impl<S: Simd> Elementwise<S> for Activate<'_> {
    type Values = S::f32s;

    #[inline(always)]
    fn compute(&self, simd: S, at: usize) -> S::f32s {
        tanh(simd, load::<S>(self.0, at))
    }

    #[inline(always)]
    fn store(&mut self, at: usize, values: S::f32s) {
        store::<S>(self.0, at, values);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activations_match_the_standard_library() {
        for x in (-4000..=4000).map(|step| step as f32 / 100.0).chain([f32::MAX, f32::MIN]) {
            assert!((tanh(Scalar, x) - x.tanh()).abs() < 1e-6, "tanh({x})");
            assert!((sigmoid(Scalar, x) - 1.0 / (1.0 + (-x).exp())).abs() < 1e-6, "sigmoid({x})");
        }
    }

    #[test]
    fn a_sweep_changes_each_value_once_at_any_width() {
        for width in 1..70 {
            let before: Vec<_> = (0..width).map(|at| at as f32 / 4.0 - 9.0).collect();
            let mut after = before.clone();
            dispatch(Activate(&mut after));
            assert!(before.iter().zip(after).all(|(x, y)| (x.tanh() - y).abs() < 1e-6), "{width}");
        }
    }
}
