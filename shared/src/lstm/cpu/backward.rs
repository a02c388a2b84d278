use pulp::Simd;

use super::product::PackedMatrix;
use super::simd::{Elementwise, Kernel, load, store, tanh};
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

impl Kernel for Job<'_> {
    fn width(&self) -> usize {
        self.units
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let units = self.units;
        let rows = self.group.texts.len();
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
                    let mut retreat = BackwardStep {
                        gates: &mut self.gates[4 * at..][..4 * units],
                        previous_cell,
                        cell: &self.cells[at..][..units],
                        from_above: &self.state_gradients[at..][..units],
                        from_next: transposed.product_row(row),
                        cell_gradient: &mut cell_gradients[row * units..][..units],
                        gate_gradients: &mut gate_gradients[row * 4 * units..][..4 * units],
                    };
                    retreat.sweep(simd, units);
                }
                transposed.multiply(&gate_gradients[..running.len() * 4 * units]);
            }
        }
    }
}

/// One token's step back. Its state's gradient comes from the layer above and from the next step.
struct BackwardStep<'a> {
    /// From the activations to their gradients.
    gates: &'a mut [f32],
    previous_cell: &'a [f32],
    cell: &'a [f32],
    from_above: &'a [f32],
    from_next: &'a [f32],
    cell_gradient: &'a mut [f32],
    /// The same gradients again, beside those of the other texts at this step.
    gate_gradients: &'a mut [f32],
}

impl<S: Simd> Elementwise<S> for BackwardStep<'_> {
    type Values = ([S::f32s; 4], S::f32s);

    #[inline(always)]
    fn compute(&self, simd: S, unit: usize) -> Self::Values {
        let units = self.cell.len();
        let input = load::<S>(self.gates, unit);
        let forget = load::<S>(self.gates, units + unit);
        let output = load::<S>(self.gates, 2 * units + unit);
        let candidate = load::<S>(self.gates, 3 * units + unit);
        let squashed = tanh(simd, load::<S>(self.cell, unit));
        let d_state =
            flush(simd, simd.add_f32s(load::<S>(self.from_above, unit), load::<S>(self.from_next, unit)));
        let through_state = before_tanh(simd, simd.mul_f32s(d_state, output), squashed);
        let d_cell = flush(simd, simd.add_f32s(load::<S>(self.cell_gradient, unit), through_state));
        let gates = [
            before_sigmoid(simd, simd.mul_f32s(d_cell, candidate), input),
            before_sigmoid(simd, simd.mul_f32s(d_cell, load::<S>(self.previous_cell, unit)), forget),
            before_sigmoid(simd, simd.mul_f32s(d_state, squashed), output),
            before_tanh(simd, simd.mul_f32s(d_cell, input), candidate),
        ];
        (gates, simd.mul_f32s(d_cell, forget))
    }

    #[inline(always)]
    fn store(&mut self, unit: usize, (gates, cell): Self::Values) {
        for (gate, gradient) in gates.into_iter().enumerate() {
            store::<S>(self.gates, gate * self.cell.len() + unit, gradient);
            store::<S>(self.gate_gradients, gate * self.cell.len() + unit, gradient);
        }
        store::<S>(self.cell_gradient, unit, cell);
    }
}

#[inline(always)]
fn before_sigmoid<S: Simd>(simd: S, gradient: S::f32s, value: S::f32s) -> S::f32s {
    simd.mul_f32s(simd.mul_f32s(gradient, value), simd.sub_f32s(simd.splat_f32s(1.0), value))
}

#[inline(always)]
fn before_tanh<S: Simd>(simd: S, gradient: S::f32s, value: S::f32s) -> S::f32s {
    simd.mul_f32s(gradient, simd.sub_f32s(simd.splat_f32s(1.0), simd.mul_f32s(value, value)))
}

/// Gradients fade along a long text, and some processors are very slow on subnormal numbers.
#[inline(always)]
fn flush<S: Simd>(simd: S, gradient: S::f32s) -> S::f32s {
    let is_tiny = simd.less_than_f32s(simd.abs_f32s(gradient), simd.splat_f32s(1e-20));
    simd.select_f32s(is_tiny, simd.splat_f32s(0.0), gradient)
}
