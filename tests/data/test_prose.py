import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bertcl.data.prose import respell, sentences

WORDS = ["to", "so", "too", "good", "god", "soo", "love", "❤"]


def ids_of(word):
    return [WORDS.index(word)] if word in WORDS else [99, 99] if word.isalpha() else None


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("weren&#39;t, wasn&#8217;t, isn&amp;#39;t, can’t", "weren't, wasn't, isn't, can't"),
        ("B&amp;B &quot;ok&quot; R&D; &nosuch;", 'B&B "ok" R&D; &nosuch;'),
        ("fine<br /><BR>bad <b>bed</b> a < b", "fine  bad  bed  a < b"),
        ("rude😡staff, I❤️it", "rude staff, I ❤ it"),
        ("Sooo goooood, tooo looove, AAAA", "so good, too love, AAAA"),
        ("DO NOT BUY this USB hub", "do not buy this USB hub"),
        ("niceFAST cameraVery iPhone YouTube", "nice FAST camera Very iPhone YouTube"),
        ("@ExampleCoHelp it brokeAgain", "@ExampleCoHelp it broke Again"),
        ("Very niceREAD MORE", "Very nice"),
        ("It was... Read more", "It was... "),
        ("I want to read more", "I want to read more"),
        ("包 装 ok", "包装 ok"),
    ],
)
def test_ordinary_spelling(written, plain):
    assert respell(written, ids_of)[0] == plain


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["bed", " ", "&amp;", "&#0;", "😍", "<br>", "sooo", "’", "包 装", "\ud800", "."])))
def test_each_character_knows_where_it_came_from(pieces):
    plain, places = respell(text := "".join(pieces), ids_of)
    if places is None:
        assert len(plain) == len(text)
    else:
        assert len(places) == len(plain) and places == sorted(places)
        assert all(text[start:end] == c for c, (start, end) in zip(plain, places, strict=True) if c == ".")


@pytest.mark.parametrize(
    ("text", "count"),
    [("Good bed.Bad pool", 2), ("Good<br /><br />bad", 2), ("See amazon.com, v2.Beta", 1), ("Dr. Who was fine", 1)],
)
def test_sentences(text, count):
    assert len(sentences(text)) == count
