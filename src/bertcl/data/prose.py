"""Text as people write it: its ordinary spelling, its sentences, and where to cut it.

It imports nothing of bertcl, because an export's example carries a copy of it.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Container, Iterator, Sequence

# Chinese and Japanese put no space between words, so their characters never make a match part of a longer word.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
CJK = f"{UNSPACED}\u3000-\u303f\uff00-\uffef"  # with their punctuation
_PHRASE_SPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer put spaces between phrases.

_BREAK = r"(?i:</?(?:br|p|div|li)\s?/?>)"
BUTTON = r"(?:READ MORE|(?<=[\s.!…])(?:Read|See|Show) [Mm]ore)[\s.…]{0,4}$"  # A scraper took it for text.
ENTITY = r"&(?:amp;)?(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,30});"
TAG = rf"{_BREAK}|(?i:</?(?:b|i|u|em|strong|span|ul|ol)>)"
_STRAIGHT = str.maketrans("‘’‚‛′´`“”„‟″…\u00a0", "'''''''\"\"\"\"\". ")
_IRREGULAR = re.compile(
    rf"(?P<button>{BUTTON})|(?P<entity>{ENTITY})|(?P<tag>{TAG})"
    r"|(?P<mark>[‘’‚‛′´`“”„‟″…\u00a0])"
    r"|(?P<emoji>[\U0001f000-\U0001faff\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff][\ufe0f\u200d]*)"
    rf"|(?P<gap>(?<=[{CJK}]) +(?=[{CJK}]))"
    r"|(?P<broken>[\ud800-\udfff])"
    r"|(?P<handle>@\w{0,30}[a-z][A-Z]\w{0,30})"  # One name, which is kept whole.
    r"|(?P<glued>(?<=[a-z]{2})[A-Z](?=[A-Z]{2})|(?<=[a-z]{3})[A-Z](?=[a-z]))"
    r"|(?P<stretched>\b(?=[A-Za-z]{0,20}?(?P<letter>[A-Za-z])(?P=letter){2})[A-Za-z]{4,60}\b)"
)
_SHOUTED = re.compile(r"\b(?:[A-Z][A-Z']{1,30}[ ,!]{1,3}){2,}[A-Z][A-Z']+\b")
_WITHIN_WORD = re.compile(rf"(?!(?<=[a-z]{{2}})[a-z][A-Z])[^\W_{UNSPACED}{_PHRASE_SPACED}]{{2}}")  # "niceBest" is two.
_RUN = re.compile(r"(.)\1{2,}")
_LINE_END = re.compile(rf"\n\s*+(?![a-z])|(?:{_BREAK}\s*)+")  # A line that goes on in lower case was only wrapped.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\.\.\.)(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e)\.)"
    r"(?:\s+|(?<=[a-z]{2}.)(?=[A-Z][a-z ]))"
    r"|(?<=[。！？])(?![。！？])\s*"
    rf"|{_LINE_END.pattern}"
)

Spelling = Callable[[str], Sequence[int] | None]
"""The token ids of a word, or None if the vocabulary cannot spell it."""


def respell(text: str, ids_of: Spelling) -> tuple[str, list[tuple[int, int]] | None]:
    """The text as an encoder reads it best. If any character moved, also the place in `text` that each came from."""
    text, pieces, places, done = _SHOUTED.sub(lambda match: match[0].lower(), text), [], [], 0
    for match in _IRREGULAR.finditer(text):
        (start, end), plain = match.span(), _plain(match, ids_of)
        pieces += [text[done:start], plain]
        places += [(at, at + 1) for at in range(done, start)] + [(start, end)] * len(plain)
        done = end
    if not pieces:
        return text, None
    return "".join(pieces) + text[done:], places + [(at, at + 1) for at in range(done, len(text))]


def restore(offsets: list[tuple[int, int]], places: list[tuple[int, int]] | None) -> list[tuple[int, int]]:
    """Offsets in a respelled text, as offsets in the user's own."""
    if places is None:
        return offsets
    return [
        (places[min(start, len(places) - 1)][0], places[max(start, end - 1, 0) % len(places)][1])
        for start, end in offsets
    ]


def sentences(text: str) -> list[tuple[int, int]]:
    gaps = [gap.span() for gap in _SENTENCE_END.finditer(text)]
    return list(zip([0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)], strict=True))


def is_within_word(text: str, at: int) -> bool:
    """Whether no opinion or aspect may start or end at this offset."""
    is_mark = at < len(text) and unicodedata.category(text[at]).startswith("M")  # such as a vowel sign in Hindi
    return at > 0 and (is_mark or bool(_WITHIN_WORD.match(text, at - 1)))


def is_one_line(words: str) -> bool:
    return not _LINE_END.search(words)


def windows(starts: Sequence[int], ends: Sequence[int], room: int, text: str = "") -> Iterator[slice]:
    """Cut tokens into runs of at most `room`: between the sentences of `text` if it can, or else at a space."""
    breaks: Container[int] = {bisect_right(ends, at) for at, _ in sentences(text)} if len(starts) > room else ()
    first = 0
    while first < len(starts):
        limit = first + room
        cuts = range(limit, first + room // 2, -1) if limit < len(starts) else ()
        spaces = (cut for cut in cuts if starts[cut] > ends[cut - 1])
        last = next((cut for cut in cuts if cut in breaks), None) or next(spaces, limit)
        yield slice(first, last)
        first = last


def _plain(match: re.Match[str], ids_of: Spelling) -> str:
    found, kind = match[0], match.lastgroup
    if kind == "entity" and (found := html.unescape(html.unescape(found))) != match[0]:
        return respell(found, ids_of)[0]
    if kind == "emoji":  # One that the vocabulary lacks would make the whole word that it touches unknown.
        return f" {found[0]} " if ids_of(found[0]) else " "
    if kind == "stretched" and len(set(word := found.lower())) > 1 and len(ids_of(word) or "??") > 1:
        # Vocabularies list common words first, so "goood" is "good" and "sooo" is "so". Only "to" outranks its double.
        spellings = [_RUN.sub(short, word) for short in (r"\1\1", r"\1")]
        return min(spellings, key=lambda each: (each == "to", len(ids := ids_of(each) or [0] * 9), max(ids)))
    plain = {"button": "", "tag": " ", "gap": "", "broken": "\ufffd", "glued": f" {found}"}
    return plain.get(kind or "", found.translate(_STRAIGHT))
