"""Time `r2a predict` with pretrained models beside ONNX Runtime, turn about, and then a distilled classifier.

r2a's times are of the whole command, with loading its models and writing the evidence. ONNX Runtime's are of
tokenizing and encoding alone, with the best of its batch sizes.
"""

import re
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import R2A, Setup, read_rows, run, set_up, spread, write_rows
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL, ONNX_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
FILES = {"floats": "onnx/model.onnx", "8 bits": "onnx/model_quantized.onnx"}
TRAINING_ROWS, TEXTS, BATCH_SIZES = 200, 500, (4, 16, 64)
CPU = ("--device", "cpu")
PEER = "ONNX Runtime's best"

# Texts a second.
Timer = Callable[[], float]


def encode(session: InferenceSession, tokenizer: Tokenizer, texts: list[str], size: int) -> float:
    """A sentence at a time, as r2a reads. Those of like length go together."""
    start = time.perf_counter()
    sentences = [sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text)]
    spelt = sorted((encoding.ids for encoding in tokenizer.encode_batch(sentences)), key=len, reverse=True)
    for first in range(0, len(spelt), size):
        batch = spelt[first : first + size]
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        for row, own in zip(ids, batch, strict=True):
            row[: len(own)] = own
        session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids})
    return len(texts) / (time.perf_counter() - start)


def peer(file: str, texts: list[str]) -> Timer:
    tokenizer = Tokenizer.from_file(hf_hub_download(ONNX_MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(126)
    session = InferenceSession(hf_hub_download(ONNX_MODEL, file))
    size = max(BATCH_SIZES, key=partial(encode, session, tokenizer, texts[:200]))
    return partial(encode, session, tokenizer, texts, size)


def predicting(folder: Path, classifier: str, texts: Path, program: str = R2A) -> Timer:
    count = len(read_rows(texts))
    return lambda: count / run(folder, "predict", folder / classifier, texts, *CPU, program=program).seconds


def timers(folder: Path, setup: Setup) -> tuple[dict[str, Timer], dict[str, Timer]]:
    """Those of MiniLM, and those of the default `auto`."""
    rows = read_rows(setup.texts)[:TEXTS]
    texts = write_rows(folder / "texts.jsonl", rows)
    train = write_rows(folder / "train.jsonl", read_rows(setup.task / "train.jsonl")[:TRAINING_ROWS])

    def fitted(name: str, *options: str, program: str = R2A) -> Timer:
        run(folder, "fit", "--train", train, "--out", folder / name, *options, *CPU, program=program)
        return predicting(folder, name, texts, program)

    small = {
        f"ONNX Runtime, {name}": peer(file, [row["text"] for row in rows]) for name, file in FILES.items()
    }
    small["r2a, floats"] = fitted("small-floats", "--pretrained", MODEL, "--precision", "float32")
    small["r2a"] = fitted("small", "--pretrained", MODEL)
    default = {"The earlier r2a": fitted("earlier", program=setup.earlier)} if setup.earlier else {}
    default["r2a, floats"] = fitted("floats", "--precision", "float32")
    default["r2a"] = fitted("auto")
    distil = ("distil", folder / "auto", "--unlabelled", setup.unlabelled, "--out", folder / "distilled")
    print(f"Distilling took {run(folder, *distil, *CPU).seconds:.0f} s: {read_rows(folder / 'out.jsonl')[0]}")
    # It needs more texts, or its start would be most of its time.
    default["r2a, distilled"] = predicting(folder, "distilled", setup.unlabelled)
    return small, default


def main(folder: Path) -> None:
    setup = set_up(__doc__, folder)
    small, default = timers(folder, setup)
    for classifier in ("auto", "distilled"):
        run(folder, "evaluate", folder / classifier, setup.texts, *CPU)
        print(f"Accuracy, {classifier}: {100 * read_rows(folder / 'out.jsonl')[0]['accuracy']:.1f}%")
    for title, own, base in (("MiniLM", small, PEER), ("The default auto", default, next(iter(default)))):
        rounds = [{name: timer() for name, timer in own.items()} for _ in range(setup.rounds)]
        for rates in rounds:
            rates[PEER] = max((rate for name, rate in rates.items() if "ONNX" in name), default=0)
        print(f"\n| {title} | Texts a second | Times as fast as: {base} |\n|---|---|---|")
        for name in own:
            rate = statistics.median(rates[name] for rates in rounds)
            print(f"| {name} | {rate:,.1f} | {spread([rates[name] / rates[base] for rates in rounds])} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
