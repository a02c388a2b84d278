"""Lists, arrays and columns as r2a's rows, and keywords as its flags."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

Column = Iterable[Any]


def plain(value: Any) -> Any:
    """Without NumPy's, pandas' or Polars' types. Every kind of missing value is None."""
    if isinstance(value, str) or value is None:
        return value
    for name in ("to_list", "tolist"):
        if hasattr(value, name):
            return plain(getattr(value, name)())
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, set | frozenset):
        return sorted((plain(part) for part in value), key=str)
    is_missing = type(value).__name__ in ("NAType", "NaTType") or isinstance(value, float) and value != value
    return None if is_missing else value


def column(name: str, values: Column, count: int | None = None) -> list[Any]:
    is_column = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | set)
    if not is_column or hasattr(values, "columns"):
        raise TypeError(f"{name} must be a list or one column, and is a {type(values).__name__}")
    # A matrix of 0s and 1s would be read as lists of the labels 0 and 1.
    if name != "rationales" and getattr(values, "ndim", 1) != 1:
        raise TypeError(
            f"{name} must be a list or one column, and has the shape {getattr(values, 'shape', None)}"
        )
    found = [plain(value) for value in values]
    if count is not None and len(found) != count:
        raise ValueError(f"there are {count} texts, and {len(found)} {name}")
    return found


def texts_of(values: Column) -> list[str]:
    """A missing text is an empty one."""
    texts = column("texts", values)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str | None):
            raise TypeError(f"a text must be a string, and entry {number} is {text!r:.40}")
    return [text or "" for text in texts]


def wrap_lone_span(value: Any) -> Any:
    """Makes `[start, end]` into `[[start, end]]`, and refuses any other list of numbers."""
    if not (isinstance(value, list) and value and isinstance(value[0], int | float)):
        return value
    if len(value) != 2:
        raise TypeError(f"rationales must be (start, end) spans or quotations, and one is {value!r:.40}")
    return [value]


def rows(texts: Column, question: str = "label", **columns: Column | None) -> str:
    """As JSON. Each keyword is the plural of a row's key, but for `rationales`."""
    found: list[dict[str, Any]] = [{"text": text} for text in texts_of(texts)]
    for name, values in columns.items():
        if values is not None:
            key = name if name == "rationales" else name.removesuffix("s")
            for row, value in zip(found, column(name, values, len(found)), strict=True):
                row[key] = value
    for row in found:
        if "rationales" in row:
            # A row with no text or no label is left out, so its rationales must not raise an error.
            lacks_label = "label" in row and row["label"] is None
            is_left_out = lacks_label or not row["text"].strip()
            row["rationales"] = None if is_left_out else wrap_lone_span(row["rationales"])
        # So that an empty list says that none applies.
        if isinstance(row.get("label"), list):
            row.update(question=question, question_kind="many")
    return json.dumps(found, default=str)


def lines(text: str) -> list[Any]:
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    return [json.loads(line) for line in text.split("\n") if line]


def flags(options: Mapping[str, Any]) -> list[str]:
    """A list gives its flag several times."""
    found = []
    for name, given in options.items():
        flag = "--" + name.removesuffix("_").replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                found.append(flag)
            elif value is not None and value is not False:
                found.append(f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}")
    return found
