"""Widen people's highlights, and measure the share of attention that lands on the words that they had marked.

No task is scored with a bundle that has learnt from it: a source is left out of the tuning for its own row.
"""

import argparse
import random
import statistics
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import read_rows, run, write_rows

Row = dict[str, Any]
TASKS = ("toxicity-kind", "drug-effect", "offensive-vi", "hotel-topic", "yelp", "movies")
WIDENING = 30
ANNOTATIONS = 30
MAX_ROWS = 500


def rows_of(task: Path, split: str) -> list[Row]:
    return read_rows(next(task.glob(f"{split}.jsonl*")))


def widened(rows: list[Row], is_lopsided: bool) -> list[Row]:
    """By 30 characters on each side, or by 60 that chance divides, so that the middle is no clue."""
    chance = random.Random(0)

    def wide(row: Row, start: int, end: int) -> list[int]:
        before = chance.randint(0, 2 * WIDENING) if is_lopsided else WIDENING
        return [max(0, start - before), min(len(row["text"]), end + 2 * WIDENING - before)]

    return [
        {"text": row["text"], "rationales": [wide(row, *span) for span in row["rationales"]]} for row in rows
    ]


def overlapped(words: list[list[int]], spans: list[list[int]]) -> list[bool]:
    return [any(start < word[1] and word[0] < end for start, end in spans) for word in words]


def shares(folder: Path, bundle: Path, rows: list[Row], is_lopsided: bool = False) -> tuple[float, float]:
    """The bundle's mean share, and that of an even spread over the wide highlight's words."""
    wide = widened(rows, is_lopsided)
    run(folder, "attend", "--model", bundle, write_rows(folder / "wide.jsonl", wide))
    own, even = [], []
    for row, loose, line in zip(rows, wide, read_rows(folder / "out.jsonl"), strict=True):
        marked = overlapped(line["tokens"], row["rationales"])
        own.append(sum(weight for weight, mark in zip(line["attention"], marked) if mark))
        even.append(sum(marked) / max(1, sum(overlapped(line["tokens"], loose["rationales"]))))
    return statistics.mean(own), statistics.mean(even)


def ratios(folder: Path, bundle: Path, rows: list[Row]) -> list[float]:
    return [own / even for own, even in (shares(folder, bundle, rows, way) for way in (False, True))]


def tuned_without(task: str, sources: list[Path], folder: Path) -> Path:
    kept = [source for source in sources if source.parent.name != task]
    bundle = folder / (f"without-{task}" if kept != sources else "whole")
    if not bundle.exists():
        run(folder, "tune", *kept, "--vector-cache", folder / "vectors", "--out", bundle)
    return bundle


def project_bundle(task: Path, start: Path, others: Iterable[Row], folder: Path) -> tuple[Path, float]:
    """From 30 training rows, with the other texts unannotated. It also gives the seconds that it took."""
    train = rows_of(task, "train")
    random.Random(0).shuffle(train)
    annotated = write_rows(folder / "annotated.jsonl", train[:ANNOTATIONS])
    texts = write_rows(folder / "texts.jsonl", ({"text": row["text"]} for row in [*train, *others]))
    bundle = folder / "project"
    options = ("--train", annotated, "--unlabelled", texts, "--model", start, "--out", bundle)
    return bundle, run(folder, "learn-attention", *options).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of tasks")
    parser.add_argument("--sources", type=Path, nargs="+", required=True, help="those of `r2a tune`")
    parser.add_argument("--earlier", type=Path, help="another bundle, to score beside them")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="choose settings on dev")
    options = parser.parse_args()
    earlier = ["Earlier"] if options.earlier else []
    print(
        "Task", "Even share", *earlier, "Built-in", "lopsided", "Project's", "lopsided", "Seconds", sep=" | "
    )
    table = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for task in (options.data / task for task in TASKS):
            rows = [row for row in rows_of(task, options.split) if row.get("rationales")][:MAX_ROWS]
            general = tuned_without(task.name, options.sources, folder)
            others = rows_of(task, "dev") if options.split == "test" else []
            project, seconds = project_bundle(task, general, others, folder)
            figures = [shares(folder, general, rows)[1]]
            figures += ratios(folder, options.earlier, rows)[:1] if options.earlier else []
            figures += ratios(folder, general, rows) + ratios(folder, project, rows)
            table.append(figures)
            print(task.name, *(f"{figure:.2f}" for figure in figures), round(seconds), sep=" | ", flush=True)
    print("Mean", *(f"{statistics.mean(column):.2f}" for column in zip(*table)), sep=" | ")


if __name__ == "__main__":
    main()
