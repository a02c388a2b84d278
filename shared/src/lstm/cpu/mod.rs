//! The recurrence on the CPU and in wasm. Each thread takes a run of neighbouring texts, and
//! steps through all of them together, so that the weights are read once a step.

mod affine;
#[cfg(feature = "train")]
mod backward;
mod drag;
mod forward;
mod product;
mod simd;

use std::cmp::Reverse;
use std::ops::Range;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorMetadata};
use burn::tensor::TensorData;
pub use drag::CpuScores;
use simd::{Activate, Kernel, dispatch};

use super::Lengths;
#[cfg(feature = "train")]
use super::op::Unrolled;
use super::op::{Kernels, Trace};

/// For fewer, a thread would spend longer packing the weights than using them.
const MIN_SHARED_ROWS: usize = 128;

impl Kernels for Flex {
    fn project(inputs: FlexTensor, weights: FlexTensor, bias: FlexTensor) -> FlexTensor {
        let ([rows, depth], [_, width]) = (inputs.shape().dims(), weights.shape().dims());
        let inputs = dense(inputs);
        let weights = dense(weights);
        let bias = dense(bias);
        let mut outputs = zeros(rows, width);
        let share = rows.div_ceil(threads()).max(MIN_SHARED_ROWS);
        let shares =
            inputs.storage().chunks(share * depth).zip(outputs.storage_mut().chunks_mut(share * width));
        run_all(shares.map(|(inputs, outputs)| affine::Job {
            inputs,
            weights: weights.storage(),
            bias: bias.storage(),
            outputs,
        }));
        outputs
    }

    /// Flex's own calls the C library for each value.
    fn activate(tensor: FlexTensor) -> FlexTensor {
        let mut tensor = dense(tensor);
        dispatch(Activate(tensor.storage_mut()));
        tensor
    }

    fn forward(gates: FlexTensor, weights: FlexTensor, lengths: &Lengths) -> Trace<FlexTensor> {
        let units = weights.shape()[1];
        let weights = dense(weights);
        let mut trace = Trace {
            activations: dense(gates),
            cells: per_unit(lengths, units),
            states: per_unit(lengths, units),
        };
        let mut rest = Trace {
            activations: trace.activations.storage_mut(),
            cells: trace.cells.storage_mut(),
            states: trace.states.storage_mut(),
        };
        run_all(Group::split(lengths).map(|group| forward::Job {
            units,
            weights: weights.storage(),
            gates: take(&mut rest.activations, group.rows.len() * 8 * units),
            cells: take(&mut rest.cells, group.rows.len() * 2 * units),
            states: take(&mut rest.states, group.rows.len() * 2 * units),
            group,
        }));
        trace
    }

    #[cfg(feature = "train")]
    fn backward(
        trace: Trace<FlexTensor>,
        state_gradients: FlexTensor,
        transposed: FlexTensor,
        lengths: &Lengths,
    ) -> Unrolled<FlexTensor> {
        let units = transposed.shape()[2];
        let transposed = dense(transposed);
        let state_gradients = dense(state_gradients);
        let mut gate_gradients = trace.activations;
        let mut previous_states = per_unit(lengths, units);
        let mut gates = gate_gradients.storage_mut();
        let mut previous = previous_states.storage_mut();
        run_all(Group::split(lengths).map(|group| {
            let values = group.rows.start * 2 * units..group.rows.end * 2 * units;
            backward::Job {
                units,
                transposed: transposed.storage(),
                gates: take(&mut gates, 4 * values.len()),
                previous_states: take(&mut previous, values.len()),
                cells: &trace.cells.storage()[values.clone()],
                states: &trace.states.storage()[values.clone()],
                state_gradients: &state_gradients.storage()[values],
                group,
            }
        }));
        Unrolled { gate_gradients, previous_states }
    }
}

/// One thread's share of a batch.
struct Group {
    rows: Range<usize>,
    /// Relative to `rows`, longest first: the texts still running at any step are a prefix.
    texts: Vec<Range<usize>>,
}

impl Group {
    /// Cuts a batch into about equal numbers of tokens, a group for each thread.
    fn split(lengths: &Lengths) -> impl Iterator<Item = Self> {
        let texts: Vec<_> = lengths.ranges().collect();
        let thread = |text: &Range<usize>| text.start.midpoint(text.end) * threads() / lengths.tokens();
        let groups = texts.chunk_by(|a, b| thread(a) == thread(b)).map(|texts| {
            let rows = texts[0].start..texts[texts.len() - 1].end;
            let mut texts: Vec<_> =
                texts.iter().map(|text| text.start - rows.start..text.end - rows.start).collect();
            texts.sort_by_key(|text| Reverse(text.len()));
            Self { rows, texts }
        });
        groups.collect::<Vec<_>>().into_iter()
    }

    fn steps(&self) -> Range<usize> {
        0..self.texts[0].len()
    }

    #[inline(always)]
    fn running(&self, step: usize) -> &[Range<usize>] {
        &self.texts[..self.texts.partition_point(|text| text.len() > step)]
    }
}

/// Which `units`-wide block of the states a text writes at a step. Times four, the same for gates.
#[inline(always)]
fn slot(text: &Range<usize>, direction: usize, step: usize) -> usize {
    2 * if direction == 0 { text.start + step } else { text.end - 1 - step } + direction
}

/// Takes the tensor, so that the result is its only handle and can be written without a copy.
fn dense(tensor: FlexTensor) -> FlexTensor {
    tensor.to_contiguous()
}

fn per_unit(lengths: &Lengths, units: usize) -> FlexTensor {
    zeros(lengths.tokens(), 2 * units)
}

/// `FlexTensor::zeros` would copy them once more, to align them.
fn zeros(rows: usize, columns: usize) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(vec![0.0f32; rows * columns], [rows, columns]))
}

fn take<'a>(rest: &mut &'a mut [f32], count: usize) -> &'a mut [f32] {
    rest.split_off_mut(..count).expect("the groups cover the batch exactly")
}

#[cfg(feature = "train")]
use rayon::current_num_threads as threads;

#[cfg(not(feature = "train"))]
fn threads() -> usize {
    1
}

fn run_all(jobs: impl Iterator<Item = impl Kernel + Send>) {
    let jobs: Vec<_> = jobs.collect();
    #[cfg(feature = "train")]
    use rayon::prelude::*;
    #[cfg(feature = "train")]
    let jobs = jobs.into_par_iter();
    #[cfg(not(feature = "train"))]
    let jobs = jobs.into_iter();
    jobs.for_each(dispatch);
}
