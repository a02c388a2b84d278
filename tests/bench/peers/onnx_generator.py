"""Write a bundle's generator for onnxruntime-web, and its inputs for some texts. Usage: BUNDLE FOLDER TEXT..."""

import sys
from pathlib import Path

import numpy
import onnx
import torch
from onnx import helper, numpy_helper
from torch_predict import ModelFile

# ONNX orders the gates as input, output, forget, candidate.
ORDER = (0, 2, 1, 3)


def generator(bundle: ModelFile) -> onnx.ModelProto:
    def both(name: str) -> torch.Tensor:
        return torch.stack(
            [bundle.gates(f"model.generator.{name}", direction, ORDER) for direction in (0, 1)]
        )

    attention, bias = "model.generator.attention", both("lstm.input.bias")
    constants = {
        "W": torch.cat([both("lstm.input.weight"), both("rationale")], 2),
        "R": both("lstm.recurrent"),
        "B": torch.cat([bias, 0 * bias], 1),
        "flat": torch.tensor([-1, 50]),
        "weight": bundle.tensors[f"{attention}.hidden.weight"],
        "bias": bundle.tensors[f"{attention}.hidden.bias"],
        "query": bundle.tensors[f"{attention}.query"].flatten(),
    }
    nodes = [
        helper.make_node(
            "LSTM", ["inputs", "W", "R", "B"], ["states"], direction="bidirectional", hidden_size=25
        ),
        helper.make_node("Reshape", ["states", "flat"], ["rows"]),
        helper.make_node("Gemm", ["rows", "weight", "bias"], ["hidden"]),
        helper.make_node("Tanh", ["hidden"], ["squashed"]),
        helper.make_node("MatMul", ["squashed", "query"], ["scores"]),
        helper.make_node("Softmax", ["scores"], ["attention"]),
    ]
    graph = helper.make_graph(
        nodes,
        "generator",
        [helper.make_tensor_value_info("inputs", onnx.TensorProto.FLOAT, ["pieces", 1, 102])],
        [helper.make_tensor_value_info("attention", onnx.TensorProto.FLOAT, ["pieces"])],
        [numpy_helper.from_array(value.numpy(), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def main() -> None:
    bundle, folder = ModelFile(Path(sys.argv[1])), Path(sys.argv[2])
    onnx.save(generator(bundle), folder / "generator.onnx")
    for ids in bundle.tokenize(sys.argv[3:]):
        with torch.inference_mode():
            states = bundle.encoder("padded")(bundle.table[ids][:, None], torch.tensor([len(ids)]))
            invariant = bundle.linear("model.invariant_map", states).numpy()
        numpy.pad(invariant, [(0, 0), (0, 0), (0, 2)]).tofile(folder / f"inputs-{len(ids)}.bin")


if __name__ == "__main__":
    main()
