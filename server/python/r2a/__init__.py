"""Text classifiers from a few labels and the highlights that explain them."""

import os

from ._classifier import Classifier, NotFittedError
from ._explanation import Explanation, Explanations
from ._functions import attend, distil, evaluate, read, shares
from ._native import __version__

__all__ = [
    "Classifier",
    "Explanation",
    "Explanations",
    "NotFittedError",
    "__version__",
    "attend",
    "distil",
    "evaluate",
    "read",
    "shares",
]

if "XDG_RUNTIME_DIR" not in os.environ:
    # With no desktop, Mesa's device-select layer prints errors while looking for one.
    os.environ.setdefault("NODEVICE_SELECT", "1")
