"""A BERT model's training pass with less waste on a CPU: for a peer's accuracy, not its speed."""

import ctypes
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

TEXTS_AT_ONCE = 4
# glibc's `mallopt` parameters.
TRIM_THRESHOLD, MMAP_MAX = -1, -4


def product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())


class Product(torch.autograd.Function):
    """By NumPy, which on an AMD processor is several times as fast as PyTorch's MKL."""

    @staticmethod
    def forward(context: Any, rows: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(rows, weight)
        return product(rows, weight.T)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        rows, weight = context.saved_tensors
        return product(gradient, weight), product(gradient.T, rows)


def linear(input: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    return Product.apply(input.flatten(0, -2), weight).unflatten(0, input.shape[:-1]) + bias


def make_lean(model: PreTrainedModel, seed: int) -> None:
    """It skips the padding, and draws dropout with NumPy: PyTorch's generator takes a quarter of a step."""
    random, padded = np.random.default_rng(seed), model.forward

    def dropout(
        input: torch.Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
    ) -> torch.Tensor:
        if not training:
            return input
        kept = random.integers(1 << 16, size=input.shape, dtype=np.uint16) >= p * (1 << 16)
        return input * torch.from_numpy(kept).to(input.dtype) / (1 - p)

    def forward(input_ids: torch.Tensor, attention_mask: torch.Tensor, **_: object) -> BaseModelOutput:
        lengths, states = attention_mask.sum(1), torch.zeros(*input_ids.shape, model.config.hidden_size)
        words = model.get_input_embeddings()(input_ids)
        for rows in lengths.argsort().split(TEXTS_AT_ONCE):
            end = int(lengths[rows].max())
            states[rows, :end] = padded(
                inputs_embeds=words[rows, :end], attention_mask=attention_mask[rows, :end]
            )[0]
        return BaseModelOutput(states)

    # The other kinds of attention draw their own dropout.
    model.set_attn_implementation("eager")
    torch.nn.functional.dropout, torch.nn.functional.linear = dropout, linear
    # The word table's gradient is up to 400 MB, which would be mapped anew at each step.
    for parameter, value in ((MMAP_MAX, 0), (TRIM_THRESHOLD, -1)):
        ctypes.CDLL(None).mallopt(parameter, value)
    model.forward = forward
