"""Learning a domain's finder: the task that marks its aspect terms and says which categories a text brings up."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.data import Example, locate
from bertcl.nn.batch import Row, send
from bertcl.nn.memory import Memory, Task
from bertcl.nn.tags import OUTSIDE, TAGS, categories_in, category_name, mentions, tag
from bertcl.nn.tokens import Tokenizer
from bertcl.training.loop import Course, epochs_for, fit
from bertcl.training.student import Plan
from bertcl.training.teacher import Teacher

_CLAUSE = re.compile(r"[^,;:.!?()，；。！？]+")
_BARE_SHARE = 0.2
_MOST_CATEGORIES = 100
_CATEGORY_WEIGHT = 0.1
_UNKNOWN = -1.0
# A category could come from anywhere in its text, so such a text is kept in one row up to this many tokens.
_LONGEST_CATEGORISED = 384


@dataclass
class Marked:
    """A text with the places of all its terms, and all its categories, or None if those are not known."""

    text: str
    spans: list[tuple[int, int]] = field(default_factory=list)
    categories: set[str] | None = field(default_factory=set)
    bare: bool = False
    """The file lists it as having no aspect at all."""


def mark(examples: Iterable[Example], categories: Iterable[Example], bare: Iterable[str]) -> list[Marked]:
    """Gather the rows of each text."""
    texts = {text: Marked(text, bare=True) for text in bare}
    for example in examples:
        marked = texts.setdefault(example.text, Marked(example.text))
        if (example.start is not None or example.aspect != example.category) and (place := locate(example)):
            marked.spans.append(place)
    for example in categories:
        marked = texts.setdefault(example.text, Marked(example.text))
        marked.categories = {*(marked.categories or ()), category_name(example.aspect)}
    return list(texts.values())


@dataclass(frozen=True)
class Tagged:
    """The finder's lesson."""

    rows: Sequence[Row]
    tags: Sequence[Tensor]  # for each row: [tokens], or [tokens, 3] for a distribution
    mentioned: Tensor  # [rows, categories]: from 0 to 1, or _UNKNOWN
    offsets: Tensor  # [3 + categories]
    sources: Sequence[Marked]  # for each row

    def loss(self, logits: Tensor, picked: Sequence[int]) -> Tensor:
        logits = logits + send(self.offsets, logits.device)
        loss = F.cross_entropy(
            logits[:, : len(TAGS)], send(torch.cat([self.tags[row] for row in picked]), logits.device)
        )
        if self.mentioned.shape[1]:
            lengths = torch.tensor([len(self.tags[row]) for row in picked])
            scores = mentions(logits[:, len(TAGS) :], lengths)
            wanted = send(self.mentioned[list(picked)], logits.device)
            wrong = F.binary_cross_entropy_with_logits(scores, wanted.clamp(min=0), reduction="none") * (wanted >= 0)
            loss = loss + _CATEGORY_WEIGHT * wrong.sum(1).mean()
        return loss


def finder_teacher(teacher: Teacher) -> Teacher:
    """Domains disagree on what counts as a term, so a finder reads earlier finders' capsules but never moves them."""
    settings = teacher.settings
    epochs = settings.extract_epochs
    changes = {"epochs": epochs, "small_epochs": epochs, "coupled_rate": 0, "unit_rate": 1}
    return replace(teacher, settings=settings.change(**changes))


def categories_of(texts: Sequence[Marked]) -> list[str]:
    """The commonest categories, up to a bound on the size of the head."""
    counts = Counter(sorted(name for marked in texts for name in marked.categories or ()))
    return sorted(name for name, _ in counts.most_common(_MOST_CATEGORIES))


def learn_finder(
    teacher: Teacher, memory: Memory, texts: Sequence[Marked], nearest: Sequence[Task]
) -> tuple[Memory, Task]:
    """Add a finder, which starts as the first of the `nearest` earlier ones."""
    teacher = finder_teacher(teacher)
    settings, labels = teacher.settings, [*TAGS, *categories_of(texts)]
    lesson = tagged(teacher.backbone.tokenizer, [*texts, *_made_bare(texts)], categories_in(labels))
    head = teacher.blank_head(lesson.rows, len(labels))
    plan = Plan()
    if nearest and settings.warm_start:
        parent = nearest[0].live()
        neighbours = [task.id for task in nearest[: settings.neighbours if settings.capsule_width else 0]]
        plan = Plan(
            parent, neighbours, torch.tensor([1.0, *[0.0] * len(neighbours)]), parent.lenders[: settings.lenders]
        )
        copy_rows(memory, parent, head, labels)
    student = teacher.student(memory, plan, head)
    course = Course(epochs_for(len(lesson.rows), settings), teacher.generator, teacher.progress)
    fit(student, teacher.backbone.encoder, lesson, course)
    return student.graduate(labels, lesson.offsets, len(lesson.rows))


def copy_rows(memory: Memory, source: Task, head: dict[str, Tensor], labels: Sequence[str]) -> None:
    own = memory.tensors(source.key("own"))
    for name, values in head.items():
        for row, label in enumerate(labels):
            if label in source.labels:
                values[row] = own[name][source.labels.index(label)]


def tagged(tokenizer: Tokenizer, texts: Sequence[Marked], categories: Sequence[str]) -> Tagged:
    rows, tags, mentioned, sources = [], [], [], []
    for marked, tokens in zip(texts, tokenizer.split([marked.text for marked in texts]), strict=True):
        whole = tag(tokens, marked.spans)
        windows = list(tokenizer.windows(tokens, _LONGEST_CATEGORISED if categories else None))
        known = marked.categories if len(windows) == 1 else None
        for window in windows:
            rows.append(tokenizer.plain(tokens.ids[window]))
            tags.append(torch.tensor([OUTSIDE, *whole[window], OUTSIDE]))
            mentioned.append([_UNKNOWN if known is None else float(name in known) for name in categories])
            sources.append(marked)
    table = torch.tensor(mentioned).view(len(rows), len(categories))
    shares = ((table > 0).sum(0) + 1) / ((table >= 0).sum(0) + 2)
    counts = torch.cat(tags).bincount(minlength=len(TAGS)) + 1.0
    return Tagged(rows, tags, table, torch.cat([counts.log().log_softmax(0), shares.logit()]), sources)


def _made_bare(texts: Sequence[Marked]) -> list[Marked]:
    """A polarity table has a term in every sentence. Its clauses without one stand in for the sentences it lacks."""
    wanted = int(_BARE_SHARE * len(texts)) - sum(not marked.spans for marked in texts)
    clauses = list(dict.fromkeys(clause for marked in texts for clause in _bare_clauses(marked)))
    return [Marked(clause, categories=None) for clause in clauses[: max(0, wanted)]]


def _bare_clauses(marked: Marked) -> Iterator[str]:
    for clause in _CLAUSE.finditer(marked.text):
        words = clause[0].strip()
        if len(words.encode()) >= 12 and not any(a < clause.end() and clause.start() < b for a, b in marked.spans):
            yield words[0].upper() + words[1:] + ("." if words.isascii() else "")
