"""A classifier with scikit-learn's conventions, which does not need scikit-learn."""

import inspect
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from ._explanation import Explanation, Explanations, spans
from ._native import Model
from ._progress import Report
from ._values import Column, flags, lines, rows, texts_of

Path = str | os.PathLike[str]


class NotFittedError(ValueError, AttributeError):
    """The classifier has been neither fitted nor loaded."""


class Classifier:
    """Learns from texts, their labels, and the passages that explain them.

    The parameters are the options of `r2a fit`, and `options` holds any others, such as `{"steps": 400}`.
    """

    _estimator_type = "classifier"
    _model: Model
    classes_: NDArray[Any]

    def __init__(
        self,
        method: str = "auto",
        *,
        pretrained: Path | Sequence[Path] | None = None,
        model: Path | None = None,
        device: str = "auto",
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
        verbose: bool = True,
    ) -> None:
        self.method = method
        self.pretrained = pretrained
        self.model = model
        self.device = device
        self.seed = seed
        self.options = options
        self.verbose = verbose

    def fit(
        self,
        texts: Column,
        labels: Column,
        rationales: Column | None = None,
        *,
        annotators: Column | None = None,
        unlabelled: Column = (),
        dev: tuple[Column, Column] | None = None,
    ) -> "Classifier":
        """A text's rationales are `(start, end)` spans or quotations from it, or None if it has none.

        A list of labels for each text makes it an any-of question. `dev` is texts and their labels.
        """
        train = rows(texts, labels=labels, rationales=rationales, annotators=annotators)
        held_out = None if dev is None else rows(dev[0], labels=dev[1])
        with Report(self.verbose) as report:
            return self._take(Model.fit(report, train, held_out, texts_of(unlabelled), self._flags()))

    def predict(self, texts: Column) -> NDArray[Any]:
        """Each text's label, or None for an empty text. For an any-of question, each is a list."""
        with Report(self.verbose) as report:
            labels = [
                self._label(line) for line in lines(self._fitted().predict(report, texts_of(texts), False))
            ]
        if self._is_any_of or None in labels:
            return np.fromiter(labels, dtype=object, count=len(labels))
        return np.array(labels, dtype=self.classes_.dtype)

    def predict_proba(self, texts: Column) -> NDArray[np.float64]:
        """A row for each text, and a column for each of `classes_`. An empty text's are NaN."""
        with Report(self.verbose) as report:
            found = lines(self._fitted().predict(report, texts_of(texts), False))
        table = [[line["probabilities"].get(name, np.nan) for name in self._labels] for line in found]
        chances: NDArray[np.float64] = np.array(table, dtype=np.float64).reshape(-1, len(self._labels))
        # In 64 bits they must still sum to 1, or scikit-learn's metrics object.
        return chances if self._is_any_of else chances / chances.sum(axis=1, keepdims=True)

    @overload
    def explain(self, texts: str) -> Explanation: ...
    @overload
    def explain(self, texts: Column) -> Explanations: ...
    def explain(self, texts: Column) -> Explanation | Explanations:
        """The answer to one text or to several, with its evidence and each word's attention."""
        given = [texts] if isinstance(texts, str) else texts_of(texts)
        with Report(self.verbose) as report:
            found = lines(self._fitted().predict(report, given, True))
        explained = Explanations(
            Explanation(
                text,
                spans(line["tokens"]),
                line["attention"],
                spans(line["evidence"]),
                self._label(line),
                {self._labels[name]: chance for name, chance in line["probabilities"].items()},
            )
            for text, line in zip(given, found, strict=True)
        )
        return explained[0] if isinstance(texts, str) else explained

    def evaluate(self, texts: Column, labels: Column) -> dict[str, Any]:
        """What `r2a evaluate` prints: the accuracy and each class's figures, with their intervals."""
        given = rows(texts, json.loads(self._fitted().describe())["question"], labels=labels)
        with Report(self.verbose) as report:
            return dict(json.loads(self._model.evaluate(report, given)))

    def score(self, texts: Column, labels: Column) -> float:
        """The accuracy. A repeated text counts once."""
        return float(self.evaluate(texts, labels)["accuracy"])

    def distil(self, texts: Column, *, steps: int | None = None) -> "Classifier":
        """A far quicker classifier, which has learnt this one's answers to at least 100 texts."""
        own = flags({"device": self.device, "seed": self.seed, "model": self.model, "steps": steps})
        with Report(self.verbose) as report:
            return type(self)(**self.get_params())._take(self._fitted().distil(report, texts_of(texts), own))

    def save(self, path: Path) -> None:
        """Writes the file that `r2a predict` and `r2a serve --classifier` take."""
        self._fitted().save(path)

    @classmethod
    def load(
        cls, path: Path, *, question: str | None = None, device: str = "auto", verbose: bool = True
    ) -> "Classifier":
        """Opens a file from `save`, `r2a fit` or the console. Of several questions, name one."""
        with Report(verbose) as report:
            model = Model.load(report, path, question, flags({"device": device}))
        return cls(json.loads(model.describe())["method"], device=device, verbose=verbose)._take(model)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> "Classifier":
        if unknown := params.keys() - self.get_params():
            raise ValueError(f"there is no parameter {min(unknown)!r}; they are {list(self.get_params())}")
        vars(self).update(params)
        return self

    def _flags(self) -> list[str]:
        own = {name: getattr(self, name) for name in ("method", "pretrained", "model", "device", "seed")}
        return flags({**own, **(self.options or {})})

    def _take(self, model: Model) -> "Classifier":
        about = json.loads(model.describe())
        kinds = {str if isinstance(label, str) else float for label in about["labels"]}
        pairs = list(zip(about["names"], about["labels"], strict=True))
        # In the order of `numpy.unique`, which scikit-learn's metrics assume.
        self._labels: dict[str, Any] = dict(
            sorted(pairs, key=lambda pair: pair[1] if len(kinds) == 1 else pair[0])
        )
        self.classes_ = np.array(list(self._labels.values()), dtype=None if len(kinds) == 1 else object)
        self._model, self._is_any_of = model, bool(about["any_of"])
        return self

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this classifier is not fitted; call fit, or Classifier.load")
        return self._model

    def _label(self, line: dict[str, Any]) -> Any:
        if "labels" in line:
            return [self._labels[name] for name in line["labels"]]
        return self._labels.get(line["label"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_model": self._model.to_bytes() if self.__sklearn_is_fitted__() else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if file := vars(self).pop("_model"):
            with Report(self.verbose) as report:
                self._model = Model.from_bytes(report, file, flags({"device": self.device}))

    def __repr__(self) -> str:
        defaults = Classifier().get_params()
        changed = (f"{name}={own!r}" for name, own in self.get_params().items() if own != defaults.get(name))
        return f"{type(self).__name__}({', '.join(changed)})"
