"""These tests run on the installed wheel, in a folder outside the checkout."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

WORDS = {"bad": ["awful", "terrible"], "good": ["wonderful", "excellent"], "costly": ["expensive", "pricey"]}
FILLER = "we came on monday with two friends by train 😀 the table".split()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # No test reaches the hub, or reads what its user has downloaded.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path))


@pytest.fixture
def reviews():
    """The label depends on the highlighted word alone. The same rows are in reviews.jsonl."""
    chance = random.Random(0)
    rows = []
    for label in list(WORDS) * 50:
        before, word, after = (
            " ".join(chance.sample(FILLER, 4)),
            chance.choice(WORDS[label]),
            chance.choice(FILLER),
        )
        span = (len(before) + 1, len(before) + 1 + len(word))
        rows.append(
            {"text": f"{before} {word} {after}", "label": label, "rationales": [span], "word": [word]}
        )
    Path("reviews.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return pd.DataFrame(rows, index=range(1000, 700, -2))


@pytest.fixture
def program():
    return str(Path(sys.executable).with_name("r2a"))


@pytest.fixture
def command(program):
    def run(arguments):
        printed = subprocess.run([program, *arguments.split()], check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in printed.splitlines()]

    return run
