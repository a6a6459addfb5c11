"""What in an export is no customer's review: a second copy of one, or the company's own words."""

import re
from collections.abc import Sequence

from bertcl.data.cells import Cells, cell_text
from bertcl.data.headings import words_of

REPEATED = "a second copy of a review, id included"
COMPANY = "written by the company"

_ID = re.compile(r"((review|comment|feedback|response|submission|ticket|tweet|post|message) ?)?(id|uuid)")
_SENDER = re.compile(r"(author|sender|speaker|user|message)( (type|role))?|role|from|direction")
_CUSTOMERS = {"customer", "client", "user", "end-user", "end_user", "contact", "visitor", "inbound", "incoming"}
_COMPANY = {"agent", "support", "admin", "bot", "assistant", "company", "business", "outbound", "outgoing"}
_WHO = "(?i:owner|management|manager|business|developer|company|seller|hotel|host|restaurant|property)"
_REPLY = re.compile(
    rf"(?:^|(?<=[.!?)] )|(?<=[.!?)]))(?:(?:Response|Reply) from (?:(?:the )?{_WHO}|[A-Z][\w .&'-]{{1,40}}?)"
    rf"|(?=[A-Z]){_WHO}(?:['’]s)? (?i:response|reply|replied|responded))"
    r" ?(?:(?:\([^)\n]{1,30}\))?:|\r?\n|\w{1,2} \w+ ago\b)",
    re.MULTILINE,
)


class RowFilter:
    """Tells which rows of one table are left out."""

    def __init__(self, names: Sequence[str], sample: Sequence[Cells]) -> None:
        self._names, self._seen = names, set[int]()
        self._id = next((name for name in names if _ID.fullmatch(words_of(name))), None)
        self._company: dict[str, set[str]] = {}  # column -> the values that mark the company's rows
        for name in names:
            if words_of(name) in ("inbound", "is inbound", "incoming", "is customer", "from customer"):
                self._company[name] = {"false", "0", "no"}
            elif _SENDER.fullmatch(words_of(name)) and _CUSTOMERS & {_value(cells, name) for cells in sample}:
                self._company[name] = _COMPANY

    def reason(self, cells: Cells, text: str) -> str | None:
        if any(_value(cells, name) in values for name, values in self._company.items()):
            return COMPANY
        if self._id and _value(cells, self._id):
            # A bare "id" may be the product's, so then every cell has to be the same.
            names = self._names if words_of(self._id) == "id" else [self._id]
            if (key := hash((text, *(cell_text(cells.get(name)) for name in names)))) in self._seen:
                return REPEATED
            self._seen.add(key)
        return None


def split_reply(text: str) -> tuple[str, str]:
    """A review's own words, and the reply that a site printed under them."""
    found = _REPLY.search(text) if "Re" in text or " re" in text else None
    return (text[: found.start()].rstrip(), text[found.start() :]) if found else (text, "")


def _value(cells: Cells, name: str) -> str:
    return cell_text(cells.get(name)).strip().casefold()
