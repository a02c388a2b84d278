"""Replays labelled pools through the real queue in both orders, beside scikit-learn's margin sampler on the same vectors."""

import argparse
import gzip
import json
import os
import random
import subprocess
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

Row = dict[str, Any]
Vectors = tuple[NDArray[np.float32], NDArray[np.int64]]

# At 267, a quarter of 800 have been chosen.
SIZES = [50, 100, 200, 267, 400, 800]
BATCH = 8
RARE_SHARE = 0.05
# Each task's pool and the file that it is scored on, and any label to thin.
TASKS = {
    "offensive-vi": ("offensive-vi/pool.jsonl", "offensive-vi/test.jsonl", "offensive"),
    "hotel-cleanliness": ("hotel-cleanliness/large.jsonl.gz", "hotel-cleanliness/test.jsonl", "negative"),
    "banking77, every tenth intent": ("banking77/pool.jsonl", "banking77/test.jsonl", None),
    "banking77": ("banking77/pool.jsonl", "banking77/test.jsonl", None),
}


def read(path: Path) -> list[Row]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def thinned(rows: list[Row], rare: str, seed: int) -> list[Row]:
    others = [row for row in rows if row["label"] != rare]
    count = round(len(others) * RARE_SHARE / (1 - RARE_SHARE))
    return others + random.Random(seed).sample([row for row in rows if row["label"] == rare], count)


def rows_of(task: str, data: Path, seed: int) -> tuple[list[Row], list[Row]]:
    pool_file, test_file, rare = TASKS[task]
    pool, test = read(data / pool_file), read(data / test_file)
    if rare:
        return thinned(pool, rare, seed), test
    if "tenth" in task:
        # Each seed starts at another intent.
        wanted = sorted({row["label"] for row in pool})[seed::10]
        pool, test = (
            [{**row, "label": "a" if row["label"] in wanted else "b"} for row in own] for own in (pool, test)
        )
    return pool, test


def margin_sampler(pool: Vectors, test: Vectors, seed: int) -> dict[int, float]:
    """Class-balanced logistic regression, scored as `r2a replay` scores. It chooses every text."""
    (texts, classes), (test_texts, test_classes) = pool, test
    counts = np.bincount(classes)
    weights = (counts / np.maximum(np.bincount(test_classes, minlength=len(counts)), 1))[test_classes]
    order = list(np.random.default_rng(seed).permutation(len(classes)))
    margins = np.zeros(len(classes))
    taken: list[int] = []
    scores = {}
    while len(taken) < SIZES[-1]:
        taken.append(order[int(margins[order].argmin())])
        order.remove(taken[-1])
        if len(taken) % BATCH and len(taken) not in SIZES:
            continue
        chances = np.zeros((len(test_classes), len(counts)))
        if len(set(classes[taken])) > 1:
            head = LogisticRegression(C=10, class_weight="balanced", tol=1e-3).fit(
                texts[taken], classes[taken]
            )
            likeliest = np.sort(head.predict_proba(texts))
            margins = likeliest[:, -1] - likeliest[:, -2]
            chances[:, head.classes_] = head.predict_proba(test_texts)
        if len(counts) > 2:
            scores[len(taken)] = float(np.average(chances.argmax(1) == test_classes, weights=weights))
        else:
            rare = counts.argmin()
            scores[len(taken)] = average_precision_score(
                test_classes == rare, chances[:, rare], sample_weight=weights
            )
    return scores


def replay(task: str, data: Path, seed: int, folder: Path) -> dict[str, dict[int, float]]:
    for name, rows in zip(("pool", "test"), rows_of(task, data, seed), strict=True):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [
        os.environ["R2A"],
        "replay",
        "pool.jsonl",
        "--test",
        "test.jsonl",
        "--runs",
        "1",
        "--print-vectors",
    ]
    command += ["--at", ",".join(map(str, SIZES)), "--batch", str(BATCH), "--vector-cache", "vectors"]
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    pool, test, *points = map(json.loads, printed.splitlines())
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for point in points:
        curves[point["order"]][point["annotations"]] = point[
            "accuracy" if task == "banking77" else "average_precision"
        ]
        if task != "banking77":
            curves[f"{point['order']}: rare cases"][point["annotations"]] = point["rarest"] / 100
    pool, test = ((np.array(own["vectors"], np.float32), np.array(own["classes"])) for own in (pool, test))
    return {**curves, "scikit-learn": margin_sampler(pool, test, seed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    # With many classes and few texts, it takes the labels for numbers to regress on.
    warnings.filterwarnings("ignore", "The number of unique classes")
    print("| Task | Order |", " | ".join(map(str, SIZES)), "|\n" + "|---" * (2 + len(SIZES)) + "|")
    for task in arguments.tasks:
        with tempfile.TemporaryDirectory() as folder:
            runs = [replay(task, arguments.data, seed, Path(folder)) for seed in range(arguments.seeds)]
        for order in sorted(runs[0]):
            cells = (f"{100 * mean(run[order][size] for run in runs):.1f}" for size in SIZES)
            print(f"| {task} | {order} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
