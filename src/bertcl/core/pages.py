"""Self-contained HTML pages. Every value is escaped, and a page loads nothing. A package keeps its own templates."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

PAGE_SUFFIXES = (".html", ".htm")
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
"""Control characters other than tab and line break, marks that reorder text, and halves of characters."""


class Shown:
    """A result that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return render("notebook.html", kind=type(self).__name__, result=self)


def write_page(path: Path, template: str, **values: Any) -> None:
    """Piece by piece, since a page may hold a whole file of reviews."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_environment().get_template(template).generate(values))


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def visible(value: Any) -> Any:
    """A text without control characters. Markup stays markup, and any other value is left as it is."""
    if not isinstance(value, str):
        return value
    text = re.sub(CONTROL, "", value)
    return type(value)(text) if hasattr(value, "__html__") else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(share: float) -> str:
    """With a decimal where the share is small."""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(sorted(Path(__file__).parents[1].glob("*/templates"))),
        autoescape=True,
        finalize=visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "number": "{:,}".format, "percent": percent}
    return environment
