"""Tokens with B, I and O tags, as in the benchmark's extraction tasks."""

from collections.abc import Mapping
from typing import Any

from bertcl.data.record import Opinion, Record


def recognises(item: Any) -> bool:
    return isinstance(item, Mapping) and isinstance(item.get("tokens"), list) and isinstance(_tags(item), list)


def record(number: int, item: Any) -> Record:
    if not recognises(item) or len(item["tokens"]) != len(_tags(item)):
        return Record(number, "", problem="needs a list of tokens and as many tags")
    tokens = list(map(str, item["tokens"]))
    text, position, previous = " ".join(tokens), 0, "O"
    spans: list[tuple[int, int]] = []
    for token, tag in zip(tokens, _tags(item), strict=True):
        tag = str(tag)[:1].upper()
        if tag not in ("B", "I", "O"):
            return Record(number, text, problem="a tag is not B, I or O")
        if tag != "O":
            start = spans.pop()[0] if tag == "I" and previous != "O" else position
            spans.append((start, position + len(token)))
        position, previous = position + len(token) + 1, tag
    opinions = [Opinion(text[start:end], None, start, end) for start, end in spans]
    return Record(number, text, opinions, columns={"id": item["id"]} if "id" in item else {})


def _tags(item: Mapping[str, Any]) -> Any:
    return item.get("labels", item.get("tags"))
