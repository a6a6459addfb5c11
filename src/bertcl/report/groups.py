"""The groups that a column's cells fall into."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from bertcl.data.cells import cell_text
from bertcl.report.dates import DateOrder, are_dates, read_dates
from bertcl.report.periods import choose_calendar
from bertcl.report.quotes import Shown

_MOST_DAYS = 12
_JOIN = re.compile(r"(?<=[^\W\d_])[ _-]+(?=\w)|(?<=\w)[ _-]+(?=[^\W\d_])")  # but not that of "1-2" or "A-"


def read_groups(cells: Iterable[object], column: str, order: DateOrder | None, keep_personal: bool) -> list[str]:
    """Each cell's group. "iPhone 13" and "iphone13" are one, and a column of many dates has a group for each period."""
    texts = list(map(cell_text, cells))
    spellings = {text: " ".join(Shown(text, keep_personal=True).text.split()) for text in set(texts)}
    counts = Counter(spellings[text] for text in texts)
    if len(counts) > _MOST_DAYS and are_dates(filter(None, counts)):
        days = read_dates(texts, column, order)
        calendar = choose_calendar(list(filter(None, days)))
        return [calendar.name(day) if day else "(no date)" for day in days]
    alike = defaultdict(list)
    for spelling, _ in counts.most_common():
        alike[_JOIN.sub("", unicodedata.normalize("NFKC", spelling).casefold().rstrip("."))].append(spelling)
    names, used = dict[str, str](), Counter[str]()
    for its in alike.values():
        name = Shown(its[0], keep_personal, column).text or "(blank)"
        used[name] += 1  # Groups whose names are masked alike stay apart.
        names |= dict.fromkeys(its, name if used[name] == 1 else f"{name} {used[name]}")
    return [names[spellings[text]] for text in texts]
