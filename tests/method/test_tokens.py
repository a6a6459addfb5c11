import numpy as np
import pytest
import torch

from bertcl import Example
from bertcl.core.presets import preset
from bertcl.encoders.backbone import load_backbone
from bertcl.method.words import count_words
from bertcl.runtime.terms import spans
from bertcl.runtime.words import Vocabularies
from bertcl.tasks.categories import mentions
from bertcl.tasks.terms import tag

SCREENS = "The screen is great but the other screen is awful"


@pytest.fixture(scope="module", params=["pair", "prompt"])
def tokenizer(request, encoder_dir):
    return load_backbone(preset("fast", encoder_dir, layout=request.param)).tokenizer


def words(tokenizer, ids):
    return [tokenizer.backend.id_to_token(number) for number in ids]


def after_aspect(tokenizer, example):
    (row,) = tokenizer.rows([example])
    assert len(row.ids) <= 128
    return words(tokenizer, row.ids[row.reads[1].start :][:3])


def test_offsets_choose_between_two_mentions(tokenizer):
    assert after_aspect(tokenizer, Example(SCREENS, "screen", start=4, end=10)) == ["screen", "is", "great"]
    assert after_aspect(tokenizer, Example(SCREENS, "screen", start=34, end=40)) == ["screen", "is", "awful"]


@pytest.mark.parametrize(("before", "after"), [(600, 0), (600, 600), (0, 600)])
def test_the_window_is_around_the_aspect(tokenizer, before, after):
    text = "and " * before + "lens is superb" + " and" * after
    assert after_aspect(tokenizer, Example(text, "lens")) == ["lens", "is", "superb"]


def test_an_absent_aspect_is_read_where_it_is_named(tokenizer):
    assert after_aspect(tokenizer, Example("very poor", "zoom"))[0] == "zoom"


def test_special_tokens_in_a_review_are_text(tokenizer):
    assert not {tokenizer.sep, tokenizer.mask} & set(tokenizer.split(["[SEP] [MASK]"])[0].ids)


def test_spaces_between_chinese_characters_change_only_the_offsets(tokenizer):
    spaced, plain = tokenizer.split(["包 装 很 丑", "包装很丑"])
    assert spaced.ids == plain.ids
    assert (spaced.starts, plain.starts) == ([0, 2, 4, 6], [0, 1, 2, 3])


def test_windows_cover_a_long_text_once(tokenizer):
    (tokens,) = tokenizer.split(["the unheard lens " * 100])
    windows = [tokens[window] for window in tokenizer.windows(tokens)]
    assert [number for window in windows for number in window.ids] == tokens.ids
    assert all(len(w.ids) <= 126 and not words(tokenizer, w.ids)[0].startswith("##") for w in windows)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("great battery-life", ["battery"]),
        ("😀😀 the zoom lens, 👍🏽 unheard", ["zoom lens", "unheard"]),
        ("包装很丑，效果很好", ["包装", "效果"]),
        ("包 装 很 丑", ["包 装"]),
        ("lens zoom", ["lens", "zoom"]),
    ],
)
def test_tags_give_back_their_spans(tokenizer, text, terms):
    places = [(text.index(term), text.index(term) + len(term)) for term in terms]
    (tokens,) = tokenizer.split([text])
    assert spans(text, tokens, np.eye(3)[tag(tokens, places)]) == places


def test_a_mention_is_the_log_of_the_mean_odds():
    logits = torch.tensor([[1.0], [3.0], [5.0]]).log()
    assert mentions(logits, [2, 1]).exp().flatten().tolist() == pytest.approx([2, 5])


def test_word_counts_tell_domains_apart():
    known = Vocabularies(torch.stack([count_words([range(start, start + 20)] * 30) for start in (0, 15)]))
    assert known.nearest(count_words([range(22, 30)])) == [1, 0]
    assert known.log_likelihoods(range(8)).argmax() == 0
    assert not known.unfamiliar(range(8))
    assert known.unfamiliar(range(100, 108))
