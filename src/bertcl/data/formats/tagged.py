"""Tokens with tags: JSON lists, CoNLL's lines, PyABSA's `.atepc`, and `word=T-POS` after a sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

from bertcl.core.errors import DataError
from bertcl.data import limits
from bertcl.data.cells import as_list
from bertcl.data.marks import Link, Mark, marked_opinions, meaning
from bertcl.data.record import Reading, Record
from bertcl.data.source import Text
from bertcl.data.spans import Span

_TAG = r"O|(?:[BIESLU]|T+)(?:[-_]\S+)?"
_IS_TAG = re.compile(_TAG, re.IGNORECASE)
_TOKEN_LINE = re.compile(rf"\s*(\S+)(?:\s+\S+){{0,9}}?\s+({_TAG})(?:\s+(-?\d+|[A-Za-z]{{3,}}))?\s*")
_WORD_TAGS = re.compile(rf"####\s{{0,9}}(?=\S{{1,200}}=({_TAG})(\s|$))")
_TOKENS, _TAGS = ("tokens", "words"), ("labels", "tags", "ner_tags", "bio_tags", "ate_tags")
_NO_POLARITY = ("-100", "-999")


def is_item(item: Any) -> bool:
    tokens, tags = _list(item, _TOKENS), _list(item, _TAGS)
    return tokens is not None and tags is not None and not any(isinstance(x, dict | list) for x in tokens + tags)


def item_record(number: int, item: Any) -> Record:
    tokens, tags = _list(item, _TOKENS), _list(item, _TAGS)
    if tokens is None or tags is None or len(tokens) != len(tags):
        return Record(number, "", problem="needs a list of tokens and as many tags")
    record = _record(number, list(map(str, tokens)), list(map(str, tags)))
    record.columns = {"id": item["id"]} if "id" in item else {}
    return record


def is_conll(lines: Sequence[str]) -> bool:
    tags = [found and found[2] for line in lines if (found := _TOKEN_LINE.fullmatch(line)) or not _is_comment(line)]
    return tags.count(None) <= len(tags) / 10 and tags.count("O") >= max(1, len(tags) / 4)


def conll_records(text: Text, reading: Reading) -> Iterator[Record]:
    """An `.atepc` file repeats a sentence for each aspect, and labels one aspect in each copy."""
    for _, copies in groupby(_sentences(text), lambda record: (record.text, record.problem)):
        first, *others = copies
        first.opinions += [opinion for copy in others for opinion in copy.opinions]
        labelled = {opinion.start for opinion in first.opinions if opinion.label}
        kept = {(o.start, o.label): o for o in first.opinions if o.label or o.start not in labelled}
        yield replace(first, opinions=list(kept.values()))


def is_word_tags(lines: Sequence[str]) -> bool:
    return sum(bool(_WORD_TAGS.search(line)) for line in lines) > len(lines) / 2


def word_tag_records(text: Text, reading: Reading) -> Iterator[Record]:
    """A third field may tag the opinions' words: `S` goes with `T-POS`, `SS` with `TT-POS`, and so on."""
    for number, line in text.filled_lines():
        sentence, *fields = line.split("####")
        aspects, opinions, *_ = ([word.rpartition("=") for word in field.split()] for field in (*fields, "", ""))
        if not aspects:
            yield Record(number, line, problem="no #### with tagged words after it")
            continue
        said = [tag for *_, tag in opinions] if len(opinions) == len(aspects) else []
        yield _record(number, [word for word, *_ in aspects], [tag for *_, tag in aspects], sentence, said)


def _list(item: Any, keys: Sequence[str]) -> list[Any] | None:
    return next((as_list(item[key]) for key in keys if key in item), None) if isinstance(item, Mapping) else None


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "-DOCSTART-"))


def _sentences(text: Text) -> Iterator[Record]:
    for is_filled, lines in groupby(text.lines(), lambda line: bool(line[1].strip())):
        tokens, first, size = [], 0, 0
        for number, line in lines if is_filled else ():
            if (size := size + len(line)) > limits.LINE:
                raise DataError(f"the sentence on line {first} is longer than the limit of {limits.LINE:,} characters.")
            found = _TOKEN_LINE.fullmatch(line)
            if (found and found[1] != "-DOCSTART-") or not _is_comment(line):
                tokens.append(found.groups() if found else (line.split()[0], "", None))
                first = first or number
        if tokens:
            unlabelled = {None, *_NO_POLARITY, *(polarity for _, tag, polarity in tokens if tag == "O")}
            polarities = [None if polarity in unlabelled else polarity for *_, polarity in tokens]
            yield _record(first, [token[0] for token in tokens], [token[1] for token in tokens], polarities=polarities)


def _record(
    number: int,
    tokens: Sequence[str],
    tags: Sequence[str],
    sentence: str = "",
    said: Sequence[str] = (),
    polarities: Sequence[str | None] = (),
) -> Record:
    text, places = _places(tokens, sentence)
    if not all(map(_IS_TAG.fullmatch, tags)):
        return Record(number, text, problem="a tag is not B, I or O")
    marks, links, opinions = [], [], dict[str, list[str]]()
    for tag, run in groupby(range(len(said)), said.__getitem__):
        if tag != "O":
            at = list(run)
            marks.append(Mark(places[at[0]][0], places[at[-1]][1], ["opinion"], id=f"opinion {at[0]}"))
            opinions.setdefault(tag, []).append(marks[-1].id)
    for first, last in _runs(tags):
        prefix, _, kind = tags[first].replace("_", "-", 1).partition("-")
        if polarities and (polarity := polarities[first]):
            found = [polarity]
        else:  # B-FOOD or B-PER names a kind of thing, which is no label.
            found = [kind] if meaning(kind).polarity or meaning(kind).is_opinion else []
        marks.append(Mark(places[first][0], places[last][1], found, id=f"aspect {first}"))
        links += [Link(marks[-1].id, opinion) for opinion in opinions.pop("S" * len(prefix), ())]
    return Record(number, text, marked_opinions(text, marks, links))


def _runs(tags: Sequence[str]) -> list[Span]:
    """The first and last token of each tagged stretch."""
    runs: list[Span] = []
    for at, (before, tag) in enumerate(zip(("O", *map(str.upper, tags)), map(str.upper, tags), strict=False)):
        goes_on = tag == before if tag[0] == "T" else tag[0] in "IEL" and before[0] in "BI"
        if tag != "O":
            runs.append((runs.pop()[0] if goes_on else at, at))
    return runs


def _places(tokens: Sequence[str], sentence: str) -> tuple[str, list[Span]]:
    """The tokens' places in the sentence as it was written, or if it has not all of them, in the tokens joined."""
    places, end = [], 0
    for token in tokens if sentence else ():
        if (start := sentence.find(token, end)) < 0:
            break
        places.append((start, end := start + len(token)))
    if len(places) == len(tokens):
        return sentence, places
    ends = accumulate(len(token) + 1 for token in tokens)
    return " ".join(tokens), [(end - len(token) - 1, end - 1) for token, end in zip(tokens, ends, strict=True)]
