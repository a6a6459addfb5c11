"""A review's opinions and aspects, each with the scores that `predict` gives for those words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from bertcl.core.example import Example
from bertcl.runtime.engine import OPINIONS, POLARITY, Engine, Pass, calibrate
from bertcl.runtime.opinions import Judged, find, find_opinions, placed
from bertcl.runtime.scores import Scores, aspect_scores, probabilities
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
    """Both tasks read the same rows, so the states of one pass serve every span."""
    finder, polarity = engine.task(OPINIONS, domain), engine.task(POLARITY, domain)
    passages = engine.tokenizer.passages(texts)
    counts = Counter(passage.number for passage in passages)
    passes = zip(passages, engine.passes(finder, polarity, [passage.row for passage in passages], int8), strict=True)
    for number in range(len(texts)):
        judged = Judged([], [], {})
        for passage, read in islice(passes, counts[number]):
            _add(judged, passage, read, polarity)
        yield judged


def _add(judged: Judged, passage: Passage, read: Pass, polarity: Task) -> None:
    def scores(spans: Sequence[range]) -> list[Scores]:
        return probabilities(polarity.labels, calibrate(polarity, read.polarity(spans))) if spans else []

    aspects, links = find(passage, read.opinions, lambda span: scores([span])[0].get("negative", 0) > 0.5)
    spans = list({*aspects, *(opinion for opinion, _ in links)})
    judged.aspects.extend(map(passage.place, aspects))
    judged.opinions.extend(placed(passage, links))
    judged.scores.update(zip(map(passage.place, spans), scores(spans), strict=True))
