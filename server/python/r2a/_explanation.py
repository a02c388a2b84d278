"""A text with its evidence and attention, which a notebook draws."""

from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from typing import Any

Span = tuple[int, int]

# A notebook draws so many of a list.
MAX_DRAWN = 50


@dataclass(frozen=True)
class Explanation:
    """Spans count code points, so `text[start:end]` is their passage."""

    text: str
    tokens: list[Span]
    """A span for each word."""
    attention: list[float]
    """A weight for each word. They sum to 1."""
    evidence: list[Span]
    label: Any = None
    """For an any-of question, a list."""
    probabilities: dict[Any, float] = field(default_factory=dict)

    @property
    def quotes(self) -> list[str]:
        """The evidence's passages."""
        return [self.text[start:end] for start, end in self.evidence]

    def __repr__(self) -> str:
        if self.probabilities:
            return f"Explanation({self.text!r}, label={self.label!r}, quotes={self.quotes})"
        weights = zip(self.tokens, self.attention, strict=True)
        words = [(self.text[start:end], round(weight, 2)) for (start, end), weight in weights]
        return f"Explanation({words})"

    def _repr_html_(self) -> str:
        tints, marks = [0.0] * len(self.text), [False] * len(self.text)
        most = max(self.attention, default=0) or 1
        for (start, end), weight in zip(self.tokens, self.attention, strict=True):
            tints[start:end] = [round(0.7 * weight / most, 2)] * (end - start)
        for start, end in self.evidence:
            marks[start:end] = [True] * (end - start)
        runs = []
        for (tint, is_marked), run in groupby(zip(tints, marks, self.text, strict=True), lambda own: own[:2]):
            style = f"background:rgba(247,160,40,{tint})" + ";border-bottom:2px solid #2457d6" * is_marked
            runs.append(f'<span style="{style}">{escape("".join(own[2] for own in run))}</span>')
        labels = self.label if isinstance(self.label, list) else [self.label] * (self.label is not None)
        verdict = ", ".join(
            f"<b><bdi>{escape(str(own))}</bdi></b> {self.probabilities[own]:.0%}" for own in labels
        )
        passage = f'<div dir="auto" style="white-space:pre-wrap">{"".join(runs)}</div>'
        # Or MathJax would typeset what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore" style="margin:0.6em 0">{verdict}{passage}</div>'


class Explanations(list[Explanation]):
    """A list that a notebook draws."""

    def _repr_html_(self) -> str:
        rest = f"<p>And {len(self) - MAX_DRAWN} more.</p>" if len(self) > MAX_DRAWN else ""
        return "".join(own._repr_html_() for own in self[:MAX_DRAWN]) + rest


def spans(pairs: list[list[int]]) -> list[Span]:
    return [(start, end) for start, end in pairs]
