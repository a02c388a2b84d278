use pulp::{Simd, WithSimd};

use super::simd::{PackedMatrix, tanh};
use super::{Group, slot};

pub struct Job<'a> {
    pub group: Group,
    pub units: usize,
    pub transposed: &'a [f32],
    pub cells: &'a [f32],
    pub states: &'a [f32],
    pub state_gradients: &'a [f32],
    /// Comes in as the activations, and is left holding the input side's gradient.
    pub gates: &'a mut [f32],
    /// Comes in as zeros, which is right for each direction's first token.
    pub previous_states: &'a mut [f32],
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (units, rows) = (self.units, self.group.texts.len());
        let first_cell = vec![0.0; units];
        for (direction, transposed) in self.transposed.chunks_exact(4 * units * units).enumerate() {
            let mut transposed = PackedMatrix::new(simd, transposed, units, rows);
            let mut gate_gradients = vec![0.0; rows * 4 * units];
            let mut cell_gradients = vec![0.0; rows * units];
            for step in self.group.steps().rev() {
                let running = self.group.running(step);
                for (row, text) in running.iter().enumerate() {
                    let at = slot(text, direction, step) * units;
                    let mut previous_cell = &first_cell[..];
                    if step > 0 {
                        let before = slot(text, direction, step - 1) * units;
                        previous_cell = &self.cells[before..][..units];
                        self.previous_states[at..][..units].copy_from_slice(&self.states[before..][..units]);
                    }
                    let gates = &mut self.gates[4 * at..][..4 * units];
                    let gradients = &mut gate_gradients[row * 4 * units..][..4 * units];
                    retreat(
                        gates,
                        [previous_cell, &self.cells[at..]],
                        [&self.state_gradients[at..], transposed.product_row(row)],
                        &mut cell_gradients[row * units..][..units],
                        gradients,
                    );
                    gates.copy_from_slice(gradients);
                }
                transposed.multiply(&gate_gradients[..running.len() * 4 * units]);
            }
        }
    }
}

/// One token's step back. Its state's gradient comes from the layer above and from the next step.
#[inline(always)]
fn retreat(
    gates: &[f32],
    [previous_cell, cell]: [&[f32]; 2],
    [from_above, from_next]: [&[f32]; 2],
    cell_gradient: &mut [f32],
    gate_gradients: &mut [f32],
) {
    let units = cell_gradient.len();
    let gate = |index: usize| &gates[index * units..][..units];
    let (input, forget, output, candidate) = (gate(0), gate(1), gate(2), gate(3));
    let (previous_cell, cell) = (&previous_cell[..units], &cell[..units]);
    let (from_above, from_next) = (&from_above[..units], &from_next[..units]);
    let (d_input, rest) = gate_gradients.split_at_mut(units);
    let (d_forget, rest) = rest.split_at_mut(units);
    let (d_output, rest) = rest.split_at_mut(units);
    let d_candidate = &mut rest[..units];
    // As one loop this touches too many slices for the compiler to vectorise.
    for (squashed, &cell) in d_output.iter_mut().zip(cell) {
        *squashed = tanh(cell);
    }
    for unit in 0..units {
        let (squashed, o) = (d_output[unit], output[unit]);
        let d_state = flush(from_above[unit] + from_next[unit]);
        cell_gradient[unit] = flush(cell_gradient[unit] + d_state * o * (1.0 - squashed * squashed));
        d_output[unit] = d_state * squashed * o * (1.0 - o);
    }
    for unit in 0..units {
        let (d_cell, i, g) = (cell_gradient[unit], input[unit], candidate[unit]);
        d_input[unit] = d_cell * g * i * (1.0 - i);
        d_candidate[unit] = d_cell * i * (1.0 - g * g);
    }
    for unit in 0..units {
        cell_gradient[unit] *= forget[unit];
        d_forget[unit] = cell_gradient[unit] * previous_cell[unit] * (1.0 - forget[unit]);
    }
}

/// Gradients fade along a long text, and some processors are very slow on subnormal numbers.
#[inline(always)]
fn flush(gradient: f32) -> f32 {
    if gradient.abs() < 1e-20 { 0.0 } else { gradient }
}
