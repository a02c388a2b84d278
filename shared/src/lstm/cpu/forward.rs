use pulp::{Simd, WithSimd};

use super::simd::{PackedMatrix, sigmoid, tanh};
use super::{Group, slot};

pub struct Job<'a> {
    pub group: Group,
    pub units: usize,
    pub weights: &'a [f32],
    /// Comes in as the input side, and is left holding the activations.
    pub gates: &'a mut [f32],
    pub cells: &'a mut [f32],
    pub states: &'a mut [f32],
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (units, rows) = (self.units, self.group.texts.len());
        for (direction, weights) in self.weights.chunks_exact(4 * units * units).enumerate() {
            let mut weights = PackedMatrix::new(simd, weights, 4 * units, rows);
            let mut states = vec![0.0; rows * units];
            let mut cells = vec![0.0; rows * units];
            for step in self.group.steps() {
                let running = self.group.running(step);
                weights.multiply(&states[..running.len() * units]);
                for (row, text) in running.iter().enumerate() {
                    let at = slot(text, direction, step) * units;
                    let gates = &mut self.gates[4 * at..][..4 * units];
                    let cell = &mut cells[row * units..][..units];
                    let state = &mut states[row * units..][..units];
                    activate(gates, weights.product_row(row), units);
                    advance(gates, cell, state);
                    self.cells[at..][..units].copy_from_slice(cell);
                    self.states[at..][..units].copy_from_slice(state);
                }
            }
        }
    }
}

#[inline(always)]
fn activate(gates: &mut [f32], recurrent: &[f32], units: usize) {
    let (switches, candidate) = gates.split_at_mut(3 * units);
    for (gate, recurrent) in switches.iter_mut().zip(recurrent) {
        *gate = sigmoid(*gate + recurrent);
    }
    for (gate, recurrent) in candidate.iter_mut().zip(&recurrent[3 * units..]) {
        *gate = tanh(*gate + recurrent);
    }
}

#[inline(always)]
fn advance(gates: &[f32], cell: &mut [f32], state: &mut [f32]) {
    let units = cell.len();
    let gate = |index: usize| &gates[index * units..][..units];
    let (input, forget, output, candidate) = (gate(0), gate(1), gate(2), gate(3));
    let state = &mut state[..units];
    for unit in 0..units {
        cell[unit] = forget[unit] * cell[unit] + input[unit] * candidate[unit];
        state[unit] = output[unit] * tanh(cell[unit]);
    }
}
