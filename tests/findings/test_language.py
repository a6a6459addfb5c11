from dataclasses import replace

import opinions
import pytest
from tiny import tiny_model

from bertcl import Example, Model
from bertcl.core.review import UNREAD
from bertcl.data import language
from bertcl.data.language import identify, reads
from bertcl.pipelines import find

FOREIGN = {
    "es": "La habitación estaba sucia y olía mal.",
    "de": "Das Bett war hart und das Zimmer laut.",
    "fr": "Le petit déjeuner était froid et trop cher.",
    "it": "La doccia non funzionava e nessuno ci ha aiutato.",
    "pt": "O quarto era pequeno e muito barulhento.",
    "ru": "Очень грязно",
    "zh": "房间很脏 not good 而且很吵",
    "th": "ห้องสกปรกมาก",
    "sw": "Chumba kilikuwa kichafu sana na hakuna maji.",
}


@pytest.mark.parametrize(("code", "text"), FOREIGN.items())
def test_a_reviews_language(code, text):
    assert identify(text) == code


@pytest.mark.parametrize(
    "text", ["ok", "Nice hotel", "wifi", "Super", "Excellent", "Bad", "no balcony", "Camera exellantREAD MORE", "A+ 👍"]
)
def test_a_short_review_is_english_unless_it_plainly_is_not(text):
    assert identify(text) == "en"


def test_plain_english_and_texts_without_words_need_no_detector(monkeypatch):
    monkeypatch.setattr(language, "_detector", None)
    texts = ["Lovely room, cold breakfast.", "It didn’t work.", "👍", "10/10", "\ud800"]
    assert list(map(identify, texts)) == ["en", "en", None, None, None]


def test_a_multilingual_encoder_reads_many_languages():
    assert reads("es", 250_000) and reads("en", 30_000) and not reads("es", 30_000)


def test_a_review_that_the_domain_cannot_read_is_flagged(model_dir):
    english, spanish = Model.open(model_dir).analyze(["the lens is great", FOREIGN["es"]], "cameras")
    assert (english.language, english.flags, spanish.language, spanish.flags) == ("en", (), "es", (UNREAD,))


def test_a_domain_reads_the_language_that_it_was_taught_in(tmp_path, encoder_dir):
    said = {"positive": "muy limpia y bonita", "negative": "sucia y olía mal"}
    things = ["habitación", "cama", "ducha", "piscina"]
    rows = [Example(f"La {it} estaba {words}.", it, label) for it in things for label, words in said.items()]
    model = tiny_model(tmp_path / "model", encoder_dir)
    model.learn("hoteles", rows, epochs=1, extract_epochs=1)
    spanish, russian = model.analyze([FOREIGN["es"], FOREIGN["ru"]], "hoteles")
    assert (spanish.flags, russian.flags) == ((), (UNREAD,))


def test_an_unread_review_is_counted_and_in_no_share():
    marked = [("{+Malo}.", {"land": "ES", "at": "25/4/2025"})] * 20
    marked += [(text, {"land": "UK", "at": "3/4/2025"}) for text in ["The [lid] {-leaks}."] * 16 + ["Fine."] * 4]
    answers = opinions.answers(marked)
    answers[:20] = [replace(each, language="es", flags=(UNREAD,)) for each in answers[:20]]
    found = find(answers, by="land", date="at")
    summary = found.summary()
    assert [summary[key] for key in ("reviews", "unread", "complaining", "praising")] == [20, 20, 16, 0]
    assert [each["group"] for each in summary["groups"]["land"]] == ["UK"] and summary["trend"]["last"] == "2025-04-03"
    assert summary["headlines"][1].startswith("20 reviews are in a language that the model cannot read (es: 20)")
    topics = [each.opinions[0].topic for each in found.with_topics(answers) if each.opinions]
    assert topics == [None] * 20 + ["Lid leaks"] * 16
