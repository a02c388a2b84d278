//! Functions of each value in a vector, with no branch or call.

use std::f32::consts::FRAC_1_SQRT_2;

use pulp::{Simd, cast};

use crate::arithmetic::ROUNDER;

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, terms: [f32; N], x: S::f32s) -> S::f32s {
    let mut sum = simd.splat_f32s(terms[0]);
    for &term in &terms[1..] {
        sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(term));
    }
    sum
}

/// Through Abramowitz and Stegun's formula 7.1.28 for the error function.
#[inline(always)]
pub fn gelu<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    const TERMS: [f32; 7] =
        [4.30638e-5, 2.765672e-4, 1.520143e-4, 9.270_527e-3, 0.042_282_01, 0.070_523_08, 1.0];
    let size = simd.abs_f32s(x);
    let mut power = polynomial(simd, TERMS, simd.mul_f32s(size, simd.splat_f32s(FRAC_1_SQRT_2)));
    for _ in 0..4 {
        power = simd.mul_f32s(power, power);
    }
    let twice = simd.sub_f32s(simd.add_f32s(x, size), simd.div_f32s(size, power));
    simd.mul_f32s(twice, simd.splat_f32s(0.5))
}

/// Two to the power of `x`, which is at most 0. It stops far above the denormal numbers, which are slow.
#[inline(always)]
pub fn exp2<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    /// The Taylor series of 2^x.
    const TERMS: [f32; 7] =
        [1.540_353e-4, 1.333_355_8e-3, 9.618_129e-3, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let x = simd.max_f32s(x, simd.splat_f32s(-60.0));
    let whole = simd.add_f32s(x, simd.splat_f32s(ROUNDER));
    let rest = simd.sub_f32s(x, simd.sub_f32s(whole, simd.splat_f32s(ROUNDER)));
    let exponent = simd.wrapping_dyn_shl_u32s(cast(whole), simd.splat_u32s(f32::MANTISSA_DIGITS - 1));
    cast(simd.add_u32s(cast(polynomial(simd, TERMS, rest)), exponent))
}

#[cfg(test)]
mod tests {
    use pulp::Scalar;

    use super::*;

    #[test]
    fn they_match_their_definitions() {
        for x in (-4000..=4000).map(|step| step as f32 / 100.0).chain([1e9, -1e9]) {
            let exact = x * (1.0 + libm::erff(x * FRAC_1_SQRT_2)) / 2.0;
            assert!((gelu(Scalar, x) - exact).abs() < 3e-6, "gelu({x})");
            let power = -x.abs();
            assert!(
                (exp2(Scalar, power) - power.exp2()).abs() < 1e-17 + 4e-7 * power.exp2(),
                "exp2({power})"
            );
        }
    }
}
