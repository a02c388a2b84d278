"""r2a's own model files, read and run by PyTorch."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from torch.nn import functional
from torch_r2a import Batch, BiLstm


class ModelFile:
    """A bundle or a classifier."""

    def __init__(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            self.tensors: dict[str, Tensor] = file.get_tensors()
            self.info = json.loads(file.metadata()["r2a"])["content"]
        pieces = self.tensors["lexicon.vocabulary"].numpy().tobytes().decode().split("\n")
        self.tokenizer = BertWordPieceTokenizer({piece: number for number, piece in enumerate(pieces)})
        self.table = self.tensors["lexicon.table"] * self.tensors["lexicon.scales"][:, None]

    def tokenize(self, texts: list[str]) -> list[Tensor]:
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        return [torch.tensor(encoding.ids) for encoding in encodings]

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.tensors[f"{name}.weight"].T, self.tensors[f"{name}.bias"])

    def gates(self, name: str, direction: int, order: Sequence[int]) -> Tensor:
        """One direction's weights as `[4 * units, inputs]`. r2a's order is input, forget, output, candidate."""
        weights = self.tensors[name]
        weights = weights[direction] if weights.dim() == 3 else weights.chunk(2, -1)[direction]
        return torch.cat([weights.chunk(4, -1)[gate] for gate in order], -1).t().contiguous()

    def encoder(self, way: str) -> BiLstm:
        layer = BiLstm(self.table.shape[1], 100, way)
        for direction in (0, 1):
            names = ("input.weight", "recurrent", "input.bias")
            values = [self.gates(f"model.encoder.{name}", direction, (0, 1, 3, 2)) for name in names]
            for weights, value in zip(layer.weights(direction), [*values, 0 * values[2]]):
                weights.data.copy_(value)
        return layer


def predict(model: ModelFile, texts: list[str], way: str, size: int) -> Iterator[tuple[int, str]]:
    """Each text's place, and its probabilities and attention as JSON. Texts of like length go together."""
    encoder, pieces, head = model.encoder(way), model.tokenize(texts), "model.head"
    order = sorted(range(len(pieces)), key=lambda place: len(pieces[place]))
    calibration = model.info["calibration"]
    for start in range(0, len(order), size):
        places = order[start : start + size]
        batch = Batch([pieces[place] for place in places])
        with torch.inference_mode():
            states = encoder(functional.embedding(batch.ids, model.table), batch.lengths)
            hidden = model.linear(f"{head}.attention.hidden", states).tanh()
            weights = batch.softmax(hidden @ model.tensors[f"{head}.attention.query"])
            pooled = torch.einsum("tb,tbw->bw", weights, states)
            logits = model.linear(f"{head}.output", model.linear(f"{head}.hidden", pooled).relu())
            chances = (calibration["scale"] * logits + torch.tensor(calibration["biases"])).softmax(1)
        for place, row, by_piece in zip(places, chances.tolist(), weights.T.tolist()):
            yield place, json.dumps({"probabilities": row, "attention": by_piece[: len(pieces[place])]})
