"""The opinions of a cell that holds a list: of terms, spans, tuples or objects."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from bertcl.data import limits
from bertcl.data.annotations import Roles, cell_opinion, cell_place
from bertcl.data.cells import Cells, as_list, cell_text, offsets
from bertcl.data.columns import find_roles, role_of
from bertcl.data.labels import is_polarity, spell
from bertcl.data.marks import TOO_MANY, Link, Mark, marked_opinions
from bertcl.data.record import Annotation
from bertcl.data.tuples import Tuples

_USUAL_LISTS = ("spans", "targets", "entities")  # need no labels to be known as lists of aspects
_NOT_A_LIST = Annotation(problem="a list of aspects must hold terms, spans, tuples or objects with an aspect")


class Lists:
    """A column of lists. Lists of the same length in other columns, as of labels, run beside it."""

    def __init__(self, column: str, roles: Roles, sample: Sequence[Cells]) -> None:
        self.column = column
        main = "category" if roles.get("category") == column else "aspect"
        self._roles = {role: name for role, name in roles.items() if role != "text" and name != column} | {main: column}
        beside = {name for cells in sample for name in cells if name == "relations" or role_of(name) == "label"}
        self._tags = sorted(beside - {column, "relations"})
        self.columns = {column, "relations"} | {
            name for name in (*self._roles.values(), *beside) if any(as_list(cells.get(name)) for cells in sample)
        }
        texts = (cell_text(cells.get(roles.get("text", ""))) for cells in sample)
        lists = (as_list(cells.get(column)) or [] for cells in sample)
        self._tuples = Tuples.judging(list(zip(texts, lists, strict=True)), may_name_categories=True)

    def opinions(self, text: str, cells: Cells) -> list[Annotation]:
        items = _items(cells.get(self.column))
        if items is None:
            return [Annotation(problem="the list of aspects is cut short, or is longer than the limit")]
        if len(items) > limits.SPANS:
            return [TOO_MANY]
        opinions, marks, tuples = [], [], []
        tags = [found for name in self._tags if len(found := _items(cells.get(name)) or []) == len(items)]
        if items and not any(isinstance(item, dict | list | tuple) for item in items):
            return self._side_by_side(text, cells, len(items))
        for index, item in enumerate(items):
            item = _flattened(item) if isinstance(item, dict) else item
            if mark := _mark(item):
                mark.tags += [cell_text(each[index]) for each in tags]
                marks.append(mark)
            elif isinstance(item, dict):
                opinions += _object_opinions(text, item)
            else:
                tuples.append(item)
        opinions += self._tuples.opinions(text, tuples)
        return opinions + marked_opinions(text, marks, _links(cells.get("relations"))) if marks else opinions

    def _side_by_side(self, text: str, cells: Cells, count: int) -> list[Annotation]:
        lists = {
            name: found
            for name in self._roles.values()
            if name in self.columns or count == 1
            if (found := _items(cells.get(name)))
        }
        if any(len(found) != count for found in lists.values()):
            return [Annotation(problem="the row's lists are of different lengths")]
        rows = (dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True))
        return [cell_opinion(text, row, self._roles) or _NOT_A_LIST for row in rows]


def find_lists(names: Sequence[str], sample: Sequence[Cells], roles: Roles) -> Lists | None:
    """The column of lists that holds a table's annotations, whatever its name."""

    def lists_in(name: str | None) -> list[list[Any]]:
        cells = [row[name] for row in sample if name and cell_text(row.get(name)).strip()]
        lists = [found for cell in cells if (found := as_list(cell)) is not None]
        return lists if 2 * len(lists) > len(cells) else []

    has_labels = bool(lists_in(roles.get("label")))
    if "aspect" in roles:
        return Lists(roles["aspect"], roles, sample) if has_labels or lists_in(roles["aspect"]) else None
    for name in sorted(names, key=lambda name: name != roles.get("label")):
        items = [item for found in lists_in(name) for item in found]
        if name != "relations" and items and 2 * sum(_is_annotation(item, name) for item in items) > len(items):
            return Lists(name, roles, sample)
    return Lists(roles["category"], roles, sample) if has_labels and lists_in(roles.get("category")) else None


def _is_annotation(item: Any, column: str) -> bool:
    if isinstance(item, dict):
        roles = _roles(tuple(_flattened(item)))
        has_place = bool(roles.keys() & {"aspect", "start", "category"})
        return (has_place and "label" in roles) or (column in _USUAL_LISTS and (has_place or "text" in roles))
    if isinstance(item, list | tuple) and len(item) > 1:
        return bool(_mark(item)) or any(isinstance(each, str) and is_polarity(spell(each)) for each in item[1:])
    return column == "targets" and isinstance(item, str)


def _items(cell: Any) -> list[Any] | None:
    """A lone value is a list of one. None is a list that cannot be read."""
    if (found := as_list(cell)) is not None:
        return found
    text = cell_text(cell).strip()
    return None if text.startswith("[") else [text] * bool(text)


@lru_cache(maxsize=256)
def _roles(keys: tuple[str, ...]) -> Roles:
    return find_roles(keys, {})


def _flattened(item: Mapping[Any, Any]) -> dict[str, Any]:
    """An object with its `location` or `value` lifted into it."""
    flat: dict[str, Any] = {}
    for key, value in item.items():
        if isinstance(value, dict) and key in ("location", "value", "position", "span", "offsets"):
            flat |= {str(inner): cell for inner, cell in value.items()}
        elif isinstance(value, list) and len(value) == 2 and all(isinstance(each, int) for each in value):
            flat |= {"start": value[0], "end": value[1]} if key in ("location", "position", "span", "offsets") else {}
        else:
            flat[str(key)] = value
    return flat


def _mark(item: Any) -> Mark | None:
    """A span that is known by its offsets or as `text`, and not as an aspect by name."""
    if isinstance(item, list | tuple):
        is_span = len(item) == 3 and [type(each) for each in item] == [int, int, str]
        return Mark(item[0], item[1], [item[2]], id=str(item[0])) if is_span else None
    if not isinstance(item, dict) or "aspect" in (roles := _roles(tuple(item))) or not roles.keys() & {"text", "start"}:
        return None
    words, start, end = (cell_text(item.get(roles.get(role, ""))) for role in ("text", "start", "end"))
    keys = [key for key in item if role_of(key) in ("label", "category")]
    tags = [cell_text(tag) for key in keys for tag in _items(item[key]) or ()]
    return Mark(
        *cell_place(words, start, end if "end" in roles else None), tags, words, cell_text(item.get("id", start))
    )


def _object_opinions(text: str, item: dict[str, Any]) -> list[Annotation]:
    roles = dict(_roles(tuple(item)))
    for role, start, end in ("aspect", "start", "end"), ("opinion", "opinion_start", "opinion_end"):
        if isinstance(value := item.get(roles.get(role, "")), list):
            item[roles[role]], place = _quoted(text, value)
            item[start], item[end] = place
            roles |= {start: start, end: end}
    if isinstance(label := item.get(roles.get("label", "")), list) and len(label) == 1:
        item[roles["label"]] = label[0]
    if item.get(roles.get("aspect", "")) == "noaspectterm":
        return []
    return [cell_opinion(text, item, roles) or _NOT_A_LIST]


def _quoted(text: str, value: list[Any]) -> tuple[str, tuple[int | None, int | None]]:
    """Words given as tokens, or as SemEval-2022's pieces and places: `[["zoom", "lens"], ["4:8", "9:13"]]`."""
    if not (len(value) == 2 and all(isinstance(each, list) for each in value)):
        return " ".join(map(cell_text, value)) or "NULL", (None, None)
    edges = [edge for place in value[1] for edge in offsets(cell_text(place), "") if edge is not None]
    if len(value[0]) > 1 and edges and max(edges) - min(edges) <= limits.SPANS:
        return text[min(edges) : max(edges)], (min(edges), max(edges))
    return " ".join(map(cell_text, value[0])) or "NULL", (min(edges, default=None), max(edges, default=None))


def _links(cell: Any) -> list[Link]:
    """Relations as Label Studio, doccano and Prodigy write them."""
    links = []
    for item in as_list(cell) or ():
        if isinstance(item, dict):
            spans = [item.get("head_span"), item.get("child_span")]
            ends = [span.get("start") for span in spans if isinstance(span, dict)]
            one, other = ends if len(ends) == 2 else (item.get("from_id"), item.get("to_id"))
            tag, *_ = _items(item.get("labels") or item.get("label") or item.get("type")) or [""]
            links.append(Link(cell_text(one), cell_text(other), cell_text(tag)))
    return links
