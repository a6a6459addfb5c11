import pytest
from tiny import tiny_model

from bertcl import Example, Model
from bertcl.data import language
from bertcl.data.language import identify, reads
from bertcl.output.results import UNREAD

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


def test_a_multilingual_encoder_reads_any_language():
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
