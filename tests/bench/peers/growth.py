"""Print how the time and memory of train, fit and predict grow with ten times the texts, and texts ten times as long."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Run, read_rows, run, set_up, write_rows

TEXTS, PREDICTED = 200, 10_000


def grown(rows: list[dict[str, Any]], count: int, joined: int) -> Iterator[dict[str, Any]]:
    """Rows of `joined` texts each, with the first one's label and a highlight on its start."""
    endless = itertools.cycle(rows)
    for _ in range(count):
        parts = list(itertools.islice(endless, joined))
        text = " ".join(part["text"] for part in parts)
        yield {"text": text, "label": parts[0]["label"], "rationales": [[0, 1 + len(parts[0]["text"]) // 2]]}


def measure(folder: Path, rows: list[dict[str, Any]], times: int, joined: int) -> dict[str, Run]:
    train = write_rows(folder / "task" / "train.jsonl", grown(rows, TEXTS * times, joined))
    dev = write_rows(folder / "task" / "dev.jsonl", grown(rows[::-1], TEXTS * times // 2, joined))
    texts = write_rows(folder / "texts.jsonl", grown(rows, PREDICTED * times, joined))
    model, cpu = folder / "model", ("--device", "cpu")
    source = ("--source", train.parent, "--unlabelled", train, "--updates", "30")
    runs = {"train": run(folder, "train", *source, "--out", folder / "bundle", *cpu)}
    # A network's steps are fixed, for it would otherwise stop when it pleased.
    for method, steps in [("r2a", ["--steps", "60", "--lambda", "1"]), ("ra-svm", [])]:
        data = ("--train", train, "--dev", dev)
        runs[f"fit, {method}"] = run(folder, "fit", "--method", method, *data, *steps, "--out", model, *cpu)
        # Every size is predicted by the first classifier, so that only the texts grow.
        if not (first := folder / method).exists():
            model.rename(first)
        runs[f"predict, {method}"] = run(folder, "predict", first, texts, *cpu)
    return runs


def main(folder: Path) -> None:
    rows = read_rows(set_up(__doc__, folder).sources[0] / "train.jsonl")
    base, *larger = (measure(folder, rows, times, joined) for times, joined in [(1, 1), (10, 1), (1, 10)])
    print("| Command | At first | Ten times the texts | Ten times as long |\n|---|---|---|---|")
    for command, first in base.items():
        runs = (one[command] for one in larger)
        cells = " | ".join(f"{one.seconds / first.seconds:.1f} x, {one.megabytes:.0f} MB" for one in runs)
        print(f"| {command} | {first.seconds:.1f} s, {first.megabytes:.0f} MB | {cells} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
