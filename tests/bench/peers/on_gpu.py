"""Run `r2a doctor`, and time PyTorch on the same work on the same card. It needs no network, data or other package.

The work is that of `server/learn/src/doctor`. PyTorch gets the best of its ways, in 32-bit floats.
"""

import argparse
import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial

import torch
from harness import R2A
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch_r2a import BATCH, TARGET_PIECES, WAYS, BiLstm, Trainer

WIDTH, VOCABULARY, RUNS = 128, 10_000, 7
SENTENCES, SENTENCE_LENGTHS = 160, (12, 20, 28, 36)


def seconds(work: Callable[[], object]) -> float:
    def to_its_end() -> None:
        work()
        if torch.get_default_device().type != "cpu":
            torch.accelerator.synchronize()

    return min(timeit.repeat(to_its_end, repeat=1 + RUNS, number=1)[1:])


def lstm(way: str) -> float:
    lengths = [30 + 8 * text for text in range(BATCH)]
    layer, inputs = BiLstm(WIDTH, 100, way), pad_sequence([torch.randn(length, WIDTH) for length in lengths])
    return seconds(lambda: layer(inputs, torch.tensor(lengths)).sum().backward())


def update(way: str) -> float:
    task = [torch.randint(VOCABULARY, [10 + number % 40]) for number in range(5 * BATCH)]
    unlabelled = [torch.randint(VOCABULARY, [TARGET_PIECES]) for _ in range(2 * BATCH)]
    return seconds(Trainer(torch.randn(VOCABULARY, WIDTH), [task] * 4, unlabelled, way).update)


def encoder(width: int) -> float:
    """Sentences of one length are one batch, so there is no padding. The states are read back."""
    layers = [
        nn.TransformerEncoderLayer(width, 12, 4 * width, activation="gelu", batch_first=True)
        for _ in range(6)
    ]
    network = nn.Sequential(nn.Embedding(VOCABULARY, width), nn.LayerNorm(width), *layers).eval()
    count = SENTENCES // len(SENTENCE_LENGTHS)
    batches = [torch.randint(VOCABULARY, [count, length]) for length in SENTENCE_LENGTHS]
    with torch.inference_mode():
        return seconds(lambda: [network(batch).cpu() for batch in batches])


# By how the doctor's name for the work begins.
WORK: dict[str, Callable[[], float]] = {
    "The LSTM": lambda: min(map(lstm, WAYS)),
    "An update": lambda: min(map(update, WAYS)),
    "MiniLM": partial(encoder, 384),
    "DistilBERT": partial(encoder, 768),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", default="cuda", help="PyTorch's name for it; `cpu` tries this script without a GPU"
    )
    device = parser.parse_args().device
    way, choice = ("cpu", "cpu") if device == "cpu" else ("gpu", "auto")
    doctor = subprocess.run(
        [R2A, "doctor", "--json", "--device", choice], stdout=subprocess.PIPE, check=False
    )
    report = json.loads(doctor.stdout)
    print(json.dumps(report), end="\n\n")
    if report[way] is None:
        raise SystemExit("r2a found no hardware GPU; `r2a doctor` says why")
    torch.set_default_device(device)
    print(f"PyTorch {torch.__version__} on {device}; r2a on {report[way]}")
    print("| Work | r2a, ms | PyTorch, ms | Times as fast |\n|---|---|---|---|")
    for start, work in WORK.items():
        (check,) = (own for own in report["checks"] if own["way"] == way and own["work"].startswith(start))
        ours, theirs = check["seconds"], work()
        figures = check["fault"] or f"{1000 * ours:,.1f} | {1000 * theirs:,.1f} | {theirs / ours:.2f}"
        print(f"| {check['work']} | {figures} |", flush=True)
    sys.exit(doctor.returncode)


if __name__ == "__main__":
    main()
