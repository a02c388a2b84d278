import json
from pathlib import Path

import pandas as pd
import pytest

import r2a


def test_attention_is_the_commands(reviews, command):
    found = r2a.attend(reviews.text, reviews.word, device="cpu")
    assert [own.attention for own in found] == [
        line["attention"] for line in command("attend reviews.jsonl --device cpu")
    ]


def test_shares_are_the_commands(reviews, command):
    reviews["day"] = pd.to_datetime(["2026-01-05", "2026-02-07"] * 75)
    sample = reviews.sample(60, random_state=0).sort_index(ascending=False)
    reviews[["text", "day"]].to_csv("all.csv", index=False)
    sample[["text", "label"]].to_json("sample.jsonl", orient="records", lines=True)
    found = r2a.shares(
        reviews.text, sample.label.reindex(reviews.index), by=reviews.day, classifier=r2a.Classifier("svm")
    )
    assert found == command("shares all.csv --sample sample.jsonl --by day --method svm")
    assert {line["group"] for line in found} == {"2026-01", "2026-02"}


def test_shares_keep_the_labels_types(reviews):
    for labels in (reviews.label == "bad", reviews.label.str.len(), reviews.label.str.len() * 1.0):
        found = r2a.shares(reviews.text, labels, classifier=r2a.Classifier("svm"))
        assert {line["label"] for line in found} == set(labels)


def test_a_distilled_classifier_is_the_commands(reviews, command):
    teacher = r2a.Classifier("svm", device="cpu").fit(reviews.text, reviews.label)
    teacher.save("teacher")
    r2a.distil(teacher, reviews.text, steps=5).save("ours")
    command("distil teacher --unlabelled reviews.jsonl --steps 5 --device cpu --out theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes() != Path("teacher").read_bytes()
    assert teacher.predict(["awful"]).tolist() == ["bad"]


def test_a_file_is_read_as_convert_reads_it(command):
    Path("survey.csv").write_text(
        "Spring survey\n\nComment;mood;why;age\nrude staff;bad;rude;31\nfine;good;;-99\n"
    )
    found = r2a.read(
        "survey.csv", text_column="comment", label_column="mood", rationales_column="why", missing=-99
    )
    assert found == command(
        "convert survey.csv --text-column comment --label-column mood --rationales-column why --missing -99"
    )
    assert found[0]["rationales"] == [[0, 4]] and "31" in json.dumps(found[0])
    with pytest.raises(ValueError, match="text_column"), pytest.warns(UserWarning, match="header_row"):
        r2a.read("survey.csv")
