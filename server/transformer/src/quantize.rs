//! Rounds rows of inputs and of weights to 8 bits, each row with a scale of its own.
//!
//! A transformer's outliers would set the scale, and leave few levels for the other values. So both kinds
//! of row first go through one Hadamard transform, which spreads each value over eight and changes no product.

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut};

use crate::arithmetic::{Arithmetic, Vector, Whole};
use crate::matrix::Matrix;

const PARTS: usize = 8;

/// Rounded inputs. Each stands for `scale * (input - zero)`.
pub struct Rounded {
    pub inputs: Matrix,
    /// Each row's scale and zero.
    pub scales: Vec<[f32; 2]>,
}

/// Writes the Hadamard transform of `row` to `mixed`, and gives its range, widened to include 0.
#[inline(always)]
fn hadamard<S: Simd>(simd: S, row: &[S::f32s], mixed: &mut [S::f32s]) -> [f32; 2] {
    let length = row.len() / PARTS;
    let zero = simd.splat_f32s(0.0);
    let [mut least, mut greatest] = [[zero; 2]; 2];
    for at in 0..length {
        let mut values = [zero; PARTS];
        for (part, value) in values.iter_mut().enumerate() {
            *value = row[part * length + at];
        }
        for _ in 0..PARTS.ilog2() {
            let before = values;
            for pair in 0..PARTS / 2 {
                values[pair] = simd.add_f32s(before[2 * pair], before[2 * pair + 1]);
                values[PARTS / 2 + pair] = simd.sub_f32s(before[2 * pair], before[2 * pair + 1]);
            }
        }
        for (part, &value) in values.iter().enumerate() {
            mixed[part * length + at] = value;
            least[part % 2] = simd.min_f32s(least[part % 2], value);
            greatest[part % 2] = simd.max_f32s(greatest[part % 2], value);
        }
    }
    [
        simd.reduce_min_f32s(simd.min_f32s(least[0], least[1])),
        simd.reduce_max_f32s(simd.max_f32s(greatest[0], greatest[1])),
    ]
}

#[inline(always)]
fn round<T: Whole>(values: &[f32], scale: f32, zero: f32, rounded: &mut [T]) {
    let factor = scale.recip();
    for (own, value) in rounded.iter_mut().zip(values) {
        *own = T::nearest(value * factor + zero);
    }
}

impl Rounded {
    /// With room for rows of up to so many columns. One more row is scratch space for the transform.
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { inputs: Matrix::zeros(rows + 1, columns), scales: vec![[1.0, 0.0]; rows] }
    }

    /// Rounds each row to whole numbers from 0, and leaves no gap between the rows. Zero stays exact.
    #[inline(always)]
    pub fn fill<A: Arithmetic>(&mut self, arithmetic: A, matrix: &Matrix) {
        let (mixed, inputs) = {
            let all = self.inputs.all_mut::<f32>();
            let (inputs, mixed) = all.split_at_mut(all.len() - matrix.stride);
            (mixed, cast_slice_mut::<_, A::Input>(inputs))
        };
        for ((row, rounded), scales) in
            (0..matrix.rows).zip(inputs.chunks_exact_mut(matrix.stride)).zip(&mut self.scales)
        {
            let [least, greatest] = hadamard(arithmetic.simd(), matrix.row(row), cast_slice_mut(mixed));
            // One level is kept spare, since the zero point is rounded up to an integer.
            let scale = ((greatest - least) / (A::LEVELS - 1.0)).max(1e-20);
            let zero = f32::nearest(0.5 - least / scale);
            round(mixed, scale, zero, rounded);
            *scales = [scale, zero];
        }
    }
}

/// Rounds one output's weights to -127..=127. Gives their scale, and the sum of the rounded ones.
#[inline(always)]
pub fn round_weights<A: Arithmetic>(
    arithmetic: A,
    weights: &[Vector<A>],
    mixed: &mut [Vector<A>],
    rounded: &mut [A::Weight],
) -> [f32; 2] {
    let simd = arithmetic.simd();
    let [least, greatest] = hadamard(simd, weights, mixed);
    let scale = (greatest.max(-least) / 127.0).max(1e-15);
    round(cast_slice(mixed), scale, 0.0, rounded);
    let ones = [A::Input::nearest(1.0); 4];
    let ones = simd.splat_f32s(pulp::bytemuck::pod_read_unaligned(&cast_slice(&ones)[..size_of::<f32>()]));
    let mut sums = simd.splat_f32s(0.0);
    for &weights in cast_slice(rounded) {
        sums = arithmetic.add_products(sums, ones, weights);
    }
    // The two transforms together multiply a product by `PARTS`.
    [scale / PARTS as f32, simd.reduce_sum_f32s(arithmetic.to_floats(sums))]
}
