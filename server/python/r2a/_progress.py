"""Progress on standard error, and warnings and errors in Python's terms."""

import re
import sys
import time
import warnings
from types import TracebackType

# Quicker work shows nothing.
QUIET_SECONDS = 2


def with_keywords(message: str) -> str:
    """Advice names a flag such as --text-column, which here is text_column. Quoted words are the user's."""
    flag = r'"(?:[^"\\]|\\.)*"|(?<![\w-])--([a-z]+(?:-[a-z]+)*)'
    return re.sub(flag, lambda found: found[1].replace("-", "_") if found[1] else found[0], message)


class Report:
    """The context of one call into the extension, which calls `begin`, `reached` and `note`."""

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.start = time.monotonic()
        self.stage = ""
        self.steps: int | None = None
        self.width = 0
        self.warnings: list[str] = []

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.show("")
        for warning in self.warnings:
            warnings.warn(with_keywords(warning), stacklevel=3)
        if type(error) in (ValueError, TypeError) and error and error.args:
            error.args = (with_keywords(str(error)),)

    def show(self, line: str) -> None:
        if self.verbose and (line or self.width) and time.monotonic() - self.start > QUIET_SECONDS:
            print(f"\r{line:{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
            self.width = len(line)

    def begin(self, stage: str, steps: int | None) -> None:
        self.stage, self.steps = stage, steps
        self.show(stage)

    def reached(self, step: int) -> None:
        self.show(f"{self.stage} {step}" + (f"/{self.steps}" if self.steps else ""))

    def note(self, message: str) -> None:
        if message.startswith("warning: "):
            self.warnings.append(message.removeprefix("warning: "))
        elif self.verbose:
            self.show("")
            print(message, file=sys.stderr)
