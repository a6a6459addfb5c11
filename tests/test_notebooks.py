import re

import pandas as pd
import polars as pl
import pytest
from tiny import toy_rows

from bertcl import Analysis, DataError, Learned, Model, Opinion
from bertcl.pipelines import analyze_frame, predict_frame

TEXTS = ["the lens is great", None, "the lens is great. the zoom is awful.", " "]
CELLS = {"text": TEXTS, "aspect": ["lens", "lens", "zoom", "zoom"], "label": ["x"] * 4, "stars": [5, 1, 2, 3]}


@pytest.fixture(scope="module")
def model(model_dir):
    return Model.open(model_dir)


def test_a_pandas_frame_keeps_its_index_and_columns(model):
    frame = pd.DataFrame(CELLS, index=pd.Index([7, 7, 3, 1], name="id")).astype({"label": "category"})
    out, expected = predict_frame(model, frame, "cameras"), model.predict(frame.iloc[[0, 2]], "cameras")
    pd.testing.assert_frame_equal(out[frame.columns], frame)
    assert type(expected) is list and list(frame.columns) == list(CELLS)
    assert list(out.predicted_label.dropna()) == [each.label for each in expected]
    assert list(out.score_positive.dropna()) == pytest.approx([each.scores["positive"] for each in expected])
    assert list(out.error.fillna("")) == ["", "empty text", "", "empty text"]


def test_a_polars_frame_gets_the_same_answers(model):
    frame = pl.DataFrame(CELLS)
    out, same = predict_frame(model, frame, "cameras"), predict_frame(model, pd.DataFrame(CELLS), "cameras")
    assert out.select(frame.columns).equals(frame) and out.columns == list(same.columns)
    assert out["confidence"].drop_nulls().to_list() == list(same.confidence.dropna())
    assert out["predicted_label"].is_null().to_list() == [False, True, False, True]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_review_has_a_row_for_each_aspect_and_at_least_one(model, library):
    out = analyze_frame(model, library.DataFrame({"review": TEXTS, "stars": [5, 1, 2, 3]}), "cameras")
    found = model.analyze([TEXTS[0], TEXTS[2]], "cameras")
    counts = [len(found[0].aspects), 1, len(found[1].aspects), 1]
    assert counts[2] > 1
    assert list(out["stars"]) == [n for n, count in zip([5, 1, 2, 3], counts, strict=True) for _ in range(count)]
    assert str(out["start"].dtype) == "Int64" and next(iter(out["start"])) == found[0].aspects[0].start
    assert len(analyze_frame(model, library.Series(TEXTS), "cameras")) == len(out)


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("call", [predict_frame, analyze_frame])
def test_a_frame_with_no_usable_row_has_the_columns_all_the_same(model, library, call):
    frame = library.DataFrame({"text": [None], "aspect": ["lens"]})
    for part in frame, frame[:0]:
        out = call(model, part)
        assert len(out) == len(part) and {"label", "confidence", "error"} <= set(out.columns)
    with pytest.raises(DataError, match="pandas or polars"):
        call(model, TEXTS)


def test_results_show_as_html_in_which_text_stays_text(model):
    text = "<b>$5</b> is a <i>rip-off & more"
    opinion = Opinion("<i>rip-off", 15, 25, "negative", {"negative": 0.9})
    html = Analysis(text, "<u>", (), 1, opinions=(opinion,))._repr_html_()
    assert re.search(r">&lt;b&gt;\$5&lt;/b&gt; is a <mark [^>]+>&lt;i&gt;rip-off</mark> &amp; more</p>", html)
    assert "<u>" not in html and "<i>" not in html and "90%" in html
    assert "&lt;b&gt;" in model.predict([(text, "<b>")])[0]._repr_html_()
    score = model.evaluate(toy_rows(count=12), "cameras", against=1)
    assert all(words in score._repr_html_() for words in (f"{score.accuracy:.1%}", "recall", "against revision 1"))
    learned = Learned("cameras", 3, 12, score, {}, (), {}, 1.0, None, guard=score.comparison.domains)
    assert "mended" in learned._repr_html_()
