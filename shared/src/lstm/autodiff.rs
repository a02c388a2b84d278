//! Puts the fused recurrence on Burn's tape as a single node.

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, TensorMetadata};
use burn::tensor::Shape;

use super::Lengths;
use super::op::{Kernels, Recurrence, Trace};

impl<B: Kernels, C: CheckpointStrategy> Recurrence for Autodiff<B, C> {
    fn recur(gates: FloatTensor<Self>, weights: FloatTensor<Self>, lengths: Lengths) -> FloatTensor<Self> {
        let (gates, gates_node) = gates.into_parts();
        let (weights, weights_node) = weights.into_parts();
        let trace = B::forward(gates, weights.clone(), &lengths);
        let states = trace.states.clone();
        let node = <ThroughTime as Backward<B, 2>>::prepare::<C>(ThroughTime, [gates_node, weights_node]);
        match node.compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((trace, weights, lengths), states),
            OpsKind::UnTracked(node) => node.finish(states),
        }
    }
}

#[derive(Debug)]
struct ThroughTime;

impl<B: Kernels> Backward<B, 2> for ThroughTime {
    type State = (Trace<FloatTensor<B>>, FloatTensor<B>, Lengths);

    fn backward(self, ops: Ops<Self::State, 2>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (trace, weights, lengths) = ops.state;
        let [gates_node, weights_node] = ops.parents;
        let units = weights.shape()[1];
        let transposed = B::float_swap_dims(weights, 1, 2);
        let unrolled = B::backward(trace, grads.consume::<B>(&ops.node), transposed, &lengths);
        if let Some(node) = weights_node {
            let by_direction = |tensor, width| {
                B::float_swap_dims(B::float_reshape(tensor, Shape::new([lengths.tokens(), 2, width])), 0, 1)
            };
            let previous = B::float_swap_dims(by_direction(unrolled.previous_states, units), 1, 2);
            let gates = by_direction(unrolled.gate_gradients.clone(), 4 * units);
            grads.register::<B>(node.id, B::float_matmul(previous, gates));
        }
        if let Some(node) = gates_node {
            grads.register::<B>(node.id, unrolled.gate_gradients);
        }
    }
}
