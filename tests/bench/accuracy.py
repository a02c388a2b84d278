"""Fit each method with each seed on each task folder, and print mean accuracies.

A folder holds train, dev and test files in JSON Lines. Use --split dev to choose settings.
"""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def split_file(task: Path, split: str) -> Path:
    return next(task.glob(f"{split}.jsonl*"))


def labels(lines: bytes) -> list[str]:
    return [json.loads(line)["label"] for line in lines.splitlines()]


def r2a(options: argparse.Namespace, *arguments: object) -> bytes:
    command = [options.r2a, *map(str, arguments), "--device", options.device]
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode:
        raise SystemExit(result.stderr.decode())
    return result.stdout


def trial(options: argparse.Namespace, task: Path, method: str, seed: int) -> tuple[float, float]:
    """The accuracy in percent, and the seconds that fitting took."""
    scored = split_file(task, options.split)
    files = ["--train", split_file(task, "train"), "--dev", split_file(task, "dev")]
    model = ["--model", options.model] if options.model else []
    with tempfile.TemporaryDirectory() as folder:
        classifier = Path(folder, "classifier")
        start = time.perf_counter()
        r2a(options, "fit", "--method", method, "--seed", seed, "--out", classifier, *files, *model)
        seconds = time.perf_counter() - start
        predicted = labels(r2a(options, "predict", classifier, scored))
    rows = scored.read_bytes()
    expected = labels(gzip.decompress(rows) if scored.suffix == ".gz" else rows)
    return 100 * statistics.mean(a == b for a, b in zip(predicted, expected, strict=True)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--r2a", default="r2a")
    parser.add_argument("--model")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--methods", nargs="+", default=["trans", "ra-trans", "r2a"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    for method in options.methods:
        means = []
        for task in options.tasks:
            accuracies, seconds = zip(*(trial(options, task, method, seed) for seed in options.seeds))
            means.append(statistics.mean(accuracies))
            each = ", ".join(f"{accuracy:.1f}" for accuracy in accuracies)
            print(f"{method} {task.name}: {means[-1]:.2f} ({each}), fit {max(seconds):.0f} s", flush=True)
        print(f"{method} mean: {statistics.mean(means):.2f}", flush=True)


if __name__ == "__main__":
    main()
