"""Progress on standard error, and warnings and errors in Python's terms."""

import os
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
    """The context of one call into the extension, which calls the methods from `begin` on."""

    # The process that has the extension's threads. Its fork has none, and would wait for them for ever.
    process: int | None = None

    def __init__(self, verbose: bool) -> None:
        self.verbose = verbose
        self.start = time.monotonic()
        self.stage = ""
        self.steps: int | None = None
        self.step = 0
        self.line = ""
        self.warnings: list[str] = []

    def __enter__(self) -> "Report":
        if Report.process not in (None, os.getpid()):
            raise RuntimeError('r2a cannot work in a fork of a process that has used it; start it by "spawn"')
        Report.process = os.getpid()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.show("")
        for warning in self.warnings:
            warnings.warn(with_keywords(warning), stacklevel=3)
        if type(error) in (ValueError, TypeError) and error and error.args:
            error.args = (with_keywords(str(error)),)

    def is_shown(self) -> bool:
        return self.verbose and time.monotonic() - self.start > QUIET_SECONDS

    def show(self, line: str) -> None:
        if self.is_shown() and line != self.line:
            print("\r" + line.ljust(len(self.line)), end="" if line else "\r", file=sys.stderr, flush=True)
            self.line = line

    def begin(self, stage: str, steps: int | None) -> None:
        self.stage, self.step, self.steps = stage, 0, steps

    def reached(self, step: int) -> None:
        self.step = step

    def note(self, message: str) -> None:
        if message.startswith("warning: "):
            self.warnings.append(message.removeprefix("warning: "))
        elif self.is_shown():
            self.show("")
            print(message, file=sys.stderr)

    def draw(self) -> None:
        self.show(f"{self.stage} {self.step}/{self.steps}" if self.steps else self.stage)
