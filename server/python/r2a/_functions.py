"""The commands that need no fitted classifier, and those that take one, as functions."""

import json
from typing import Any

from . import _native
from ._classifier import Classifier, Path
from ._explanation import Explanation, Explanations, spans
from ._progress import Report
from ._values import Column, column, flags, lines, rows, texts_of

evaluate = Classifier.evaluate
distil = Classifier.distil


def read(path: Path, **options: Any) -> list[dict[str, Any]]:
    """A file's rows, as `r2a convert` prints them. The options are its own, such as `text_column="review"`."""
    with Report(verbose=False) as report:
        return lines(_native.read(report, path, flags(options)))


def attend(
    texts: Column,
    rationales: Column,
    *,
    model: Path | None = None,
    device: str = "auto",
    offsets: str | None = None,
    ignore_quotes: bool = False,
) -> Explanations:
    """Turns each text's highlights, which are spans or quotations, into attention."""
    given = texts_of(texts)
    with Report(verbose=True) as report:
        own = flags({"model": model, "device": device, "offsets": offsets, "ignore_quotes": ignore_quotes})
        found = lines(_native.attend(report, rows(given, rationales=rationales), own))
    pairs = zip(given, found, strict=True)
    return Explanations(
        Explanation(text, spans(line["tokens"]), line["attention"], []) for text, line in pairs
    )


def shares(
    texts: Column,
    labels: Column,
    rationales: Column | None = None,
    *,
    by: Column | None = None,
    each_date: bool = False,
    classifier: Classifier | None = None,
) -> list[dict[str, Any]]:
    """Each label's share of the texts, or of each group of `by`, with its 95% interval.

    A random sample of the texts have labels, and the others None. `classifier` gives the settings to fit with.
    """
    given = texts_of(texts)
    answers = column("labels", labels, len(given))
    marks = [None] * len(given) if rationales is None else column("rationales", rationales, len(given))
    sampled = [row for row in zip(given, answers, marks, strict=True) if row[1] is not None]
    if not sampled:
        raise ValueError("no text has a label; label a random sample of them")
    sample_texts, sample_labels, sample_marks = zip(*sampled, strict=True)
    sample = rows(sample_texts, labels=sample_labels, rationales=sample_marks)
    classifier = classifier or Classifier()
    own = classifier._flags() + flags({"by": None if by is None else "group", "each_date": each_date})
    with Report(classifier.verbose) as report:
        found = json.loads(_native.shares(report, rows(given, groups=by), sample, own))
    label_lists = (answer if isinstance(answer, list) else [answer] for answer in sample_labels)
    if any(isinstance(label, str) for own in label_lists for label in own):
        return list(found)
    # The extension gives every label as a string, so numbers and booleans are parsed back.
    return [{**line, "label": json.loads(line["label"])} for line in found]
