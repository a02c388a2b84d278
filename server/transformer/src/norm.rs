//! Layer normalisation.

use pulp::Simd;

use crate::Norm;
use crate::matrix::Matrix;

pub struct PackedNorm {
    width: usize,
    gains: Matrix,
    biases: Matrix,
    epsilon: f32,
}

impl PackedNorm {
    pub fn new(Norm { gains, biases, epsilon }: &Norm) -> Self {
        Self {
            width: gains.len(),
            gains: Matrix::of_row(gains),
            biases: Matrix::of_row(biases),
            epsilon: *epsilon,
        }
    }

    pub fn apply<S: Simd>(&self, simd: S, states: &mut Matrix) {
        simd.vectorize(
            #[inline(always)]
            || {
                for row in 0..states.rows {
                    self.apply_to_row(simd, states.row_mut(row));
                }
            },
        );
    }

    #[inline(always)]
    fn apply_to_row<S: Simd>(&self, simd: S, row: &mut [f32]) {
        let row = &mut row[..self.width];
        let (vectors, rest) = S::as_mut_simd_f32s(row);
        let [mut sums, mut squares] = [simd.splat_f32s(0.0); 2];
        for &values in &*vectors {
            sums = simd.add_f32s(sums, values);
        }
        let mean = (simd.reduce_sum_f32s(sums) + rest.iter().sum::<f32>()) / self.width as f32;
        for &values in &*vectors {
            let centred = simd.sub_f32s(values, simd.splat_f32s(mean));
            squares = simd.mul_add_e_f32s(centred, centred, squares);
        }
        let squares =
            simd.reduce_sum_f32s(squares) + rest.iter().map(|value| (value - mean).powi(2)).sum::<f32>();
        let scale = (squares / self.width as f32 + self.epsilon).sqrt().recip();
        for ((value, gain), bias) in
            row.iter_mut().zip(self.gains.row::<f32>(0)).zip(self.biases.row::<f32>(0))
        {
            *value = (*value - mean) * scale * gain + bias;
        }
    }
}
