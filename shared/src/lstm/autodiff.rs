//! Puts each fused op on Burn's tape as a single node.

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

    fn affine(
        inputs: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        bias: FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        let [(inputs, inputs_node), (weights, weights_node), (bias, bias_node)] =
            [inputs, weights, bias].map(|tensor| tensor.into_parts());
        let outputs = B::project(inputs.clone(), weights.clone(), bias);
        let node = <ThroughAffine as Backward<B, 3>>::prepare::<C>(
            ThroughAffine,
            [inputs_node, weights_node, bias_node],
        );
        match node.compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((inputs, weights), outputs),
            OpsKind::UnTracked(node) => node.finish(outputs),
        }
    }

    fn fast_tanh(tensor: FloatTensor<Self>) -> FloatTensor<Self> {
        let (tensor, node) = tensor.into_parts();
        let squashed = B::activate(tensor);
        match <ThroughTanh as Backward<B, 1>>::prepare::<C>(ThroughTanh, [node]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish(squashed.clone(), squashed),
            OpsKind::UnTracked(node) => node.finish(squashed),
        }
    }
}

#[derive(Debug)]
struct ThroughAffine;

impl<B: Kernels> Backward<B, 3> for ThroughAffine {
    type State = (FloatTensor<B>, FloatTensor<B>);

    fn backward(self, ops: Ops<Self::State, 3>, grads: &mut Gradients, _: &mut Checkpointer) {
        let ((inputs, weights), gradient) = (ops.state, grads.consume::<B>(&ops.node));
        let [inputs_node, weights_node, bias_node] = ops.parents;
        if let Some(node) = inputs_node {
            grads.register::<B>(node.id, B::float_matmul(gradient.clone(), B::float_transpose(weights)));
        }
        if let Some(node) = weights_node {
            grads.register::<B>(node.id, B::float_matmul(B::float_transpose(inputs), gradient.clone()));
        }
        if let Some(node) = bias_node {
            grads.register::<B>(node.id, B::float_sum_dim(gradient, 0));
        }
    }
}

#[derive(Debug)]
struct ThroughTanh;

impl<B: Kernels> Backward<B, 1> for ThroughTanh {
    type State = FloatTensor<B>;

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let gradient = grads.consume::<B>(&ops.node);
        if let [Some(node)] = ops.parents {
            let lost = B::float_mul(B::float_mul(ops.state.clone(), ops.state), gradient.clone());
            grads.register::<B>(node.id, B::float_sub(gradient, lost));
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
