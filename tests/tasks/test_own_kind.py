"""A kind of task that the source knows nothing of: how many characters does a review have?"""

from dataclasses import dataclass

import pytest
import torch
from tiny import tiny_model, toy_rows

from bertcl import BertclError, Model
from bertcl.runtime.rows import Encoding
from bertcl.tasks import KINDS
from bertcl.tasks.base import Dataset, Kind


@dataclass(frozen=True, kw_only=True)
class Lengths(Dataset):
    tens: torch.Tensor

    def loss(self, logits, picked):
        return (logits[:, 0] + self.offsets - self.tens[list(picked)]).square().mean()


def rows_of(texts, tokenizer):
    rows = [tokenizer.plain(tokens.ids) for tokens in tokenizer.split(texts)]
    return [Encoding(row.ids, row.second_segment, (range(len(row.ids)),)) for row in rows]


class Length(Kind):
    name = "length"

    def items(self, table, learned):
        return [row.text for row in table]

    def encode(self, items, context):
        tens = torch.tensor([len(text) / 10 for text in items])
        return Lengths(rows=rows_of(items, context.tokenizer), labels=["tens"], offsets=tens.mean().view(1), tens=tens)

    def decode(self, inputs, tokenizer, head):
        return (10 * head.logits(rows_of(inputs, tokenizer))[:, 0]).tolist()

    def score(self, items, answers):
        return sum(abs(len(text) - answer) < 4 for text, answer in zip(items, answers, strict=True)) / len(items)


def test_it_learns_saves_loads_and_answers(tmp_path, encoder_dir, monkeypatch):
    monkeypatch.setitem(KINDS, "length", kind := Length())
    model, texts = tiny_model(tmp_path, encoder_dir), [row.text for row in toy_rows(seed=1)]
    model.learn("cameras", toy_rows(), epochs=1)
    answers = Model.open(tmp_path).answer("length", texts, "cameras")
    assert answers == model.answer("length", texts, "cameras")
    mean = sum(map(len, texts)) / len(texts)
    assert kind.score(texts, [mean] * len(texts)) < 0.5 < 0.8 < kind.score(texts, answers)

    model.learn("cameras", toy_rows(count=8), update=True, epochs=1)
    assert kind.score(texts, model.answer("length", texts, "cameras")) > 0.6


def test_a_kind_that_was_not_learned_is_refused(model_dir):
    with pytest.raises(BertclError, match="has no task 'length'"):
        Model.open(model_dir).answer("length", ["the lens is great"], "cameras")
