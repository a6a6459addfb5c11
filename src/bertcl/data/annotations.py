"""The opinion that a row, or one object of a list, gives in its plain cells."""

from collections.abc import Mapping

from bertcl.core.example import NO_OPINION
from bertcl.core.review import HARMS
from bertcl.data.cells import Cells, cell_text, offsets, whole_number
from bertcl.data.record import Annotation, category_words, is_null
from bertcl.data.spans import occurrence

Roles = Mapping[str, str]


def cell_opinion(text: str, cells: Cells, roles: Roles) -> Annotation | None:
    cell = {role: cell_text(cells.get(name)) for role, name in roles.items()}
    aspect, label = cell.get("aspect", ""), cell.get("label", "").strip() or None
    category = category_words(cell["category"]) if "category" in cell and not is_null(cell["category"]) else None
    if not aspect.strip():
        # Beside an aspect column, an unlabelled "category" is as likely to be the product's.
        if category and label != NO_OPINION and (label or "aspect" not in cell):
            opinion = Annotation.implicit(category, label)
        else:
            opinion = Annotation("", label, category=category)
    elif is_null(aspect) and (category or aspect not in text):
        opinion = Annotation.implicit(category, label)
    else:
        start, end = cell_place(aspect, cell["start"], cell.get("end")) if "start" in cell else (None, None)
        for role, first in ("ordinal", 0), ("occurrence", 1):
            if start is None and role in cell and (count := whole_number(cell[role])) is not None:
                start, end = occurrence(text, aspect, count - first) or (None, None)
        opinion = Annotation(aspect, label, start, end, category)
    if "opinion" in cell or "opinion_start" in cell:
        words = "" if is_null(cell.get("opinion", "")) else cell["opinion"]
        start, end = cell_place(words, cell.get("opinion_start", ""), cell.get("opinion_end"))
        opinion = opinion.said(words or (text[start:end] if end else ""), start, end)
        opinion.trait = trait_of(cells)
    return opinion if label or opinion.aspect.strip() else None


def trait_of(cells: Cells) -> str | None:
    """From the columns `request` and `harm`, as `analyze` writes them. None if they do not say."""
    request, harm = (cell_text(cells.get(name)).strip().lower() for name in ("request", "harm"))
    return harm if harm in HARMS else {"true": "request", "false": "plain"}.get(request)


def cell_place(words: str, start: str, end: str | None) -> tuple[int | None, int | None]:
    """Where there is no column of ends, a start is enough."""
    if end is None and (alone := whole_number(start)) is not None:
        return alone, alone + len(words.strip())
    return offsets(start, end or "")
