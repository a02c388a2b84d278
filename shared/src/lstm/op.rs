//! The recurrence, and the plainer ops that its kernels also serve, as a Burn backend extension.

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, backend_extension};
use burn::nn::Linear;
use burn::tensor::Tensor;

use super::Lengths;

/// Runs both directions of every text from a zero state.
///
/// `gates` is the input side, `[tokens, 8 * units]`, and `weights` is `[2, units, 4 * units]`.
/// The result is `[tokens, 2 * units]`.
pub fn recur(gates: Tensor<2>, weights: Tensor<3>, lengths: &Lengths) -> Tensor<2> {
    let [_, units, _] = weights.dims();
    assert_eq!(weights.dims(), [2, units, 4 * units]);
    assert_eq!(gates.dims(), [lengths.tokens(), 8 * units]);
    Tensor::from_dispatch(Dispatch::recur(gates.into_dispatch(), weights.into_dispatch(), lengths.clone()))
}

/// What `layer.forward` gives, for a layer with a bias.
pub fn affine(layer: &Linear, inputs: Tensor<2>) -> Tensor<2> {
    assert_eq!(inputs.dims()[1], layer.weight.dims()[0]);
    let bias = layer.bias.as_ref().expect("every layer is made with a bias").val().unsqueeze::<2>();
    let [inputs, weights, bias] = [inputs, layer.weight.val(), bias].map(Tensor::into_dispatch);
    Tensor::from_dispatch(Dispatch::affine(inputs, weights, bias))
}

pub fn tanh(tensor: Tensor<2>) -> Tensor<2> {
    Tensor::from_dispatch(Dispatch::fast_tanh(tensor.into_dispatch()))
}

#[backend_extension(Flex: cfg(feature = "cpu"), Cube: cfg(feature = "gpu"), Autodiff: cfg(feature = "train"))]
pub trait Recurrence: Backend {
    fn recur(gates: FloatTensor<Self>, weights: FloatTensor<Self>, lengths: Lengths) -> FloatTensor<Self>;

    fn affine(
        inputs: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        bias: FloatTensor<Self>,
    ) -> FloatTensor<Self>;

    fn fast_tanh(tensor: FloatTensor<Self>) -> FloatTensor<Self>;
}

/// What a forward pass leaves for the backward pass.
#[derive(Clone, Debug)]
pub struct Trace<T> {
    /// The gates after their sigmoid or tanh, `[tokens, 8 * units]`.
    pub activations: T,
    pub cells: T,
    pub states: T,
}

#[cfg(feature = "train")]
pub struct Unrolled<T> {
    pub gate_gradients: T,
    /// The state that each token started from. With it the weights' gradient is one product.
    pub previous_states: T,
}

/// A device's kernels.
pub trait Kernels: Backend {
    /// `bias` is one row.
    fn project(
        inputs: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        bias: FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        Self::float_add(Self::float_matmul(inputs, weights), bias)
    }

    fn activate(tensor: FloatTensor<Self>) -> FloatTensor<Self> {
        Self::float_tanh(tensor)
    }

    fn forward(
        gates: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        lengths: &Lengths,
    ) -> Trace<FloatTensor<Self>>;

    /// `transposed` is the weights as `[2, 4 * units, units]`.
    #[cfg(feature = "train")]
    fn backward(
        trace: Trace<FloatTensor<Self>>,
        state_gradients: FloatTensor<Self>,
        transposed: FloatTensor<Self>,
        lengths: &Lengths,
    ) -> Unrolled<FloatTensor<Self>>;
}

impl<B: Kernels> Recurrence for B {
    fn recur(gates: FloatTensor<Self>, weights: FloatTensor<Self>, lengths: Lengths) -> FloatTensor<Self> {
        Self::forward(gates, weights, &lengths).states
    }

    fn fast_tanh(tensor: FloatTensor<Self>) -> FloatTensor<Self> {
        Self::activate(tensor)
    }

    fn affine(
        inputs: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        bias: FloatTensor<Self>,
    ) -> FloatTensor<Self> {
        Self::project(inputs, weights, bias)
    }
}
