"""Train SetFit and `r2a fit` in turn on each task, and print SetFit's test accuracy and both training times."""

import argparse
import itertools
import statistics
import tempfile
import time
from pathlib import Path

from datasets import Dataset
from harness import read_rows, run, spread
from lean_training import make_lean
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import set_seed

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def split(task: Path, name: str) -> Path:
    return next(task.glob(f"{name}.jsonl*"))


def setfit(task: Path, seed: int, folder: Path, lean: str | None = None) -> tuple[float, float]:
    """Its accuracy in per cent, and its seconds of training."""
    train, test = (read_rows(split(task, name)) for name in ("train", "test"))
    labels = sorted({row["label"] for row in train})
    columns = {"text": [row["text"] for row in train], "label": [labels.index(row["label"]) for row in train]}
    set_seed(seed)
    model = SetFitModel.from_pretrained(MODEL)
    if lean:
        make_lean(model.model_body[0].auto_model, seed, lean)
    # Unlimited, it would pair every two rows, and take hours on a CPU.
    arguments = TrainingArguments(
        output_dir=str(folder),
        batch_size=16,
        max_steps=100,
        seed=seed,
        save_strategy="no",
        show_progress_bar=False,
        report_to="none",
    )
    start = time.perf_counter()
    Trainer(model=model, args=arguments, train_dataset=Dataset.from_dict(columns)).train()
    seconds = time.perf_counter() - start
    found = model.predict([row["text"] for row in test])
    right = [labels[int(place)] == row["label"] for place, row in zip(found, test, strict=True)]
    return 100 * statistics.mean(right), seconds


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path, nargs="+", help="folders with train, dev and test rows")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--lean", choices=["float32", "bfloat16"], help="only SetFit's accuracy, sooner")
    options = parser.parse_args()
    if options.lean:
        for task, seed in itertools.product(options.tasks, options.seeds):
            print(f"{task.name}, seed {seed}: {setfit(task, seed, folder, options.lean)[0]:.2f}", flush=True)
        return
    print("| Task | SetFit's accuracy | SetFit's seconds | auto's seconds | Ratio |\n|---|---|---|---|---|")
    for task in options.tasks:
        rounds = []
        for seed in options.seeds:
            data = ("--train", split(task, "train"), "--dev", split(task, "dev"), "--seed", str(seed))
            ours = run(folder, "fit", *data, "--out", folder / "model", "--device", "cpu")
            rounds.append((*setfit(task, seed, folder), ours.seconds))
        cells = " | ".join(f"{statistics.mean(column):.1f}" for column in zip(*rounds, strict=True))
        print(
            f"| {task.name} | {cells} | {spread([ours / theirs for _, theirs, ours in rounds])} |", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
