"""The model in the package, on its real encoder."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from tiny import tiny_model

from bertcl import BertclError, Example, Model, ModelError, read, ready
from bertcl.core.presets import preset
from bertcl.core.review import UNREAD
from bertcl.encoders import trunk
from bertcl.encoders.backbone import load_backbone

pytestmark = pytest.mark.usefixtures("shared_encoder")

REVIEW = "The screen is beautiful, but the battery is terrible. Would not buy again."
SAID = [("screen", "positive"), ("battery", "negative"), (None, "negative")]


@pytest.fixture(scope="module")
def model():
    return Model.ready(device="cpu")


def said(analysis):
    return [(each.aspect, each.label) for each in analysis.opinions]


def test_it_finds_opinions_with_and_without_an_aspect(model):
    (analysis,) = model.analyze(REVIEW)
    assert said(analysis) == SAID
    assert "buy" in analysis.opinions[-1].opinion and not analysis.flags
    answers = model.predict([(REVIEW, each.aspect) for each in analysis.aspects])
    assert [each.scores for each in analysis.aspects] == [pytest.approx(each.scores, abs=1e-5) for each in answers]


def test_text_as_people_write_it(model):
    texts = ["The staff were rude😡", "The staff were lovely😍", "The staff weren&#39;t nice", "The staff weren’t nice"]
    rude, lovely, escaped, curly = model.predict([(text, "staff") for text in texts])
    assert (rude.label, lovely.label, curly.label) == ("negative", "positive", "negative")
    assert escaped.scores == pytest.approx(curly.scores, abs=1e-5)
    (analysis,) = model.analyze(text := "😍 Lovely bed😍<br />Terrible wifi😡")
    assert [text[each.start : each.end] for each in analysis.aspects] == ["bed", "wifi"]


def test_topics_by_name(model):
    (analysis,) = model.analyze("Way overpriced. It arrived very quickly.", aspects=["delivery", "price", "noise"])
    assert [each.label for each in analysis.aspects] == ["positive", "negative", "not mentioned"]
    assert [each.topic for each in analysis.opinions] == ["price", "delivery"]


@pytest.mark.parametrize(
    ("text", "language", "aspect"),
    [
        ("Das Zimmer war leider schmutzig.", "de", "Zimmer"),
        ("房间很脏。", "zh", "房间"),
        ("部屋が汚かったです。", "ja", "部屋"),
        ("อาหารเค็มมาก", "th", "อาหาร"),
    ],
)
def test_it_reads_other_languages_and_scripts_without_spaces(model, text, language, aspect):
    (review,) = model.analyze(text)
    assert (said(review), review.language, review.flags) == ([(aspect, "negative")], language, ())


def test_a_language_that_its_encoder_never_learned_is_flagged(model):
    (review,) = model.analyze("Chumba kilikuwa kichafu sana na wafanyakazi hawakusaidia kabisa wakati wote wa safari.")
    assert (review.language, review.flags) == ("sw", (UNREAD,))


def test_no_threshold_hides_harm_and_no_crash_passes_for_an_alert(command, monkeypatch):
    asked = "analyze", "--text", "The kettle gave me an electric shock.", "--alert"
    assert "safety" in command(*asked, "--min-confidence", "1", status=1).out
    monkeypatch.setattr(Model, "analyze", lambda *_, **__: 1 / 0)
    assert "ZeroDivisionError" in command(*asked, status=2).err


def test_like_problems_lie_together_in_any_language(model):
    texts = ["My parcel came two weeks late.", "El paquete llegó con dos semanas de retraso.", "The waiter was rude."]
    late, retraso, rude = (review.opinions[0].vector for review in model.analyze(texts))
    (name,) = model.embed(["Late delivery"])
    assert min(late @ retraso, late @ name, retraso @ name) > 0.2 + max(rude @ late, rude @ name)
    assert model.analyze(texts[0])[0].vector == pytest.approx(model.embed(texts[:1])[0], abs=1e-5)


def test_requests_and_harm_reach_a_table_and_their_corrections_are_learned(command, tmp_path):
    texts = ["The kettle gave me an electric shock.", "Please add a dark mode.", "The lid is very stiff."]
    (file := tmp_path / "reviews.csv").write_text("\n".join(["text", *texts]), "utf-8")
    command("analyze", file, "--out", tmp_path / "out.csv")
    rows = list(read(tmp_path / "out.csv"))
    assert [row.trait for row in rows] == ["safety", "request", "plain"]

    taught = ["health", "request", "safety"]
    new = Model.create(tmp_path / "model", device="cpu")
    rows_taught = [replace(row, trait=trait) for row, trait in zip(rows, taught, strict=True)]
    new.learn("kettles", rows_taught, epochs=1, extract_epochs=1)
    assert [review.opinions[0].trait for review in new.analyze(texts, "kettles")] == taught
    new.remove("kettles")
    assert [review.opinions[0].trait for review in new.analyze(texts)] == [row.trait for row in rows]


def test_it_is_small_and_cannot_be_changed(model):
    assert sum(path.stat().st_size for path in ready.FOLDER.parent.rglob("*")) < 25_000_000
    with pytest.raises(ModelError, match="cannot be changed"):
        model.pin("general")


def test_progress_can_stop_the_work_and_threads_keep_their_own(model):
    def stop(*_):
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyboardInterrupt):
        other = pool.submit(model.analyze, REVIEW)
        model.analyze(REVIEW, progress=stop)
    assert other.result()[0].opinions


def test_a_new_model_starts_from_it_and_plain_rows_unteach_no_opinion(model, tmp_path):
    new = Model.create(tmp_path, device="cpu")
    assert not new.domains and new.analyze(REVIEW)[0].opinions == model.analyze(REVIEW)[0].opinions
    rows = [
        Example(f"The {thing} is {word}. I love this shop.", thing, label)
        for thing in ("saddle", "chain", "bell", "pump")
        for word, label in (("sturdy", "positive"), ("rusty", "negative"))
    ]
    new.learn("bikes", rows, min_steps=4)
    reopened = Model.open(tmp_path, device="cpu")
    assert said(reopened.analyze(REVIEW)[0]) == said(model.analyze(REVIEW)[0])
    assert any("love" in each.opinion for each in reopened.analyze(rows[0].text)[0].opinions)


def test_a_setting_or_another_encoder_starts_from_nothing(tmp_path, encoder_dir):
    assert (preset("fast", start="nothing").layout, preset("fast").layout) == ("pair", "span")
    assert tiny_model(tmp_path / "tiny", encoder_dir).settings["start"] == "nothing"
    with pytest.raises(ModelError, match="not made for the encoder"):
        tiny_model(tmp_path / "other", encoder_dir, start="ready")
    with pytest.raises(BertclError, match="Only 'fast' and 'accurate'"):
        preset("base", start="ready")
    assert (preset("accurate", start="nothing").layout, preset("accurate").layout) == ("prompt", "span")


def test_the_preset_accurate_answers_with_the_teacher_and_starts_from_it(command, model_dir, tmp_path):
    answer = json.loads(command("analyze", "--preset", "accurate", "--text", REVIEW, "--json").out)
    assert [(each["aspect"], each["label"]) for each in answer["opinions"]][:2] == SAID[:2]
    new = Model.create(tmp_path, "accurate", device="cpu")
    assert new.settings["encoder"] == "FacebookAI/roberta-base"
    assert new.analyze(REVIEW)[0].to_json()["opinions"] == answer["opinions"]
    assert "no ready model" in command("analyze", "--preset", "base", "--text", REVIEW, status=2).err
    assert "one of the two" in command("analyze", model_dir, "--preset", "accurate", "--text", REVIEW, status=2).err


def test_a_folded_trunk_answers_as_one_beside_the_layers(encoder_dir):
    backbone, generator = load_backbone(preset("fast", encoder_dir), device="cpu"), torch.Generator().manual_seed(0)
    weights = trunk.untrained(backbone.encoder, 1, 4, generator)
    weights = {name: value + 0.1 * torch.randn(value.shape, generator=generator) for name, value in weights.items()}
    batch = backbone.encoder.batch(backbone.tokenizer.rows([Example("the lens is great", "lens")]))
    folded, beside = (each(backbone.encoder, weights)(batch) for each in (trunk.folded, trunk.beside))
    torch.testing.assert_close(folded, beside, atol=1e-4, rtol=0)
    assert not torch.allclose(folded, backbone.encoder(batch), atol=0.01)


def test_an_opinion_stays_on_its_line(model):
    (analysis,) = model.analyze("Terrible\nPros: none\nCons: Low pay\nRude managers")
    assert len(analysis.opinions) > 1
    assert not [each.opinion for each in analysis.opinions if "\n" in each.opinion]


def test_predict_heeds_pros_and_cons_as_analyze_does(model):
    (analysis,) = model.analyze(text := "Pros: The hours are short.\nCons: The company is huge.")
    answers = model.predict([Example(text, each.aspect, None, each.start, each.end) for each in analysis.aspects])
    assert [each.aspect for each in answers] == ["hours", "company"]
    assert [each.scores for each in analysis.aspects] == [pytest.approx(each.scores, abs=1e-4) for each in answers]
