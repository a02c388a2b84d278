"""What the benchmarks of the command line share: their arguments, their data, and running r2a."""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

R2A = os.environ.get("R2A", "r2a")
ASPECTS = ("food", "service", "ambiance", "noise")


@dataclass
class Setup:
    sources: list[Path]
    unlabelled: Path
    texts: Path
    task: Path
    earlier: str | None
    rounds: int


@dataclass
class Run:
    seconds: float
    megabytes: float


def set_up(about: str | None, folder: Path) -> Setup:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--url", help="a mirror of the restaurant corpus")
    parser.add_argument(
        "--source", type=Path, nargs="+", help="source tasks [default: the restaurant corpus]"
    )
    parser.add_argument("--unlabelled", type=Path, help="target text [default: the first source's dev rows]")
    parser.add_argument(
        "--texts", type=Path, help="labelled rows to predict [default: the first source's training rows]"
    )
    parser.add_argument("--task", type=Path, help="the task of those rows [default: the first source]")
    parser.add_argument("--earlier", metavar="R2A", help="an earlier build, to time its `auto` too")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    sources = options.source or [folder / f"restaurant-{aspect}" for aspect in ASPECTS]
    if not options.source:
        run(folder, "data", "restaurants", "--out", folder, *(["--url", options.url] if options.url else []))
    unlabelled, texts = (
        options.unlabelled or sources[0] / "dev.jsonl",
        options.texts or sources[0] / "train.jsonl",
    )
    return Setup(sources, unlabelled, texts, options.task or sources[0], options.earlier, options.rounds)


def run(folder: Path, *arguments: str | Path, program: str = R2A) -> Run:
    """Runs r2a, with its results going to `out.jsonl` in the folder."""
    start = time.perf_counter()
    with (folder / "out.jsonl").open("w") as out, (folder / "log").open("w") as log:
        child = subprocess.Popen([program, *arguments], stdout=out, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit((folder / "log").read_text())
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with (
        gzip.open(path, "rt", encoding="utf-8")
        if path.suffix == ".gz"
        else path.open(encoding="utf-8") as lines
    ):
        return [json.loads(line) for line in lines if line.strip()]


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
