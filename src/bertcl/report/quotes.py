"""A user's text as the findings show it, and how much of it to quote."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from bertcl.core.pages import CONTROL
from bertcl.data.prose import BUTTON, ENTITY, TAG
from bertcl.report.personal import Edit, personal_data

Span = tuple[int, int]

_LITTER = re.compile(rf"(?P<entity>{ENTITY})|(?P<tag>{TAG})|{BUTTON}|{CONTROL}|[\u200b\u00ad\ufeff]")
_CLAUSE_END = re.compile(r"[.!?…,;:](?!\d)|[。！？，；\n•|()]| [-–—] |\b(?:and|but|though|although|however)\b")
_CONTEXT = 120  # characters on each side of the term


class Shown:
    """A text without what a scraper left in it, such as "&#34;" and "READ MORE", and with personal data masked."""

    def __init__(self, text: str, keep_personal: bool, heading: str = "") -> None:
        self.text = text
        self._passes: list[tuple[list[Span], list[Span]]] = []
        self._edit((*match.span(), _plain(match)) for match in _LITTER.finditer(text))
        if not keep_personal:
            self._edit(personal_data(self.text, heading))

    def span(self, start: int | None, end: int | None) -> Span | None:
        """Where a span of the original is now. One that cuts into a mask takes in all of it."""
        if start is None or end is None:
            return None
        for old, new in self._passes:
            if (at := bisect_right(old, start, key=lambda span: span[0]) - 1) >= 0:
                start = new[at][0] if start < old[at][1] else new[at][1] + start - old[at][1]
            if (at := bisect_left(old, end, key=lambda span: span[0]) - 1) >= 0:
                end = new[at][1] + max(0, end - old[at][1])
        return start, end

    def words(self, span: Span | None) -> str:
        return self.text[slice(*span)] if span else ""

    def _edit(self, edits: Iterable[Edit]) -> None:
        text, done, old, new = "", 0, [], []
        for start, end, replacement in edits:
            text += self.text[done:start] + replacement
            old.append((start, done := end))
            new.append((len(text) - len(replacement), len(text)))
        self.text = text + self.text[done:]
        self._passes.append((old, new))


def _plain(match: re.Match[str]) -> str:
    if match["entity"]:
        return re.sub(CONTROL, "", html.unescape(html.unescape(match[0])))
    return " " if match["tag"] or match[0].isspace() else ""


def clause(text: str, *spans: Span | None) -> Span:
    """The clause that holds the first of the spans that is given, and any others that are close to it."""
    (start, end), *others = [span for span in spans if span] or [(0, len(text))]
    for first, last in others:
        if max(first - end, start - last) <= _CONTEXT // 2:
            start, end = min(start, first), max(end, last)
    before = _CLAUSE_END.split(text[max(0, start - _CONTEXT) : start])[-1]
    after = _CLAUSE_END.split(text[end : end + _CONTEXT], 1)[0]
    if len(before) == _CONTEXT:
        before = before.partition(" ")[2]
    if len(after) == _CONTEXT:
        after = after.rpartition(" ")[0]
    return start - len(before.lstrip()), end + len(after.rstrip())
