//! A layer's input side. Flex's own product would fill, copy and add to its large result on one thread.

use pulp::Simd;

use super::product::PackedMatrix;
use super::simd::Kernel;

/// So many rows of input stay in the first cache while the weights pass by.
const BLOCK_ROWS: usize = 36;

pub struct Job<'a> {
    pub inputs: &'a [f32],
    pub weights: &'a [f32],
    pub bias: &'a [f32],
    pub outputs: &'a mut [f32],
}

impl Kernel for Job<'_> {
    fn width(&self) -> usize {
        self.bias.len()
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let width = self.bias.len();
        let depth = self.weights.len() / self.bias.len();
        let mut weights = PackedMatrix::new(simd, self.weights, width, BLOCK_ROWS);
        for (inputs, outputs) in
            self.inputs.chunks(BLOCK_ROWS * depth).zip(self.outputs.chunks_mut(BLOCK_ROWS * width))
        {
            weights.multiply(inputs);
            for (row, outputs) in outputs.chunks_exact_mut(width).enumerate() {
                for ((output, product), bias) in
                    outputs.iter_mut().zip(weights.product_row(row)).zip(self.bias)
                {
                    *output = product + bias;
                }
            }
        }
    }
}
