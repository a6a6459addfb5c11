"""From text to the encoder's rows. The layouts, with what each reads out in braces:

cls     {[CLS]} aspect [SEP] text [SEP]
pair    {[CLS]} aspect [SEP] text with the {aspect} in it [SEP]
prompt  [CLS] text with the {aspect} in it The aspect is {[MASK]}. [SEP]
span    [CLS] text with the {aspect} in it [SEP]

An aspect that is not in its text is read where the layout names it, which `span` then does as `pair` does.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from tokenizers import Tokenizer as Backend

from bertcl.core.example import Example
from bertcl.data.language import MULTILINGUAL_VOCABULARY
from bertcl.data.prose import CJK, is_one_line, is_within_word, respell, restore, sentences, windows
from bertcl.data.spans import Span, locate, subject
from bertcl.runtime.rows import Encoding

_WORD = re.compile(rf"[^\W\d_{CJK}]+|[^\W\d_]")


@dataclass(frozen=True, slots=True)
class Tokens:
    """A text's token ids, and the characters that each covers."""

    ids: list[int]
    starts: list[int]
    ends: list[int]

    def covering(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def __getitem__(self, part: slice) -> "Tokens":
        return Tokens(self.ids[part], self.starts[part], self.ends[part])

    def words(self, text: str) -> Iterator[range]:
        edges = [index for index in range(len(self.ids) + 1) if self.is_edge(text, index)]
        return map(range, edges, edges[1:])

    def is_edge(self, text: str, index: int) -> bool:
        """Whether a word may start or end just before this token."""
        if not 0 < index < len(self.ids):
            return True
        edge, before = self.starts[index], self.ends[index - 1]
        # Byte-level tokenizers split an emoji into tokens that all cover the same character.
        return not (edge < before or (edge == before and is_within_word(text, edge)))


class Encoded(NamedTuple):
    ids: list[int]
    offsets: list[Span]


class Piece(NamedTuple):
    """A run of tokens that fits the encoder, with its text's number, and its sentence and that sentence's place."""

    text: int
    offset: int
    sentence: str
    tokens: Tokens


@dataclass(frozen=True, slots=True)
class Passage:
    """As much of a numbered text as fits the encoder. Ranges count the tokens of its row, [CLS] among them."""

    number: int
    text: str
    tokens: Tokens
    row: Encoding

    def covering(self, span: Span) -> range:
        covered = self.tokens.covering(*span)
        return range(covered.start + 1, covered.stop + 1)

    def place(self, tokens: range) -> Span:
        start, end = self.tokens.starts[tokens.start - 1], self.tokens.ends[tokens.stop - 2]
        return end - len(self.text[start:end].lstrip()), end

    def is_phrase(self, start: int, stop: int) -> bool:
        """Whether these tokens are whole words of one line, and more than punctuation."""
        whole = self.tokens.is_edge(self.text, start - 1) and self.tokens.is_edge(self.text, stop - 1)
        words = self.text[slice(*self.place(range(start, stop)))] if whole else ""
        return any(map(str.isalnum, words)) and is_one_line(words)


class Frame(NamedTuple):
    """The ids of an encoder's special tokens, how many separate a pair, and how long a row can be."""

    cls: int
    sep: int
    mask: int
    unknown: int | None
    separators: int
    positions: int


class Tokenizer:
    def __init__(self, backend: Backend, frame: Frame, layout: str, max_tokens: int) -> None:
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True  # A review that says "[SEP]" is still only text.
        self.backend, self.frame, self.layout = backend, frame, layout
        self.cls, self.sep, self.mask, self.unknown, separators, self.positions = frame
        self.max_tokens, self.divider = min(max_tokens, self.positions), [self.sep] * separators
        self.vocabulary = backend.get_vocab_size(with_added_tokens=False)
        self.ask, self.answer, self.stop = (words.ids for words in self.split([" The", " is", "."]))

    def split(self, texts: Sequence[str]) -> list[Tokens]:
        """Tokenise each distinct text once, in its ordinary spelling. Offsets count the text as it was given."""
        ids_of = cache(self._ids_of)
        distinct = {text: respell(text, ids_of) for text in dict.fromkeys(texts)}
        encodings = self._encode([plain for plain, _ in distinct.values()])
        found = {}
        for (text, (_, places)), encoding in zip(distinct.items(), encodings, strict=True):
            offsets = restore(encoding.offsets, places)
            found[text] = Tokens(encoding.ids, [start for start, _ in offsets], [end for _, end in offsets])
        return [found[text] for text in texts]

    def rows(self, examples: Sequence[Example]) -> list[Encoding]:
        """A row for each example. A long text is cut to a window around its aspect."""
        examples = [subject(example) for example in examples]
        texts = self.split([example.text for example in examples])
        aspects = self.split([" " + example.aspect.strip() for example in examples])
        passages: dict[str, list[Passage]] = {}
        rows = []
        for example, text, aspect in zip(examples, texts, aspects, strict=True):
            place = locate(example)
            if self.layout == "span" and place and text.covering(*place):
                if example.text not in passages:
                    passages[example.text] = list(self._passages(0, example.text, text))
                its = passages[example.text]
                passage = its[bisect_right(its, place[0], key=lambda each: each.tokens.ends[-1])]
                rows.append(replace(passage.row, reads=(passage.covering(place),)))
                continue
            name = aspect.ids[: self.max_tokens // 4] or [self.sep if self.unknown is None else self.unknown]
            rows.append(self._row(text.ids, name, text.covering(*place) if place else range(0)))
        return rows

    def windows(self, tokens: Tokens, longest: int | None = None, text: str = "") -> Iterator[slice]:
        """Runs of a text's tokens that fit the encoder."""
        return windows(tokens.starts, tokens.ends, min(longest or self.max_tokens, self.positions) - 2, text)

    def passages(self, texts: Sequence[str]) -> list[Passage]:
        """Each text whole, or if it is too long, cut between sentences."""
        return [each for n, tokens in enumerate(self.split(texts)) for each in self._passages(n, texts[n], tokens)]

    def _passages(self, number: int, text: str, tokens: Tokens) -> Iterator[Passage]:
        for window in self.windows(tokens, text=text):
            yield Passage(number, text, tokens[window], self.plain(tokens.ids[window]))

    def sentences(self, texts: Sequence[str]) -> list[Piece]:
        found = [(n, start, text[start:end]) for n, text in enumerate(texts) for start, end in sentences(text)]
        split = zip(found, self.split([sentence for _, _, sentence in found]), strict=True)
        return [Piece(*sentence, tokens[window]) for sentence, tokens in split for window in self.windows(tokens)]

    def unreadable(self, texts: Sequence[str]) -> bool:
        """Whether many of the words are unknown to a one-language vocabulary, or fall apart into crumbs."""
        if self.vocabulary > MULTILINGUAL_VOCABULARY:
            return False
        texts = [text[:500] for text in texts[:64]]
        lost = []
        for text, tokens in zip(texts, self.split(texts), strict=True):
            for word in _WORD.finditer(text):
                pieces = [tokens.ids[index] for index in tokens.covering(*word.span())]
                lost.append(self.unknown in pieces or (len(pieces) > 1 and len(word[0]) < 3 * len(pieces)))
        return sum(lost) > 0.25 * len(lost) + 3

    def plain(self, ids: Sequence[int]) -> Encoding:
        """A row of text alone, with every token read out."""
        return Encoding([self.cls, *ids, self.sep], len(ids) + 2)

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        return [Encoded(each.ids, each.offsets) for each in self.backend.encode_batch(texts, add_special_tokens=False)]

    def _ids_of(self, word: str) -> list[int] | None:
        ((ids, _),) = self._encode([f" {word}"])
        return None if self.unknown in ids else ids

    def _row(self, text: list[int], aspect: list[int], span: range) -> Encoding:
        if self.layout == "prompt":
            before, after = [self.cls], [*self.ask, *aspect, *self.answer, self.mask, *self.stop, self.sep]
        else:
            before, after = [self.cls, *aspect, *self.divider], [self.sep]
        room = self.max_tokens - len(before) - len(after)
        first = max(0, min((span.start + span.stop - room) // 2, span.start, len(text) - room))
        window = text[first : first + room]
        ids = before + window + after
        shift = len(before) - first
        inside = range(span.start + shift, min(span.stop, first + room) + shift)
        if self.layout == "prompt":
            named, mask = len(before) + len(window) + len(self.ask), len(ids) - len(self.stop) - 2
            return Encoding(ids, len(ids), (range(mask, mask + 1), inside or range(named, named + len(aspect))))
        if self.layout == "span":
            return Encoding(ids, len(before), (range(1, 1 + len(aspect)),))
        if self.layout == "pair":
            return Encoding(ids, len(before), (range(1), inside or range(1, 1 + len(aspect))))
        return Encoding(ids, len(before), (range(1),))
