"""The words that an opinion's vector stands for."""

import re
from collections.abc import Sequence

from bertcl.data.prose import sentences
from bertcl.data.spans import Span

_JOINT = re.compile(r"[,;()]| - |\b(?:but|and|although|though|however|while|yet|except|also|plus)\b", re.IGNORECASE)
_NOISE = re.compile(r"@\w+|https?://\S+|^(?:Pros|Cons): |#")
_REACH = 90  # characters on either side of the opinion


def clause(text: str, opinion: Span, aspect: Span | None, opinions: Sequence[Span]) -> str:
    """The opinion's sentence, cut at the joints that part it from the other `opinions`, and with its aspect."""
    start, end = next(span for span in reversed(sentences(text)) if span[0] <= opinion[0])
    end = max(end, opinion[1])
    if earlier := [stop for _, stop in opinions if start < stop <= opinion[0]]:
        start = max((joint.end() for joint in _JOINT.finditer(text, max(earlier), opinion[0])), default=max(earlier))
    if later := [first for first, _ in opinions if opinion[1] <= first < end]:
        end = min((joint.start() for joint in _JOINT.finditer(text, opinion[1], min(later))), default=min(later))
    start = max(start, text.rfind(" ", 0, max(0, opinion[0] - _REACH)))
    end = min(end, len(text) if (space := text.find(" ", opinion[1] + _REACH)) < 0 else space)
    outside = aspect and not start <= aspect[0] < end
    return plain(f"{text[slice(*aspect)]} {text[start:end]}" if aspect and outside else text[start:end])


def plain(text: str) -> str:
    """Without handles, links and headings, which say nothing of the problem."""
    return " ".join(_NOISE.sub(" ", text).split()).replace(" ,", ",").rstrip(" .")
