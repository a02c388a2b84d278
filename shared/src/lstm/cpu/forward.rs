use pulp::Simd;

use super::product::PackedMatrix;
use super::simd::{Elementwise, Kernel, load, sigmoid, store, tanh};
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

impl Kernel for Job<'_> {
    fn width(&self) -> usize {
        self.units
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let units = self.units;
        let rows = self.group.texts.len();
        for (direction, weights) in self.weights.chunks_exact(4 * units * units).enumerate() {
            let mut weights = PackedMatrix::new(simd, weights, 4 * units, rows);
            let mut states = vec![0.0; rows * units];
            let mut cells = vec![0.0; rows * units];
            for step in self.group.steps() {
                let running = self.group.running(step);
                weights.multiply(&states[..running.len() * units]);
                for (row, text) in running.iter().enumerate() {
                    let at = slot(text, direction, step) * units;
                    let cell = &mut cells[row * units..][..units];
                    let state = &mut states[row * units..][..units];
                    let gates = &mut self.gates[4 * at..][..4 * units];
                    ForwardStep { gates, recurrent: weights.product_row(row), cell, state }
                        .sweep(simd, units);
                    self.cells[at..][..units].copy_from_slice(cell);
                    self.states[at..][..units].copy_from_slice(state);
                }
            }
        }
    }
}

/// One token's step.
pub struct ForwardStep<'a> {
    /// From the input side to the activations.
    pub gates: &'a mut [f32],
    pub recurrent: &'a [f32],
    pub cell: &'a mut [f32],
    pub state: &'a mut [f32],
}

impl ForwardStep<'_> {
    #[inline(always)]
    fn gate<S: Simd>(&self, simd: S, gate: usize, unit: usize) -> S::f32s {
        let at = gate * self.cell.len() + unit;
        simd.add_f32s(load::<S>(self.gates, at), load::<S>(self.recurrent, at))
    }
}

impl<S: Simd> Elementwise<S> for ForwardStep<'_> {
    type Values = ([S::f32s; 4], S::f32s, S::f32s);

    #[inline(always)]
    fn compute(&self, simd: S, unit: usize) -> Self::Values {
        let input = sigmoid(simd, self.gate(simd, 0, unit));
        let forget = sigmoid(simd, self.gate(simd, 1, unit));
        let output = sigmoid(simd, self.gate(simd, 2, unit));
        let candidate = tanh(simd, self.gate(simd, 3, unit));
        let cell = simd.mul_add_e_f32s(forget, load::<S>(self.cell, unit), simd.mul_f32s(input, candidate));
        ([input, forget, output, candidate], cell, simd.mul_f32s(output, tanh(simd, cell)))
    }

    #[inline(always)]
    fn store(&mut self, unit: usize, (gates, cell, state): Self::Values) {
        for (gate, value) in gates.into_iter().enumerate() {
            store::<S>(self.gates, gate * self.cell.len() + unit, value);
        }
        store::<S>(self.cell, unit, cell);
        store::<S>(self.state, unit, state);
    }
}
