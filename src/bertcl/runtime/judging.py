"""A review's opinions and aspects, each with the scores that `predict` gives for those words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from bertcl.core.example import Example
from bertcl.runtime.engine import OPINIONS, POLARITY, TRAITS, VECTORS, Engine, Readout, calibrate
from bertcl.runtime.opinions import NOTHING, Judged, find, find_opinions, placed
from bertcl.runtime.scores import Scores, aspect_scores, normalized, pooling, probabilities
from bertcl.runtime.tokens import Passage
from bertcl.store import Domain
from bertcl.store.memory import Task


def judge(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> Iterator[Judged]:
    return (_in_one_pass if engine.tokenizer.layout == "span" else _span_by_span)(engine, domain, texts, int8)


def _span_by_span(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> Iterator[Judged]:
    found = find_opinions(texts, engine.tokenizer, engine.scorer(OPINIONS, domain, int8))
    spans = [sorted({*each.aspects, *(opinion for opinion, _ in each.opinions or ())}) for each in found]
    asked = [Example(text, text[a:b], None, a, b) for text, its in zip(texts, spans, strict=True) for a, b in its]
    scores = iter(aspect_scores(asked, engine.tokenizer, engine.scorer(POLARITY, domain, int8)))
    for each, its in zip(found, spans, strict=True):
        yield Judged(each.aspects, each.opinions or [], {span: next(scores) for span in its})


def _in_one_pass(engine: Engine, domain: Domain, texts: Sequence[str], int8: bool) -> Iterator[Judged]:
    """All the tasks read the same rows, so the states of one pass serve every span."""
    kinds = [kind for kind in (OPINIONS, POLARITY, TRAITS, VECTORS) if engine.labels(kind, domain)]
    tasks = {kind: engine.task(kind, domain) for kind in kinds}
    passages = engine.tokenizer.passages(texts)
    counts = Counter(passage.number for passage in passages)
    passes = engine.passes([*tasks.values()], [passage.row for passage in passages], int8)
    read = zip(passages, (dict(zip(kinds, its, strict=True)) for its in passes), strict=True)
    for number in range(len(texts)):
        yield _judged(islice(read, counts[number]), tasks)


def _judged(passages: Iterable[tuple[Passage, Mapping[str, Readout]]], tasks: Mapping[str, Task]) -> Judged:
    judged, sums = Judged([], [], {}), []
    for passage, read in passages:
        sums += _add(judged, passage, read, tasks)
    judged.vector = normalized(np.sum(sums, 0)) if sums else None
    return judged


def _add(judged: Judged, passage: Passage, read: Mapping[str, Readout], tasks: Mapping[str, Task]) -> list[np.ndarray]:
    """It gives the sum of the passage's vectors, if the model has those."""
    length = len(passage.row.ids)

    def scores(kind: str, spans: Sequence[range]) -> list[Scores]:
        logits = read[kind](pooling([[span] for span in spans], length))
        return probabilities(tasks[kind].labels, calibrate(tasks[kind], logits))

    aspects, links = find(
        passage, read[OPINIONS](None), lambda its: scores(POLARITY, [its])[0].get("negative", 0) > 0.5
    )
    opinions, places = list({opinion for opinion, _ in links}), placed(passage, links)
    judged.aspects.extend(map(passage.place, aspects))
    judged.opinions.extend(places)
    if spans := list({*aspects, *opinions}):
        judged.scores.update(zip(map(passage.place, spans), scores(POLARITY, spans), strict=True))
    if opinions and TRAITS in read:
        judged.traits.update(zip(map(passage.place, opinions), scores(TRAITS, opinions), strict=True))
    if VECTORS not in read:
        return []
    clauses = [[span for span in link if span != NOTHING] for link in links]
    vectors = read[VECTORS](pooling([*clauses, [range(1, length - 1)]], length))
    judged.vectors.update(zip(places, normalized(vectors[:-1]), strict=True))
    return [vectors[-1] * (length - 2)]
