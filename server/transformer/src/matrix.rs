//! Rows of floats, padded with zeros so that no kernel has a remainder to handle.

use pulp::bytemuck::{Pod, cast_slice, cast_slice_mut};

/// A row's length is a multiple of this: eight of the widest vectors.
pub const PADDING: usize = 128;
const CACHE_LINE: usize = 64;

pub struct Matrix {
    values: Vec<f32>,
    /// Where the first row begins, on a cache line.
    start: usize,
    pub rows: usize,
    /// A row's length, with its padding.
    pub stride: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let stride = columns.next_multiple_of(PADDING);
        let values = vec![0.0; rows * stride + CACHE_LINE / size_of::<f32>()];
        Self { start: values.as_ptr().align_offset(CACHE_LINE), values, rows, stride }
    }

    pub fn of_row(values: &[f32]) -> Self {
        let mut matrix = Self::zeros(1, values.len());
        matrix.row_mut(0)[..values.len()].copy_from_slice(values);
        matrix
    }

    #[inline(always)]
    pub fn all<T: Pod>(&self) -> &[T] {
        cast_slice(&self.values[self.start..][..self.rows * self.stride])
    }

    #[inline(always)]
    pub fn all_mut<T: Pod>(&mut self) -> &mut [T] {
        cast_slice_mut(&mut self.values[self.start..][..self.rows * self.stride])
    }

    /// As floats, vectors or integers.
    #[inline(always)]
    pub fn row<T: Pod>(&self, row: usize) -> &[T] {
        cast_slice(&self.values[self.start + row * self.stride..][..self.stride])
    }

    #[inline(always)]
    pub fn row_mut<T: Pod>(&mut self, row: usize) -> &mut [T] {
        cast_slice_mut(&mut self.values[self.start + row * self.stride..][..self.stride])
    }
}
