//! Self-attention within a sentence, in floats.
//!
//! Each lane of a vector belongs to one query, so a softmax needs no sum across lanes.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use pulp::Simd;
use pulp::bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::LONGEST;
use crate::matrix::Matrix;
use crate::vector::exp2;

/// So many keys, or columns of the values, are taken at once. The projections need as many spare rows.
pub const AT_ONCE: usize = 8;

pub struct Attention {
    pub width: usize,
    pub heads: usize,
    /// As in a [`Layer`](crate::Layer).
    pub distances: Option<Vec<f32>>,
}

/// One head's work on as many queries as a vector has lanes.
struct Block<S: Simd> {
    /// By column of the head: first the queries, and at the end the results.
    columns: Vec<S::f32s>,
    /// By key.
    scores: [S::f32s; LONGEST],
}

impl Attention {
    /// A row of `projected` has a piece's query, key and value, side by side.
    pub fn apply<S: Simd>(&self, simd: S, lengths: &[usize], projected: &Matrix, out: &mut Matrix) {
        simd.vectorize(
            #[inline(always)]
            || {
                let zero = simd.splat_f32s(0.0);
                let size = self.width / self.heads;
                let mut block = Block::<S> {
                    columns: vec![zero; size.next_multiple_of(AT_ONCE)],
                    scores: [zero; LONGEST],
                };
                let mut end = 0;
                for length in lengths {
                    let sentence = end..end + length;
                    end += length;
                    for head in 0..self.heads {
                        for first in sentence.clone().step_by(S::F32_LANES) {
                            let queries = first..end.min(first + S::F32_LANES);
                            self.attend(simd, &mut block, head, (&sentence, queries), projected, out);
                        }
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn attend<S: Simd>(
        &self,
        simd: S,
        Block { columns, scores }: &mut Block<S>,
        head: usize,
        (sentence, queries): (&Range<usize>, Range<usize>),
        projected: &Matrix,
        out: &mut Matrix,
    ) {
        let size = self.width / self.heads;
        let (all, stride, zero) = (projected.all::<f32>(), projected.stride, simd.splat_f32s(0.0));
        for (lane, query) in queries.clone().enumerate() {
            let lanes = cast_slice_mut::<_, f32>(columns).chunks_exact_mut(S::F32_LANES);
            for (lanes, &value) in lanes.zip(&projected.row(query)[head * size..][..size]) {
                lanes[lane % S::F32_LANES] = value;
            }
        }

        let scale = simd.splat_f32s(LOG2_E / (size as f32).sqrt());
        for (first, scores) in sentence.clone().step_by(AT_ONCE).zip(scores.as_chunks_mut::<AT_ONCE>().0) {
            let mut keys = [&all[..0]; AT_ONCE];
            for (row, key) in (first..).zip(&mut keys) {
                *key = &all[row * stride + self.width + head * size..][..size];
            }
            let mut sums = [zero; AT_ONCE];
            for (column, &queries) in columns[..size].iter().enumerate() {
                for (sum, key) in sums.iter_mut().zip(&keys) {
                    *sum = simd.mul_add_e_f32s(simd.splat_f32s(key[column]), queries, *sum);
                }
            }
            for (score, sum) in scores.iter_mut().zip(sums) {
                *score = simd.mul_f32s(sum, scale);
            }
        }
        let scores = &mut scores[..sentence.len()];
        if let Some(distances) = &self.distances {
            for (key, score) in sentence.clone().zip(&mut *scores) {
                let biases = &distances[(2 * head + 1) * LONGEST + queries.start - key..][..S::F32_LANES];
                *score = simd.mul_add_e_f32s(
                    pod_read_unaligned(cast_slice(biases)),
                    simd.splat_f32s(LOG2_E),
                    *score,
                );
            }
        }

        let mut most = scores[0];
        for &score in &*scores {
            most = simd.max_f32s(most, score);
        }
        let mut total = zero;
        for score in &mut *scores {
            *score = exp2(simd, simd.sub_f32s(*score, most));
            total = simd.add_f32s(total, *score);
        }
        let share = simd.div_f32s(simd.splat_f32s(1.0), total);

        for (place, columns) in columns.as_chunks_mut::<AT_ONCE>().0.iter_mut().enumerate() {
            let first = sentence.start * stride + 2 * self.width + head * size + place * AT_ONCE;
            let mut sums = [zero; AT_ONCE];
            for (key, &weights) in scores.iter().enumerate() {
                for (sum, &value) in sums.iter_mut().zip(&all[first + key * stride..][..AT_ONCE]) {
                    *sum = simd.mul_add_e_f32s(simd.splat_f32s(value), weights, *sum);
                }
            }
            for (column, sum) in columns.iter_mut().zip(sums) {
                *column = simd.mul_f32s(sum, share);
            }
        }
        for (lane, query) in queries.enumerate() {
            let lanes = cast_slice::<_, f32>(columns).chunks_exact(S::F32_LANES);
            for (value, lanes) in out.row_mut(query)[head * size..][..size].iter_mut().zip(lanes) {
                *value = lanes[lane % S::F32_LANES];
            }
        }
    }
}
