//! The generator on one text, redone only where a new highlight changes it.
//!
//! Each direction starts again at the first piece whose inputs differ, and stops once its state has come
//! back, bit for bit, to the one that it had. So the scores never depend on earlier highlights.

use burn::prelude::*;
use pulp::Simd;

use super::forward::ForwardStep;
use super::product::PackedMatrix;
use super::simd::{Elementwise, Kernel, dispatch, load, tanh};
use crate::lstm::drag::{Rescore, Scoring};
use crate::model::values;

/// The pieces that are scored in one product.
const SCORED_ROWS: usize = 24;
/// Whole vectors of any width can be read from a row with this many zeros after it.
const PADDING: usize = 16;

pub struct CpuScores {
    units: usize,
    rationale: Vec<f32>,
    recurrent: Vec<f32>,
    hidden: Vec<f32>,
    bias: Vec<f32>,
    query: Vec<f32>,
    prepared: Vec<f32>,
    /// Those of the last highlight, which the rest were computed from.
    features: Vec<[f32; 2]>,
    cells: Vec<f32>,
    states: Vec<f32>,
    scores: Vec<f32>,
}

impl Rescore for CpuScores {
    fn new(weights: Scoring, prepared: Tensor<2>) -> Self {
        let ([pieces, _], [_, units, _]) = (prepared.dims(), weights.recurrent.dims());
        let padded = |row: Vec<f32>| [row, vec![0.0; PADDING]].concat();
        Self {
            units,
            rationale: values(weights.rationale),
            recurrent: values(weights.recurrent),
            hidden: values(weights.hidden),
            bias: padded(values(weights.bias)),
            query: padded(values(weights.query)),
            prepared: values(prepared),
            // Nothing equals these, so the first highlight is computed in full.
            features: vec![[f32::NAN; 2]; pieces],
            cells: vec![0.0; 2 * pieces * units],
            states: vec![0.0; 2 * pieces * units],
            scores: vec![0.0; pieces],
        }
    }

    async fn scores(&mut self, features: Vec<[f32; 2]>) -> Result<Vec<f32>, String> {
        self.update(features);
        Ok(self.scores.clone())
    }
}

struct Update<'a> {
    text: &'a mut CpuScores,
    changed: Vec<bool>,
}

impl Kernel for Update<'_> {
    fn width(&self) -> usize {
        self.text.units
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut stale = vec![false; self.changed.len()];
        for direction in 0..2 {
            self.text.recur(simd, direction, &self.changed, &mut stale);
        }
        self.text.score(simd, &stale);
    }
}

impl CpuScores {
    /// Not inlined, or it would be compiled with its async caller, which a Web Worker builds for size.
    #[inline(never)]
    fn update(&mut self, features: Vec<[f32; 2]>) {
        let changed = features.iter().zip(&self.features).map(|(new, old)| new != old).collect();
        self.features = features;
        dispatch(Update { text: self, changed });
    }

    #[inline(always)]
    fn recur<S: Simd>(&mut self, simd: S, direction: usize, changed: &[bool], stale: &mut [bool]) {
        let units = self.units;
        let pieces = changed.len();
        let width = 4 * self.units;
        let mut weights =
            PackedMatrix::new(simd, &self.recurrent[direction * units * width..][..units * width], width, 1);
        let of_mark = &self.rationale[direction * width..][..width];
        let of_frequency = &self.rationale[(2 + direction) * width..][..width];
        let mut gates = vec![0.0; width];
        let mut cell = vec![0.0; units];
        let mut state = vec![0.0; units];
        let mut differs = false;
        let mut before = None;
        for step in 0..pieces {
            let piece = if direction == 0 { step } else { pieces - 1 - step };
            let at = (2 * piece + direction) * units;
            let before = before.replace(at);
            if !differs && !changed[piece] {
                continue;
            }
            if let (false, Some(before)) = (differs, before) {
                cell.copy_from_slice(&self.cells[before..][..units]);
                state.copy_from_slice(&self.states[before..][..units]);
            }
            let ([mark, frequency], prepared) = (self.features[piece], &self.prepared[4 * at..][..width]);
            for (((gate, prepared), of_mark), of_frequency) in
                gates.iter_mut().zip(prepared).zip(of_mark).zip(of_frequency)
            {
                *gate = mark * of_mark + frequency * of_frequency + prepared;
            }
            weights.multiply(&state);
            ForwardStep {
                gates: &mut gates,
                recurrent: weights.product_row(0),
                cell: &mut cell,
                state: &mut state,
            }
            .sweep(simd, units);
            let kept_cell = &mut self.cells[at..][..units];
            let kept_state = &mut self.states[at..][..units];
            differs = *kept_cell != *cell || *kept_state != *state;
            kept_cell.copy_from_slice(&cell);
            kept_state.copy_from_slice(&state);
            stale[piece] = true;
        }
    }

    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, stale: &[bool]) {
        let width = 2 * self.units;
        let mut hidden = PackedMatrix::new(simd, &self.hidden, self.hidden.len() / width, SCORED_ROWS);
        let blocks = self.scores.chunks_mut(SCORED_ROWS).zip(self.states.chunks(SCORED_ROWS * width));
        for ((scores, states), _) in
            blocks.zip(stale.chunks(SCORED_ROWS)).filter(|(_, stale)| stale.contains(&true))
        {
            hidden.multiply(states);
            for (row, score) in scores.iter_mut().enumerate() {
                let row = hidden.product_row(row);
                let mut sum = simd.splat_f32s(0.0);
                for at in (0..row.len()).step_by(S::F32_LANES) {
                    let value = tanh(simd, simd.add_f32s(load::<S>(row, at), load::<S>(&self.bias, at)));
                    sum = simd.mul_add_e_f32s(value, load::<S>(&self.query, at), sum);
                }
                *score = simd.reduce_sum_f32s(sum);
            }
        }
    }
}
