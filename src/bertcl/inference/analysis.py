"""From whole reviews to their aspects. Each sentence is searched, and each aspect is judged in its own sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from bertcl.data import Example
from bertcl.errors import BertclError
from bertcl.inference.choice import Choice
from bertcl.inference.engine import Engine, Runner
from bertcl.inference.polarity import best_label, blend, check_confidence
from bertcl.nn.memory import Task
from bertcl.nn.tags import TAGS, categories_in, category_name, mentions, spans
from bertcl.nn.tokens import Tokenizer, Tokens
from bertcl.results import NOT_MENTIONED, Analysis, Aspect
from bertcl.store import Domain

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\.\.\.)(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)\s+"
    r"|(?<=[。！？])(?![。！？])\s*"
    r"|\n\s*+(?![a-z])"  # A line that goes on in lower case was only wrapped.
)


class _Piece(NamedTuple):
    """A run of tokens that fits the encoder, and the sentence that it is from."""

    review: int
    offset: int
    sentence: str
    tokens: Tokens


class _Found(NamedTuple):
    review: int
    name: str
    place: tuple[int, int] | None
    example: Example
    mentioned: float = 1.0
    """For a category, the probability that the review brings it up."""


def analyze(
    engine: Engine,
    texts: Sequence[str],
    choices: Sequence[Choice],
    categories: Sequence[str] | None,
    int8: bool,
    min_confidence: float,
) -> list[Analysis]:
    check_confidence(min_confidence)
    pieces = defaultdict(list)
    for piece in _pieces(engine.tokenizer, texts):
        pieces[choices[piece.review].domain].append(piece)
    found: list[_Found] = []
    for name, group in pieces.items():
        finder = engine.snapshot.domains[name].finder
        assert finder is not None
        rows = [engine.tokenizer.plain(piece.tokens.ids) for piece in group]
        logits = engine.logits(finder, rows, int8)
        lengths = [len(row.ids) for row in rows]
        if categories is None:
            found += _terms(group, logits, lengths)
        else:
            found += _categories(group, logits, lengths, engine.tasks[finder], categories)

    judges = [Choice({choices[each.review].domain: 1.0}) for each in found]
    aspects: list[list[Aspect]] = [[] for _ in texts]
    rows = engine.tokenizer.rows([each.example for each in found])
    for each, scores in zip(found, blend(engine, rows, judges, int8), strict=True):
        aspects[each.review].append(_aspect(each, scores, min_confidence))
    silence = [Aspect(name, None, None, NOT_MENTIONED, {NOT_MENTIONED: 1.0}) for name in categories or ()]
    return [
        Analysis(text, choice.domain, tuple(its or silence), engine.snapshot.stamp.revision, choice.flags)
        for text, choice, its in zip(texts, choices, aspects, strict=True)
    ]


def find_terms(tokenizer: Tokenizer, runner: Runner, finder: Task, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """The places of each text's terms, by a finder that need not belong to a domain."""
    pieces = list(_pieces(tokenizer, texts))
    rows = [tokenizer.plain(piece.tokens.ids) for piece in pieces]
    places: list[list[tuple[int, int]]] = [[] for _ in texts]
    for found in _terms(pieces, runner.logits(rows) + torch.tensor(finder.offsets), [len(row.ids) for row in rows]):
        assert found.place is not None
        places[found.review].append(found.place)
    return places


def _match_category(finder: Task, asked: str) -> list[int]:
    """The learned categories that a name stands for: itself, or else all that have its words, as "price" does."""
    known, name = categories_in(finder.labels), category_name(asked)
    if name in known:
        return [known.index(name)]
    words = {word.removesuffix("s") for word in name.split()}
    return [i for i, each in enumerate(known) if words and words <= {word.removesuffix("s") for word in each.split()}]


def able_domains(engine: Engine, domains: Sequence[Domain], asked: Sequence[str]) -> list[Domain]:
    """Those of the domains that have a finder which knows the asked categories, or an error if none has."""
    finders = {d.name: engine.tasks[d.finder] for d in domains if d.finder is not None and (asked or d.finds_terms)}
    subject = f"The domain {domains[0].name!r}" if len(domains) == 1 else "The model"
    if not finders and any(domain.finder is not None for domain in domains):
        raise BertclError(f"{subject} was taught categories and no terms. Ask for some of them with --aspects A,B.")
    if domains and not finders:
        raise BertclError(
            f"{subject} has not learned to find aspects. Learn it without --no-extract, from a file whose aspects "
            "occur in their texts or are categories."
        )
    for name in asked:
        known = ", ".join(sorted({label for finder in finders.values() for label in categories_in(finder.labels)}))
        finders = {domain: finder for domain, finder in finders.items() if _match_category(finder, name)}
        if not finders:
            remedy = f"It knows: {known}." if known else "It was taught none: learn from a file with category labels."
            raise BertclError(f"{subject} has no category {name!r}. {remedy}")
    return [domain for domain in domains if domain.name in finders]


def _pieces(tokenizer: Tokenizer, texts: Sequence[str]) -> Iterator[_Piece]:
    sentences = []
    for review, text in enumerate(texts):
        gaps = [gap.span() for gap in _SENTENCE_END.finditer(text)]
        starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
        sentences += [(review, start, text[start:end]) for start, end in zip(starts, ends, strict=True)]
    for sentence, tokens in zip(sentences, tokenizer.split([each[2] for each in sentences]), strict=True):
        for window in tokenizer.windows(tokens):
            yield _Piece(*sentence, tokens[window])


def _terms(pieces: Sequence[_Piece], logits: torch.Tensor, lengths: list[int]) -> Iterator[_Found]:
    for piece, tags in zip(pieces, logits[:, : len(TAGS)].softmax(1).split(lengths), strict=True):
        for start, end in spans(piece.sentence, piece.tokens, tags[1:-1].numpy()):
            term = piece.sentence[start:end]
            place = piece.offset + start, piece.offset + end
            yield _Found(piece.review, term, place, Example(piece.sentence, term, start=start, end=end))


def _categories(
    pieces: Sequence[_Piece], logits: torch.Tensor, lengths: list[int], finder: Task, asked: Sequence[str]
) -> Iterator[_Found]:
    """Each category in each review, at the sentence that most probably brings it up."""
    chances = mentions(logits[:, len(TAGS) :], torch.tensor(lengths)).sigmoid().tolist()
    known, matches = categories_in(finder.labels), [_match_category(finder, name) for name in asked]
    by_review = defaultdict(list)
    for piece, row in zip(pieces, chances, strict=True):
        by_review[piece.review].append((piece.sentence, row))
    for review, rows in by_review.items():
        for name, columns in zip(asked, matches, strict=True):
            chance, column, text = max((row[column], column, text) for text, row in rows for column in columns)
            yield _Found(review, name, None, Example(text, known[column], category=known[column]), chance)


def _aspect(found: _Found, scores: dict[str, float], min_confidence: float) -> Aspect:
    if found.place:
        return Aspect(found.name, *found.place, best_label(scores, min_confidence), scores)
    mentioned = found.mentioned
    polar, silent = {label: mentioned * chance for label, chance in scores.items()}, {NOT_MENTIONED: 1 - mentioned}
    label = best_label(polar if mentioned >= 0.5 else silent, min_confidence)
    return Aspect(found.name, None, None, label, polar | silent)
