//! A packed layer, and the sentences that go through it.

use pulp::{Arch, Simd, WithSimd};

use crate::arithmetic::Arithmetic;
use crate::attention::{AT_ONCE, Attention};
use crate::dense::{Epilogue, PackedDense, TILE_ROWS};
use crate::matrix::Matrix;
use crate::norm::PackedNorm;
use crate::quantize::Rounded;
use crate::{Dense, LONGEST, Layer, Norm};

/// Some sentences' states, with room for all that a layer computes.
pub struct Pass {
    lengths: Vec<usize>,
    width: usize,
    states: Matrix,
    projected: Matrix,
    attended: Matrix,
    widened: Matrix,
    rounded: Rounded,
}

impl Pass {
    /// `inner` is the width of the feed-forward networks. Each length is from 1 to [`LONGEST`].
    pub fn new(lengths: Vec<usize>, width: usize, inner: usize) -> Self {
        assert!(lengths.iter().all(|length| (1..=LONGEST).contains(length)));
        let rows = lengths.iter().sum::<usize>().next_multiple_of(TILE_ROWS);
        Self {
            lengths,
            width,
            states: Matrix::zeros(rows, width),
            projected: Matrix::zeros(rows + AT_ONCE, 3 * width),
            attended: Matrix::zeros(rows, width),
            widened: Matrix::zeros(rows, inner),
            rounded: Rounded::new(rows, width.max(inner)),
        }
    }

    /// A row for each piece.
    pub fn states(&self) -> impl Iterator<Item = &[f32]> {
        (0..self.lengths.iter().sum()).map(|row| &self.states.row(row)[..self.width])
    }

    pub fn states_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let (stride, width) = (self.states.stride, self.width);
        let rows = self.states.all_mut().chunks_mut(stride).take(self.lengths.iter().sum());
        rows.map(move |row| &mut row[..width])
    }

    /// Adds each piece's state, scaled to this length, to its row of `sums`.
    pub fn add_at_length(&self, length: f32, sums: &mut [f32]) {
        for (row, sums) in sums.chunks_exact_mut(self.width).enumerate() {
            let states = self.states.row::<f32>(row);
            // Sums side by side, so that none waits for another.
            let mut squares = [0.0; 16];
            for values in states.as_chunks::<16>().0 {
                squares.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
            }
            let scale = length / squares.iter().sum::<f32>().sqrt().max(1e-6);
            sums.iter_mut().zip(states).for_each(|(sum, value)| *sum += scale * value);
        }
    }

    pub fn normalize(&mut self, norm: &Norm) {
        struct Normalize<'a>(PackedNorm, &'a mut Matrix);
        impl WithSimd for Normalize<'_> {
            type Output = ();

            fn with_simd<S: Simd>(self, simd: S) {
                self.0.apply(simd, self.1);
            }
        }
        Arch::new().dispatch(Normalize(PackedNorm::new(norm), &mut self.states));
    }
}

pub struct PackedLayer(Box<dyn Fn(&mut Pass) + Send + Sync>);

impl PackedLayer {
    pub(crate) fn new<A: Arithmetic>(arithmetic: A, layer: Layer) -> Self {
        let Layer {
            heads,
            attention: [query, key, value, output],
            distances,
            feed_forward: [widen, narrow],
            norms,
        } = layer;
        // A vector of queries may reach past the last head's distances.
        let distances = distances.map(|own| [own, vec![0.0; LONGEST]].concat());
        let attention = Attention { width: output.biases.len(), heads, distances };
        let project = Dense {
            weights: [query.weights, key.weights, value.weights].concat(),
            biases: [query.biases, key.biases, value.biases].concat(),
        };
        let [project, output, widen, narrow] =
            [project, output, widen, narrow].map(|dense| PackedDense::new(arithmetic, dense));
        let norms = norms.each_ref().map(PackedNorm::new);
        let simd = arithmetic.simd();
        Self(Box::new(move |Pass { lengths, states, projected, attended, widened, rounded, .. }| {
            project.apply(states, rounded, Epilogue::Store, projected);
            attention.apply(simd, lengths, projected, attended);
            output.apply(attended, rounded, Epilogue::Add, states);
            norms[0].apply(simd, states);
            widen.apply(states, rounded, Epilogue::StoreGelu, widened);
            narrow.apply(widened, rounded, Epilogue::Add, states);
            norms[1].apply(simd, states);
        }))
    }

    /// Replaces the states with this layer's.
    pub fn apply(&self, pass: &mut Pass) {
        self.0(pass);
    }
}
