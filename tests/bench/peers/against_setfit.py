"""Train SetFit on the rows that `r2a compare` drew, and print its test accuracy beside auto's."""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets import Dataset
from harness import read_rows
from lean_training import make_lean
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import set_seed

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# SetFit takes a quarter of an hour to learn from reviews.
SHORT_WORDS = 64
DRAWN_ROWS = 50
DRAWS = 3

Row = dict[str, Any]


def setfit(name: str, train: list[Row], test: list[Row], seed: int, lean: bool) -> float:
    """Its accuracy in per cent."""
    labels = sorted({row["label"] for row in train})
    columns = {"text": [row["text"] for row in train], "label": [labels.index(row["label"]) for row in train]}
    set_seed(seed)
    model = SetFitModel.from_pretrained(name)
    if lean:
        make_lean(model.model_body[0].auto_model, seed)
    with tempfile.TemporaryDirectory() as folder:
        # Unlimited, it would pair every two rows, and take hours on a CPU.
        arguments = TrainingArguments(
            output_dir=folder,
            batch_size=16,
            max_steps=100,
            seed=seed,
            save_strategy="no",
            show_progress_bar=False,
            report_to="none",
        )
        with contextlib.redirect_stdout(sys.stderr):
            Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(columns)).train()
    found = model.predict([row["text"] for row in test])
    right = [labels[int(place)] == row["label"] for place, row in zip(found, test, strict=True)]
    return 100 * right.count(True) / len(right)


def chosen_trials(results: Path) -> Iterator[tuple[str, list[Row]]]:
    """For each task, auto's first draws of 50 rows, and its first fit to them all."""
    for experiment in json.loads(results.read_text())["experiments"]:
        for result in experiment["results"]:
            trials = result["trials"]
            if result["method"] in ("highlights", "auto") and trials:
                if trials[0]["drawn"] is None:
                    yield result["task"], trials[:1]
                elif trials[0]["rows"] == DRAWN_ROWS:
                    yield result["task"], trials[:DRAWS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the results.json of the experiments")
    parser.add_argument("--data", type=Path, default=Path(), help="the folder that has the tasks")
    parser.add_argument("--lean", action="store_true", help="the same training, sooner")
    options = parser.parse_args()
    print("| Task | Rows | Draws | SetFit | auto |\n|---|---|---|---|---|")
    for task, trials in chosen_trials(options.results):
        train, test = (
            read_rows(next((options.data / task).glob(f"{part}.jsonl*"))) for part in ("train", "test")
        )
        if statistics.mean(len(row["text"].split()) for row in train) > SHORT_WORDS:
            continue
        theirs = []
        for trial in trials:
            rows = [train[place] for place in trial["drawn"] or range(len(train))]
            name = MULTILINGUAL if "multilingual" in json.dumps(trial["auto"]["candidates"]) else ENGLISH
            theirs.append(setfit(name, rows, test[: len(trial["right"])], trial["seed"], options.lean))
        ours = statistics.mean(trial["accuracy"] for trial in trials)
        print(
            f"| {task} | {trials[0]['rows']} | {len(trials)} | {statistics.mean(theirs):.1f} | {ours:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
