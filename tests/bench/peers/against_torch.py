"""Time r2a and PyTorch on the same work, turn about, and print how many times as fast r2a is.

In each round PyTorch gets the best of its ways. Its import is not timed, and r2a's start is, for prediction.
"""

import json
import statistics
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from harness import read_rows, run, set_up, spread
from torch.nn import LSTM
from torch.nn.utils.rnn import pack_sequence, pad_sequence
from torch_predict import ModelFile, predict
from torch_r2a import WAYS, Trainer

WIDTH, UNITS, RUNS, UPDATES = 128, 100, 7, 12
EVEN, RAGGED = [150] * 32, list(range(30, 279, 8))


def best_pass(forward: Callable[[], torch.Tensor]) -> float:
    return min(timeit.repeat(lambda: forward().sum().backward(), repeat=RUNS, number=1))


def encoder_seconds() -> tuple[float, float]:
    layer, even = LSTM(WIDTH, UNITS, bidirectional=True), torch.randn(EVEN[0], len(EVEN), WIDTH)
    texts = [torch.randn(length, WIDTH) for length in RAGGED]
    packed = pack_sequence(texts, enforce_sorted=False)
    # The other way: a one-way layer for each direction, with the reversing left out of its time.
    halves = [(LSTM(WIDTH, UNITS), pad_sequence(side)) for side in (texts, [text.flip(0) for text in texts])]
    padded = best_pass(lambda: torch.cat([half(side)[0] for half, side in halves], 2))
    return best_pass(lambda: layer(even)[0]), min(padded, best_pass(lambda: layer(packed)[0].data))


def predict_all(classifier: Path, texts: Path, way: str, size: int) -> list[str]:
    lines = predict(ModelFile(classifier), [row["text"] for row in read_rows(texts)], way, size)
    return [line for _, line in sorted(lines)]


def agreement(ours: Path, theirs: list[str]) -> str:
    pairs = zip(read_rows(ours), map(json.loads, theirs), strict=True)
    same = [abs(max(a["probabilities"].values()) - max(b["probabilities"])) < 1e-3 for a, b in pairs]
    # r2a splits at Unicode's word boundaries first, so a rare text has other pieces.
    if statistics.mean(same) < 0.95:
        raise SystemExit("the two sides do not compute the same predictions")
    return f"{sum(same)} of {len(same)} predictions agree to 1e-3"


def main(folder: Path) -> None:
    setup, classifier, cpu = set_up(__doc__, folder), folder / "classifier", ("--device", "cpu")
    rows = setup.sources[0] / "dev.jsonl"
    run(
        folder,
        "fit",
        "--method",
        "trans",
        "--train",
        rows,
        "--dev",
        rows,
        "--steps",
        "20",
        "--out",
        classifier,
    )
    model = ModelFile(classifier)
    files = [*(source / "train.jsonl" for source in setup.sources), setup.unlabelled]
    *tasks, unlabelled = (model.tokenize([row["text"] for row in read_rows(path)]) for path in files)
    trainers = [Trainer(model.table, tasks, unlabelled, way) for way in WAYS]
    ways = [partial(predict_all, classifier, setup.texts, way, size) for way in WAYS for size in (32, 128)]
    predictor = min(ways, key=lambda way: timeit.timeit(way, number=1))

    rounds = []
    for _ in range(setup.rounds):
        run(folder, "bench", *cpu, "--source", *setup.sources, "--unlabelled", setup.unlabelled)
        (ours,) = read_rows(folder / "out.jsonl")
        even, ragged = encoder_seconds()
        update = min(
            statistics.mean(timeit.repeat(one.update, repeat=UPDATES + 2, number=1)[2:]) for one in trainers
        )
        predicted = run(folder, "predict", classifier, setup.texts, *cpu).seconds
        rounds.append(
            {
                "Encoder, even batch": (sum(EVEN) / ours["even"], even),
                "Encoder, ragged batch": (sum(RAGGED) / ours["ragged"], ragged),
                "One whole update": (ours["update"], update),
                "Prediction": (predicted, timeit.timeit(predictor, number=1)),
            }
        )

    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads; r2a on {ours['device']}")
    print(agreement(folder / "out.jsonl", predictor()))
    print("| Work | r2a, ms | PyTorch, ms | Times as fast |\n|---|---|---|---|")
    for work in rounds[0]:
        pairs = [one[work] for one in rounds]
        own, peer = (1000 * statistics.median(side) for side in zip(*pairs))
        print(f"| {work} | {own:,.0f} | {peer:,.0f} | {spread([peer / own for own, peer in pairs])} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
