//! Many products of a few rows with one matrix.

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

use super::simd::load;

/// A tile of 6 rows by 2 vectors, with its operands, fits the 16 registers of AVX2.
const TILE_ROWS: usize = 6;

/// A matrix cut into columns that are one vector wide, with room for a product.
pub struct PackedMatrix<S: Simd> {
    simd: S,
    depth: usize,
    /// The vectors in a row.
    width: usize,
    columns: Vec<S::f32s>,
    product: Vec<S::f32s>,
}

impl<S: Simd> PackedMatrix<S> {
    /// Packs a row-major `[depth, columns]` matrix, for products with up to `rows` rows.
    #[inline(always)]
    pub fn new(simd: S, matrix: &[f32], columns: usize, rows: usize) -> Self {
        let depth = matrix.len() / columns;
        let width = columns.div_ceil(S::F32_LANES);
        let zero = simd.splat_f32s(0.0);
        let whole = columns / S::F32_LANES;
        let mut packed = vec![zero; width * depth];
        for (k, row) in matrix.chunks_exact(columns).enumerate() {
            for column in 0..whole {
                packed[column * depth + k] = load::<S>(row, column * S::F32_LANES);
            }
            if let rest @ [_, ..] = &row[whole * S::F32_LANES..] {
                cast_slice_mut(&mut packed[whole * depth + k..])[..rest.len()].copy_from_slice(rest);
            }
        }
        Self { simd, depth, width, columns: packed, product: vec![zero; width * rows] }
    }

    /// Multiplies `left`, `[rows, depth]`, by the matrix. Later rows of the product are kept.
    /// Each sum runs in one order whatever the tiling, so a row never depends on its neighbours.
    #[inline(always)]
    pub fn multiply(&mut self, left: &[f32]) {
        let rows = left.len() / self.depth;
        let mut column = 0;
        // A row alone needs a wide tile, or each sum would wait for its last addition.
        while rows == 1 && column + 6 <= self.width {
            self.tile::<1, 6>(left, 0, column);
            column += 6;
        }
        while column + 2 <= self.width {
            self.tiles::<2>(left, rows, column);
            column += 2;
        }
        if column < self.width {
            self.tiles::<1>(left, rows, column);
        }
    }

    /// One row of the latest product, followed by zeros up to a whole vector. It is zero before any product.
    #[inline(always)]
    pub fn product_row(&self, row: usize) -> &[f32] {
        cast_slice(&self.product[row * self.width..][..self.width])
    }

    #[inline(always)]
    fn tiles<const WIDTH: usize>(&mut self, left: &[f32], rows: usize, column: usize) {
        let mut first = 0;
        while first < rows {
            // Seven or eight rows go as two tiles of about four, for one of one or two would be slow.
            first += match rows - first {
                1 => self.tile::<1, WIDTH>(left, first, column),
                2 => self.tile::<2, WIDTH>(left, first, column),
                3 => self.tile::<3, WIDTH>(left, first, column),
                4 | 7 | 8 => self.tile::<4, WIDTH>(left, first, column),
                5 => self.tile::<5, WIDTH>(left, first, column),
                _ => self.tile::<TILE_ROWS, WIDTH>(left, first, column),
            };
        }
    }

    /// Gives its number of rows.
    #[expect(unsafe_code, reason = "a bounds check in the inner loop spills the sums out of their registers")]
    #[inline(always)]
    fn tile<const ROWS: usize, const WIDTH: usize>(
        &mut self,
        left: &[f32],
        first: usize,
        column: usize,
    ) -> usize {
        let simd = self.simd;
        let depth = self.depth;
        let mut rows = [&left[..0]; ROWS];
        let mut columns = [&self.columns[..0]; WIDTH];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &left[(first + index) * depth..][..depth];
        }
        for (index, weights) in columns.iter_mut().enumerate() {
            *weights = &self.columns[(column + index) * depth..][..depth];
        }
        let mut sums = [[simd.splat_f32s(0.0); WIDTH]; ROWS];
        for k in 0..depth {
            for (sums, row) in sums.iter_mut().zip(&rows) {
                for (sum, weights) in sums.iter_mut().zip(&columns) {
                    // SAFETY: each of `rows` and `columns` was cut to `depth` values just above.
                    let (value, weight) = unsafe { (*row.get_unchecked(k), *weights.get_unchecked(k)) };
                    *sum = simd.mul_add_e_f32s(simd.splat_f32s(value), weight, *sum);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            self.product[(first + row) * self.width + column..][..WIDTH].copy_from_slice(sums);
        }
        ROWS
    }
}

#[cfg(test)]
mod tests {
    use pulp::{Arch, Scalar, WithSimd};
    use rand::RngExt;

    use super::*;
    use crate::random::seeded;

    struct Check;

    impl WithSimd for Check {
        type Output = ();

        fn with_simd<S: Simd>(self, simd: S) {
            for case in 0..300 {
                let random = &mut seeded(0, "product", case);
                let [rows, depth, columns] = [15, 30, 130].map(|most| random.random_range(1..most));
                let mut draw =
                    |count| (0..count).map(|_| random.random_range(-1.0..1.0)).collect::<Vec<f32>>();
                let left = draw(rows * depth);
                let right = draw(depth * columns);
                let mut packed = PackedMatrix::new(simd, &right, columns, rows);
                packed.multiply(&left);
                for (row, column) in (0..rows * columns).map(|at| (at / columns, at % columns)) {
                    let plain: f32 =
                        (0..depth).map(|k| left[row * depth + k] * right[k * columns + column]).sum();
                    assert!(
                        (packed.product_row(row)[column] - plain).abs() < 1e-5,
                        "{rows} x {depth} x {columns}"
                    );
                }
            }
        }
    }

    #[test]
    fn products_of_odd_sizes_match_plain_sums() {
        Arch::new().dispatch(Check);
        Check.with_simd(Scalar);
        Check.with_simd(pulp::Scalar128b);
        Check.with_simd(pulp::Scalar512b);
    }
}
