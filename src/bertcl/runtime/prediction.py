"""A label for each aspect."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bertcl.core.example import Example
from bertcl.core.review import ASPECT_NOT_IN_TEXT, OFFSETS_MISS, TEXT_CUT, UNSURE, Prediction
from bertcl.data import locate
from bertcl.data.spans import is_named, subject
from bertcl.runtime.categories import category_name
from bertcl.runtime.choice import Choice
from bertcl.runtime.engine import CATEGORIES, POLARITY, Engine, calibrate
from bertcl.runtime.headings import heeded
from bertcl.runtime.scores import aspect_scores, probabilities
from bertcl.store import Domain

_FILL_A_PASS = 16


def predict(
    engine: Engine, examples: Sequence[Example], choices: Sequence[Choice], int8: bool, min_confidence: float
) -> list[Prediction]:
    revision, predictions = engine.snapshot.stamp.revision, []
    for example, choice, scores in zip(examples, choices, _blend(engine, examples, choices, int8), strict=True):
        flags = (*choice.flags, *_flags(engine, engine.domain(choice.domain), subject(example)))
        if engine.needs_heading_rules(engine.domain(choice.domain)):
            scores = heeded(subject(example), scores)
        label = best_label(scores, min_confidence)
        domain, *others = choice.shares
        predictions.append(Prediction(example.text, example.aspect, domain, label, scores, revision, flags, (*others,)))
    return predictions


def _blend(engine: Engine, rows: Sequence[Example], choices: Sequence[Choice], int8: bool) -> list[dict[str, float]]:
    """Each row's probabilities: the weighted mean of those of its chosen domains."""
    asked = defaultdict(list)
    for index, choice in enumerate(choices):
        for name in choice.shares:
            asked[name].append(index)
    blended: list[dict[str, float]] = [{} for _ in rows]
    for (name, index), answer in _answers(engine, rows, asked, int8):
        for label, probability in answer.items():
            blended[index][label] = blended[index].get(label, 0.0) + choices[index].shares[name] * probability
    return [dict(sorted(scores.items())) for scores in blended]


def _answers(
    engine: Engine, rows: Sequence[Example], asked: Mapping[str, Sequence[int]], int8: bool
) -> Iterator[tuple[tuple[str, int], dict[str, float]]]:
    """For each domain and each of its row numbers. Domains with too few rows to fill a pass share their passes."""
    few = [name for name, indices in asked.items() if len(indices) < _FILL_A_PASS]
    pairs = [(name, index) for name in few for index in asked[name]] if len(few) > 1 else []
    tasks = [engine.tasks[engine.domain(name).task] for name, _ in pairs]
    encoded = engine.tokenizer.rows([rows[index] for _, index in pairs])
    for pair, task, logits in zip(pairs, tasks, engine.mixed(tasks, encoded, int8), strict=True):
        yield pair, probabilities(task.labels, calibrate(task, logits))[0]
    for name, indices in asked.items():
        if not (pairs and name in few):
            scorer = engine.scorer(POLARITY, engine.domain(name), int8)
            answers = aspect_scores([rows[index] for index in indices], engine.tokenizer, scorer)
            yield from zip(((name, index) for index in indices), answers, strict=True)


def best_label(scores: dict[str, float], min_confidence: float) -> str:
    label = max(scores, key=lambda label: scores[label])
    return label if scores[label] >= min_confidence else UNSURE


def _flags(engine: Engine, domain: Domain, example: Example) -> Iterator[str]:
    if is_named(example) and (place := locate(example)):
        if example.start is not None and place != (example.start, example.end or place[1]):
            yield OFFSETS_MISS
        return
    if domain.terms and category_name(example.aspect) not in engine.labels(CATEGORIES, domain):
        yield ASPECT_NOT_IN_TEXT
    if len(engine.tokenizer.rows([example])[0].ids) == engine.tokenizer.max_tokens:
        yield TEXT_CUT
