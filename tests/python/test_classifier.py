import os
import pickle
import signal
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

import r2a


def fitted(reviews):
    return r2a.Classifier("ra-svm").fit(reviews.text, reviews.label, rationales=reviews.rationales)


def test_its_files_and_answers_are_the_commands(reviews, command):
    classifier = fitted(reviews)
    classifier.save("ours")
    command("fit --method ra-svm --train reviews.jsonl --out theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    printed = command("predict ours reviews.jsonl")
    for own in (classifier, r2a.Classifier.load(Path("theirs")), pickle.loads(pickle.dumps(classifier))):
        assert own.predict(reviews.text).tolist() == [line["label"] for line in printed]
        chances = [[line["probabilities"][label] for label in own.classes_] for line in printed]
        assert np.allclose(own.predict_proba(reviews.text), chances)
    explained = classifier.explain(reviews.text)
    assert [list(map(list, own.evidence)) for own in explained] == [line["evidence"] for line in printed]
    assert all(word in " ".join(own.quotes) for own, [word] in zip(explained, reviews.word, strict=True))
    assert [r2a.evaluate(classifier, reviews.text, reviews.label)] == command("evaluate ours reviews.jsonl")


def test_quotations_and_every_kind_of_column_give_the_same_classifier(reviews):
    expected = pickle.dumps(fitted(reviews))
    frame = pl.DataFrame(reviews.to_dict("list"))
    for texts, labels, rationales in [
        (reviews.text, reviews.label.astype("category"), reviews.word),
        (frame["text"], frame["label"], frame["rationales"]),
        (frame["text"], frame["label"], frame["word"]),
        (reviews.text, reviews.label, [span for [span] in reviews.rationales]),
        (np.array(reviews.text.tolist()), iter(reviews.label), np.array(reviews.rationales.tolist())),
    ]:
        own = r2a.Classifier("ra-svm").fit(texts, labels, rationales)
        assert own.__getstate__()["_model"] == pickle.loads(expected).__getstate__()["_model"]


@pytest.mark.parametrize(
    "names", [(-1, 0, 1), (10, 9, 2), (True, False, False), ("b", "C", "a;b"), ("1", "10", "2")]
)
def test_labels_keep_their_types_and_numpys_order(reviews, names):
    labels = reviews.label.map(dict(zip(["bad", "good", "costly"], names, strict=True))).to_numpy()
    classifier = r2a.Classifier("svm").fit(reviews.text, labels)
    assert classifier.classes_.tolist() == np.unique(labels).tolist()
    assert list(map(repr, classifier.predict(reviews.text).tolist())) == list(map(repr, labels.tolist()))
    assert (classifier.classes_[classifier.predict_proba(reviews.text).argmax(1)] == labels).all()


def test_it_works_in_scikit_learn(reviews):
    classifier, given = r2a.Classifier("ra-svm"), {"rationales": reviews.rationales}
    for scoring, least in [(None, 0.95), ("f1_macro", 0.95), ("roc_auc_ovr", 0.95), ("neg_log_loss", -0.5)]:
        scores = cross_val_score(classifier, reviews.text, reviews.label, params=given, scoring=scoring, cv=3)
        assert scores.min() > least
    assert (
        cross_val_predict(classifier, reviews.text, reviews.label, params=given, n_jobs=2) == reviews.label
    ).all()
    search = GridSearchCV(classifier, {"method": ["svm", "ra-svm"]}, cv=2).fit(
        reviews.text, reviews.label, **given
    )
    assert search.predict(["so awful"]).tolist() == ["bad"]


def test_lists_of_labels_are_an_any_of_question(reviews):
    labels = [{"bad": ["x", "y"], "good": [], "costly": ["y"]}[label] for label in reviews.label]
    classifier = r2a.Classifier("svm").fit(reviews.text, labels)
    assert [sorted(own) for own in classifier.predict(reviews.text)] == labels
    assert classifier.score(reviews.text, labels) == 1


def test_a_missing_text_keeps_its_place_and_gets_no_label(reviews):
    classifier = fitted(reviews)
    assert classifier.predict([None, "awful", float("nan"), ""]).tolist() == [None, "bad", None, None]
    assert np.isnan(classifier.predict_proba(["", "awful"])).any(axis=1).tolist() == [True, False]
    assert classifier.predict([]).shape == (0,) and classifier.predict_proba([]).shape == (0, 3)
    first = reviews.index == 1000
    for texts, labels in [
        (reviews.text.mask(first), reviews.label),
        (reviews.text, reviews.label.mask(first)),
    ]:
        with pytest.warns(UserWarning, match="no label or no text"):
            r2a.Classifier("ra-svm").fit(texts, labels, reviews.word.mask(first, "zebra"))


def test_the_option_that_an_error_advises_can_be_given(reviews):
    given = reviews.text + " so so", reviews.label, reviews.word.mask(reviews.index == 1000, "so")
    with pytest.raises(ValueError, match="ignore_quotes"):
        r2a.Classifier("ra-svm").fit(*given)
    with pytest.warns(UserWarning):
        classifier = r2a.Classifier("ra-svm", options={"ignore_quotes": True}).fit(*given)
    assert classifier.predict(["awful"]).tolist() == ["bad"]
    with pytest.raises(ValueError, match="offsets"):
        r2a.attend(["😀 rude"], [(3, 7)])
    assert repr(r2a.attend(["😀 rude"], [(3, 7)], offsets="utf16")) == repr(r2a.attend(["😀 rude"], ["rude"]))


def test_many_labels_with_one_row_give_few_warnings(reviews):
    with pytest.warns(UserWarning) as caught:
        r2a.Classifier("svm").fit(reviews.text, [*"abcdefgh", *reviews.label[8:]])
    assert sum("mistyped" in str(own.message) for own in caught) == 5
    assert any(str(own.message).endswith("one row each: 3") for own in caught)


def test_an_explanation_keeps_text_as_text(reviews):
    classifier = r2a.Classifier("ra-svm").fit(reviews.text, "<i>" + reviews.label, reviews.rationales)
    drawn = classifier.explain(["😀 <script>alert(1)</script> awful & \u2028 $1", ""])._repr_html_()
    assert "<script" not in drawn and "<i>" not in drawn and "&lt;i&gt;bad" in drawn and "&amp;" in drawn
    assert classifier.explain("😀 awful").quotes[-1].endswith("awful")


def test_mistakes_raise_ordinary_exceptions_with_their_causes(reviews):
    svm, texts, labels = r2a.Classifier("svm"), reviews.text, reviews.label
    Path("notes").write_text("mine")
    for call, kind, cause in [
        (lambda: svm.predict(["a"]), r2a.NotFittedError, "not fitted"),
        (lambda: svm.fit(texts, labels[:5]), ValueError, "150 texts, and 5 labels"),
        (lambda: svm.fit(reviews, labels), TypeError, "one column"),
        (lambda: svm.fit([1, 2], ["a", "b"]), TypeError, "entry 1"),
        (lambda: svm.fit(texts, reviews[["label"]].to_numpy()), TypeError, r"shape \(150, 1\)"),
        (lambda: svm.fit(["a b", "c"], ["x", "y"], [[0, 1, 0], None]), TypeError, "spans or quotations"),
        (lambda: r2a.shares(texts, None), TypeError, "labels must be a list"),
        (lambda: fitted(reviews).save("absent/file"), FileNotFoundError, "absent"),
        (lambda: svm.fit(["a b", "c"], ["x", "y"], [[(0, 1)], [(0, 9)]]), ValueError, "entry 2"),
        (lambda: svm.fit(["a b", "c"], ["x", "y"], [["a"], ["zebra"]]), ValueError, "zebra"),
        (lambda: r2a.Classifier("magic").fit(texts, labels), ValueError, "ra-svm"),
        (lambda: r2a.Classifier(options={"stepz": 1}).fit(texts, labels), TypeError, "stepz"),
        (lambda: fitted(reviews).predict("one text"), TypeError, "a list"),
        (lambda: fitted(reviews).save("notes"), ValueError, "notes"),
        (lambda: r2a.Classifier.load("absent"), FileNotFoundError, "absent"),
        (lambda: r2a.Classifier.load("notes"), ValueError, "cannot use notes"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
    assert Path("notes").read_text() == "mine"


def test_ctrl_c_stops_a_fit_that_shows_progress_and_lets_other_threads_run(reviews, capsys):
    # A shell's background job starts with it ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    shown = []

    def interrupt():
        # Even if nothing is shown, the fit must not run for ever.
        for _ in range(2400):
            shown.append(capsys.readouterr().err)
            if "/1000000" in shown[-1]:
                break
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    endless = r2a.Classifier("r2a", device="cpu", options={"steps": 10**6, "check_every": 10**6})
    with pytest.raises(KeyboardInterrupt):
        endless.fit(
            reviews.text, reviews.label, reviews.rationales, dev=(["awful", "pricey"], ["bad", "costly"])
        )
    assert "/1000000" in shown[-1] and not hasattr(endless, "classes_")
    for _ in range(600):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.01:
            return
    pytest.fail("the work went on")
