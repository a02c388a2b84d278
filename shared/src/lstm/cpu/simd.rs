//! The vector arithmetic under the CPU recurrence. Everything is `inline(always)`, so that it is
//! compiled for the instruction set that `pulp` picked at run time.

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

/// A tile of 6 rows by 2 vectors, with its operands, fits the 16 registers of AVX2.
const PANEL: usize = 2;
const TILE_ROWS: usize = 6;

/// A matrix cut into column panels, for many products with a few rows each.
pub struct PackedMatrix<S: Simd> {
    simd: S,
    depth: usize,
    panels: Vec<[S::f32s; PANEL]>,
    /// The left operand by tile and column. Indexing its rows in place would put a bounds check
    /// in the inner loop, and the sums would spill out of their registers.
    left: Vec<[f32; TILE_ROWS]>,
    product: Vec<[S::f32s; PANEL]>,
}

impl<S: Simd> PackedMatrix<S> {
    /// Packs a row-major `[depth, columns]` matrix, for products with up to `rows` rows.
    #[inline(always)]
    pub fn new(simd: S, matrix: &[f32], columns: usize, rows: usize) -> Self {
        let depth = matrix.len() / columns;
        let width = PANEL * S::F32_LANES;
        let count = columns.div_ceil(width);
        let zero = [simd.splat_f32s(0.0); PANEL];
        let mut panels = vec![zero; count * depth];
        for (k, row) in matrix.chunks_exact(columns).enumerate() {
            for (panel, values) in row.chunks(width).enumerate() {
                cast_slice_mut(&mut panels[panel * depth + k])[..values.len()].copy_from_slice(values);
            }
        }
        let left = vec![[0.0; TILE_ROWS]; rows.div_ceil(TILE_ROWS) * depth];
        Self { simd, depth, panels, left, product: vec![zero; count * rows] }
    }

    /// Multiplies `left`, `[rows, depth]`, by the matrix. Later rows of the product are kept.
    /// Each sum runs in one order whatever the tiling, so a row never depends on its neighbours.
    #[inline(always)]
    pub fn multiply(&mut self, left: &[f32]) {
        let rows = left.len() / self.depth;
        for (row, values) in left.chunks_exact(self.depth).enumerate() {
            for (column, &value) in self.left[row / TILE_ROWS * self.depth..].iter_mut().zip(values) {
                column[row % TILE_ROWS] = value;
            }
        }
        for panel in 0..self.panel_count() {
            for first in (0..rows).step_by(TILE_ROWS) {
                match rows - first {
                    1 => self.tile::<1>(first, panel),
                    2 => self.tile::<2>(first, panel),
                    3 => self.tile::<3>(first, panel),
                    4 => self.tile::<4>(first, panel),
                    5 => self.tile::<5>(first, panel),
                    _ => self.tile::<TILE_ROWS>(first, panel),
                }
            }
        }
    }

    /// One row of the latest product, followed by padding. It is zero before any product.
    #[inline(always)]
    pub fn product_row(&self, row: usize) -> &[f32] {
        let count = self.panel_count();
        cast_slice(self.product[row * count..][..count].as_flattened())
    }

    #[inline(always)]
    fn panel_count(&self) -> usize {
        self.panels.len() / self.depth
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(&mut self, first: usize, panel: usize) {
        let (simd, depth, count) = (self.simd, self.depth, self.panel_count());
        let weights = &self.panels[panel * depth..][..depth];
        let mut sums = [[simd.splat_f32s(0.0); PANEL]; ROWS];
        for (weights, values) in weights.iter().zip(&self.left[first / TILE_ROWS * depth..]) {
            for (sums, &value) in sums.iter_mut().zip(values) {
                let value = simd.splat_f32s(value);
                for (sum, &weight) in sums.iter_mut().zip(weights) {
                    *sum = simd.mul_add_e_f32s(value, weight, *sum);
                }
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            self.product[(first + row) * count + panel] = sum;
        }
    }
}

/// The usual 13/6 rational fit. Unlike `f32::tanh` it has no branch or call, so loops vectorise.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let x = x.clamp(-7.9, 7.9);
    let square = x * x;
    let mut above = -2.760_768_4e-16;
    for term in
        [2.000_188e-13, -8.604_672e-11, 5.122_297_3e-8, 1.485_722_35e-5, 6.372_619_5e-4, 4.893_524_6e-3]
    {
        above = above * square + term;
    }
    let mut below = 1.198_258_4e-6;
    for term in [1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3] {
        below = below * square + term;
    }
    x * above / below
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn activations_match_the_standard_library() {
        for x in (-4000..=4000).map(|step| step as f32 / 100.0).chain([f32::MAX, f32::MIN]) {
            assert!((tanh(x) - x.tanh()).abs() < 1e-6, "tanh({x})");
            assert!((sigmoid(x) - 1.0 / (1.0 + (-x).exp())).abs() < 1e-6, "sigmoid({x})");
        }
    }
}
