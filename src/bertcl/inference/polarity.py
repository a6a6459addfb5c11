"""A label for each aspect."""

from collections import defaultdict
from collections.abc import Sequence

from bertcl.data import Example, locate
from bertcl.inference.choice import Choice
from bertcl.inference.engine import Engine
from bertcl.nn.tags import TAGS, category_name
from bertcl.results import ASPECT_NOT_IN_TEXT, UNSURE, Prediction
from bertcl.store import Domain


def predict(
    engine: Engine, examples: Sequence[Example], choices: Sequence[Choice], int8: bool, min_confidence: float
) -> list[Prediction]:
    domains, revision = engine.snapshot.domains, engine.snapshot.stamp.revision
    predictions = []
    for example, choice, scores in zip(examples, choices, blend(engine, examples, choices, int8), strict=True):
        flags = choice.flags + ((ASPECT_NOT_IN_TEXT,) if _is_absent(engine, domains[choice.domain], example) else ())
        label = best_label(scores, min_confidence)
        predictions.append(Prediction(example.text, example.aspect, choice.domain, label, scores, revision, flags))
    return predictions


def blend(engine: Engine, examples: Sequence[Example], choices: Sequence[Choice], int8: bool) -> list[dict[str, float]]:
    """Each example's probabilities: the weighted mean of those of its chosen domains."""
    rows = engine.tokenizer.rows(examples)
    asked = defaultdict(list)
    for index, choice in enumerate(choices):
        for name in choice.shares:
            asked[name].append(index)
    blended: list[dict[str, float]] = [{} for _ in examples]
    for name, indices in asked.items():
        task = engine.tasks[engine.snapshot.domains[name].task]
        indices.sort(key=lambda index: len(rows[index].ids))
        answers = engine.logits(task.id, [rows[index] for index in indices], int8).double().softmax(1).tolist()
        for index, answer in zip(indices, answers, strict=True):
            for label, probability in zip(task.labels, answer, strict=True):
                blended[index][label] = blended[index].get(label, 0.0) + choices[index].shares[name] * probability
    return [dict(sorted(scores.items())) for scores in blended]


def best_label(scores: dict[str, float], min_confidence: float) -> str:
    label = max(scores, key=lambda label: scores[label])
    return label if scores[label] >= min_confidence else UNSURE


def _is_absent(engine: Engine, domain: Domain, example: Example) -> bool:
    if not domain.terms or locate(example):
        return False
    return domain.finder is None or category_name(example.aspect) not in engine.tasks[domain.finder].labels[len(TAGS) :]
