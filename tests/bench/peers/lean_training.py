"""A BERT model's training pass with less waste on a CPU: for a peer's accuracy, not its speed."""

import numpy as np
import torch
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

TEXTS_AT_ONCE = 4


def make_lean(model: PreTrainedModel, seed: int, precision: str) -> None:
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
        for rows in lengths.argsort().split(TEXTS_AT_ONCE):
            end = int(lengths[rows].max())
            with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
                states[rows, :end] = padded(input_ids[rows, :end], attention_mask[rows, :end])[0].float()
        return BaseModelOutput(states)

    # The other kinds of attention draw their own dropout.
    model.set_attn_implementation("eager")
    torch.nn.functional.dropout = dropout
    model.forward = forward
