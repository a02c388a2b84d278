//! A linear map, packed for products with many rows.

use pulp::Simd;
use pulp::bytemuck::cast_slice;

use crate::Dense;
use crate::arithmetic::{Arithmetic, Vector};
use crate::matrix::Matrix;
use crate::quantize::{Rounded, round_weights};
use crate::vector::gelu;

/// A tile's sums must fit in registers. It is 2 vectors wide on a processor with 16 of them, and 4 with 32.
pub const TILE_ROWS: usize = 6;

/// What becomes of a product, while it is still in registers.
#[derive(Clone, Copy)]
pub enum Epilogue {
    Store,
    StoreGelu,
    Add,
}

pub struct PackedDense<A> {
    arithmetic: A,
    /// A row for each panel of outputs that is one tile wide, with its lanes as `[depth, outputs]`.
    panels: Matrix,
    /// The lanes in a row of inputs.
    depth: usize,
    /// For each output: its bias, its weights' scale, and their sum.
    outputs: Matrix,
}

impl<A: Arithmetic> PackedDense<A> {
    const TILE_WIDTH: usize = if A::Simd::REGISTER_COUNT < 32 { 2 } else { 4 };

    pub fn new(arithmetic: A, Dense { weights, biases }: Dense) -> Self {
        let inputs = weights.len() / biases.len();
        let mut outputs = Matrix::zeros(3, biases.len());
        outputs.row_mut(0)[..biases.len()].copy_from_slice(&biases);
        let [mut padded, mut mixed, mut rounded] = [(); 3].map(|()| Matrix::zeros(1, inputs));
        let depth = padded.stride * size_of::<A::Input>() / size_of::<f32>();
        let panel = Self::TILE_WIDTH * A::Simd::F32_LANES;
        let mut panels = Matrix::zeros(outputs.stride / panel, depth * panel);
        for (output, own) in weights.chunks(inputs).enumerate() {
            padded.row_mut(0)[..inputs].copy_from_slice(own);
            if A::ROUNDS {
                let rounded = &mut rounded.row_mut(0)[..padded.stride];
                [outputs.row_mut(1)[output], outputs.row_mut(2)[output]] = arithmetic.enabled(
                    #[inline(always)]
                    || round_weights(arithmetic, padded.row(0), mixed.row_mut(0), rounded),
                );
            }
            let lanes = if A::ROUNDS { &rounded } else { &padded }.row::<u32>(0);
            let places = panels.row_mut::<u32>(output / panel).chunks_exact_mut(panel);
            places.zip(lanes).for_each(|(places, &lane)| places[output % panel] = lane);
        }
        Self { arithmetic, panels, depth, outputs }
    }

    /// Multiplies `inputs`, whose rows are a multiple of [`TILE_ROWS`]. It rounds them into `rounded` if it needs to.
    pub fn apply(&self, inputs: &Matrix, rounded: &mut Rounded, epilogue: Epilogue, out: &mut Matrix) {
        self.arithmetic.enabled(
            #[inline(always)]
            || {
                if A::ROUNDS {
                    rounded.fill(self.arithmetic, inputs);
                }
                let lanes =
                    &if A::ROUNDS { &rounded.inputs } else { inputs }.all()[..inputs.rows * self.depth];
                match Self::TILE_WIDTH {
                    2 => self.multiply::<2>(lanes, &rounded.scales, epilogue, out),
                    _ => self.multiply::<4>(lanes, &rounded.scales, epilogue, out),
                }
            },
        );
    }

    /// A panel stays in the cache while all the rows pass it.
    #[inline(always)]
    fn multiply<const WIDTH: usize>(
        &self,
        lanes: &[f32],
        scales: &[[f32; 2]],
        epilogue: Epilogue,
        out: &mut Matrix,
    ) {
        let (arithmetic, simd) = (self.arithmetic, self.arithmetic.simd());
        for panel in 0..self.panels.rows {
            let weights = &self.panels.row::<Vector<A>>(panel).as_chunks::<WIDTH>().0[..self.depth];
            let [biases, weight_scales, weight_sums] = [0, 1, 2]
                .map(|row| &cast_slice::<f32, Vector<A>>(self.outputs.row(row))[panel * WIDTH..][..WIDTH]);
            for (place, rows) in lanes.chunks_exact(TILE_ROWS * self.depth).enumerate() {
                for (row, sums) in (place * TILE_ROWS..).zip(&tile(arithmetic, rows, weights)) {
                    let [scale, zero] = scales[row];
                    let out = &mut out.row_mut::<Vector<A>>(row)[panel * WIDTH..][..WIDTH];
                    for at in 0..WIDTH {
                        let sum = arithmetic.to_floats(sums[at]);
                        let value = if A::ROUNDS {
                            let centred = simd.mul_add_e_f32s(simd.splat_f32s(-zero), weight_sums[at], sum);
                            let scale = simd.mul_f32s(simd.splat_f32s(scale), weight_scales[at]);
                            simd.mul_add_e_f32s(centred, scale, biases[at])
                        } else {
                            simd.add_f32s(sum, biases[at])
                        };
                        out[at] = match epilogue {
                            Epilogue::Store => value,
                            Epilogue::StoreGelu => gelu(simd, value),
                            Epilogue::Add => simd.add_f32s(out[at], value),
                        };
                    }
                }
            }
        }
    }
}

#[expect(unsafe_code, reason = "a bounds check in the inner loop spills the sums out of their registers")]
#[inline(always)]
fn tile<A: Arithmetic, const WIDTH: usize>(
    arithmetic: A,
    rows: &[f32],
    weights: &[[Vector<A>; WIDTH]],
) -> [[Vector<A>; WIDTH]; TILE_ROWS] {
    let depth = weights.len();
    assert_eq!(rows.len(), TILE_ROWS * depth);
    let mut sums = [[arithmetic.simd().splat_f32s(0.0); WIDTH]; TILE_ROWS];
    for (at, weights) in weights.iter().enumerate() {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: the length of `rows` was checked just above.
            let inputs = arithmetic.simd().splat_f32s(unsafe { *rows.get_unchecked(row * depth + at) });
            for (sum, &weights) in sums.iter_mut().zip(weights) {
                *sum = arithmetic.add_products(*sum, inputs, weights);
            }
        }
    }
    sums
}
