"""Check that r2a spells and encodes sentences as the `transformers` library does, for each model named."""

import argparse
import tempfile
from pathlib import Path

import torch
from harness import read_rows, run, write_rows
from transformers import AutoModel, AutoTokenizer

TOLERANCE = 1e-3
MAX_PIECES = 126
MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-mpnet-base-v2",
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
]
SENTENCES = [
    "The room was spotless.",
    "The staff were dreadful.",
    "Don't book it: CAFÉ closed, wi-fi 0/10 👎",
    "Das Frühstück war großartig, 房间很干净。",
    "We walked to the station and back again, " * 20,
]


def difference(model: str, device: str, folder: Path) -> float:
    """The largest, over every value of the last layer."""
    rows = write_rows(folder / "rows.jsonl", ({"text": text} for text in SENTENCES))
    run(folder, "states", model, rows, "--device", device)
    tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModel.from_pretrained(model).eval()
    largest = 0.0
    for text, ours in zip(SENTENCES, read_rows(folder / "out.jsonl"), strict=True):
        ids = tokenizer(text, truncation=True, max_length=MAX_PIECES)["input_ids"]
        if ids != ours["ids"]:
            raise SystemExit(f"{model} spells {text!r} as {ids}, and r2a as {ours['ids']}")
        with torch.inference_mode():
            theirs = network(torch.tensor([ids])).last_hidden_state[0]
        largest = max(largest, float((theirs - torch.tensor(ours["states"])).abs().max()))
    return largest


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    for model in options.models:
        largest = difference(model, options.device, folder)
        print(f"{model}: {largest:.1e}", flush=True)
        if not largest < TOLERANCE:
            raise SystemExit(f"that is over {TOLERANCE}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
