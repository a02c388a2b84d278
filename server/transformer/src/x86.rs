//! Products of integers on x86-64.
//!
//! Without VNNI, two products of bytes are added in 16 bits. The inputs then get 7 bits, so that no sum overflows.

use std::arch::x86_64::*;

use pulp::cast;
use pulp::x86::{V3, V4};

use crate::Kernels;
use crate::arithmetic::{Arithmetic, Vector};

macro_rules! arithmetic {
    (
        $name:ident($simd:ty), [$($feature:tt),*], $levels:literal, $to_floats:ident,
        |$sums:ident, $inputs:ident, $weights:ident| $add_products:expr
    ) => {
        #[derive(Clone, Copy)]
        pub struct $name($simd);

        impl $name {
            pub fn detect() -> Option<Self> {
                <$simd>::try_new().filter(|_| $(is_x86_feature_detected!($feature))&&*).map(Self)
            }
        }

        #[expect(unsafe_code, reason = "only `detect` makes one, so the processor has these instructions")]
        impl Arithmetic for $name {
            type Simd = $simd;
            type Input = u8;
            type Weight = i8;
            const LEVELS: f32 = $levels;

            #[inline(always)]
            fn simd(self) -> $simd {
                self.0
            }

            #[inline(always)]
            fn enabled<T>(self, work: impl FnOnce() -> T) -> T {
                $(#[target_feature(enable = $feature)])*
                fn run<T>(work: impl FnOnce() -> T) -> T {
                    work()
                }
                unsafe { run(work) }
            }

            #[inline(always)]
            fn add_products(self, sums: Vector<Self>, inputs: Vector<Self>, weights: Vector<Self>) -> Vector<Self> {
                let ($sums, $inputs, $weights) = (cast(sums), cast(inputs), cast(weights));
                cast(unsafe { $add_products })
            }

            #[inline(always)]
            fn to_floats(self, sums: Vector<Self>) -> Vector<Self> {
                cast(unsafe { $to_floats(cast(sums)) })
            }
        }
    };
}

arithmetic!(
    Vnni512(V4),
    ["avx512bw", "avx512dq", "avx512vl", "avx512vnni"],
    255.0,
    _mm512_cvtepi32_ps,
    |sums, inputs, weights| _mm512_dpbusd_epi32(sums, inputs, weights)
);
arithmetic!(Vnni256(V3), ["fma", "avxvnni"], 255.0, _mm256_cvtepi32_ps, |sums, inputs, weights| {
    _mm256_dpbusd_avx_epi32(sums, inputs, weights)
});
arithmetic!(
    Avx512(V4),
    ["avx512bw", "avx512dq", "avx512vl"],
    127.0,
    _mm512_cvtepi32_ps,
    |sums, inputs, weights| _mm512_add_epi32(
        sums,
        _mm512_madd_epi16(_mm512_maddubs_epi16(inputs, weights), _mm512_set1_epi16(1))
    )
);
arithmetic!(Avx2(V3), ["fma", "avx2"], 127.0, _mm256_cvtepi32_ps, |sums, inputs, weights| _mm256_add_epi32(
    sums,
    _mm256_madd_epi16(_mm256_maddubs_epi16(inputs, weights), _mm256_set1_epi16(1))
));

/// Those that this processor has, the fastest first.
pub fn kernels() -> impl Iterator<Item = Kernels> {
    let all = [
        Vnni512::detect().map(|own| Kernels::of("avx512-vnni", own)),
        Vnni256::detect().map(|own| Kernels::of("avx-vnni", own)),
        Avx512::detect().map(|own| Kernels::of("avx512", own)),
        Avx2::detect().map(|own| Kernels::of("avx2", own)),
    ];
    all.into_iter().flatten()
}
