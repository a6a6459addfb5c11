"""The many spellings of three polarities, and what to say about labels that are none of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from bertcl.core.example import POLARITIES
from bertcl.data.options import ReadOptions

CONFLICT = "conflict"
SIGNED = {"-1": "negative", "0": "neutral", "1": "positive"}

_SPELLINGS = {
    "positive": "pos + positiv positif positivo positiva 正面 正向 积极 正 好评 褒义 積極 好評",
    "negative": "neg - negativ négatif negativo negativa 负面 负向 消极 负 差评 贬义 負面 負向 消極 差評",
    "neutral": "neu neut neutre neutro 中性 中立 中评 中評",
    CONFLICT: "冲突",
}
_WORDS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in (label, *spellings.split())}
_INTEGER = re.compile(r"\+?(-?(?:0|[1-9][0-9]*))(?:[.,]0+)?")
_MOST_COMPARED = 200  # looking for typos compares every pair


def spell(label: str | None) -> str | None:
    """A polarity in its one spelling, a whole number without `+` or `.0`, and any other label as given."""
    if label is None or label in POLARITIES:
        return label
    label = " ".join(label.split())
    folded = unicodedata.normalize("NFKC", label).casefold().replace("−", "-").replace("–", "-")
    if number := _INTEGER.fullmatch(folded):
        return number[1]
    return _WORDS.get(folded.rstrip(".。"), label) or None


class Labels:
    """Spells labels and applies the user's mapping."""

    def __init__(self, options: ReadOptions) -> None:
        pairs = (options.get("labels") or {}).items()
        self.mapping = {(spell(str(old)) or "").casefold(): spell(str(new)) for old, new in pairs}

    def __call__(self, label: str | None) -> str | None:
        label = spell(label)
        return self.mapping.get(label.casefold(), label) if label and self.mapping else label


def is_polarity(label: str | None) -> bool:
    return label in POLARITIES or label == CONFLICT


def are_signed(labels: Collection[str]) -> bool:
    """Whether the numbers are -1/0/1. Without a -1, nothing says that 0 is neutral."""
    return "-1" in labels and all(label in SIGNED or is_polarity(label) for label in labels)


def label_notes(counts: Counter[str]) -> Iterator[str]:
    if numbers := sorted(label for label in counts if _INTEGER.fullmatch(label)):
        mapping = "0=negative,1=positive" if numbers == ["0", "1"] else "0=negative,1=neutral,2=positive"
        yield (
            f"The labels {', '.join(numbers[:10])} are numbers, and are learned as given, not as polarities. "
            f"If they are polarities, say which is which, for example --labels {mapping}"
        )
    commoner = {polarity: polarity for polarity in POLARITIES}
    for label, count in counts.most_common(_MOST_COMPARED):
        if meant := near_miss(label, commoner.values()):
            yield (
                f"The label {label!r} ({count:,} of the rows) looks like a typo of {meant!r}. "
                f'If it is, mend the file or pass --labels "{label}={meant}"'
            )
        commoner.setdefault(label.casefold(), label)


def near_miss(label: str, others: Iterable[str]) -> str | None:
    """The label that this one may be a typo of. "very negative" and "4 stars" are close to others on purpose."""
    rivals = {other.casefold(): other for other in others if _digits(other) == _digits(label)}
    alike = [other for other in rivals if abs(len(other) - len(label)) <= 2]
    close = get_close_matches(label.casefold(), alike, n=1, cutoff=0.8)
    return rivals[close[0]] if close and label not in POLARITIES else None


def _digits(label: str) -> str:
    return re.sub(r"[^\d-]", "", label)
