"""A review's opinions and aspects, each with the scores that `predict` gives for those words."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from bertcl.data import Example
from bertcl.data.spans import Span
from bertcl.encoders.batch import chunks
from bertcl.inference.engine import Engine
from bertcl.method.network import features_of_each
from bertcl.store import Domain
from bertcl.tasks import OPINIONS, POLARITY
from bertcl.tasks.opinions import NOTHING, Link, find


class Judged(NamedTuple):
    aspects: list[Span]
    opinions: list[Link]
    scores: dict[Span, dict[str, float]]


def judge(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> list[Judged]:
    if engine.tokenizer.layout == "span":
        return _in_one_pass(engine, domain, texts, int8)
    return list(_span_by_span(engine, domain, texts, int8))


def _span_by_span(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> Iterator[Judged]:
    found = engine.answer(OPINIONS, texts, domain, int8)
    spans = [sorted({*each.aspects, *(opinion for opinion, _ in each.opinions)}) for each in found]
    asked = [Example(text, text[a:b], None, a, b) for text, its in zip(texts, spans, strict=True) for a, b in its]
    scores = iter(engine.answer(POLARITY, asked, domain, int8))
    for each, its in zip(found, spans, strict=True):
        yield Judged(each.aspects, each.opinions, {span: next(scores) for span in its})


def _in_one_pass(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> list[Judged]:
    """Both tasks read the same rows, so the states of one pass serve every span.

    The layers without adapters run once for both, and in the ready model that is all of them.
    """
    task = engine.tasks[domain.task]
    networks = [engine.network(number, int8) for number in (engine.task(OPINIONS, domain), task.id)]
    passages = sorted(engine.tokenizer.passages(texts), key=lambda passage: len(passage.row.ids))
    rows, offsets = [passage.row for passage in passages], torch.tensor(task.offsets)
    judged = [Judged([], [], {}) for _ in texts]

    def scores(states: Sequence[Tensor], spans: Sequence[tuple[int, range]]) -> list[dict[str, float]]:
        features = [states[row][span.start : span.stop].mean(0) for row, span in spans]
        logits = networks[1].readout(torch.stack(features)).cpu() if spans else offsets.expand(0, -1)
        chances = ((logits + offsets) / task.temperature).double().softmax(1).tolist()
        return [dict(zip(task.labels, each, strict=True)) for each in chances]

    def complains(states: Sequence[Tensor], row: int, span: range) -> bool:
        return scores(states, [(row, span)])[0].get("negative", 0) > 0.5

    for part in engine.watched(chunks(rows), len(rows)):
        (finder, tokens), (_, features) = features_of_each(networks, rows[part])
        states, spans = features.split([len(row.ids) for row in rows[part]]), []
        found = find(passages[part], finder.readout(tokens).cpu(), partial(complains, states))
        for row, (passage, (aspects, links)) in enumerate(zip(passages[part], found, strict=True)):
            place, its = passage.place, judged[passage.number]
            its.aspects.extend(map(place, aspects))
            its.opinions.extend((place(a), None if b == NOTHING else place(b)) for a, b in links)
            spans += [(row, span) for span in {*aspects, *(opinion for opinion, _ in links)}]
        for (row, span), its_scores in zip(spans, scores(states, spans), strict=True):
            passage = passages[part.start + row]
            judged[passage.number].scores[passage.place(span)] = its_scores
    for its in judged:
        its.aspects.sort()
        its.opinions.sort(key=lambda link: link[0])
    return judged
