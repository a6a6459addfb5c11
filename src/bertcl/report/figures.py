"""The pictures. Each function takes plain numbers and names, and is called within `style()`."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, set_cell_size

ABSENT, UNUSED, BORROWED, OWNED = range(4)
MOST_NAMED = 40
"""With more domains than this, an axis gives their numbers and not their names."""

_INK = "#1c2530"  # The page's own colour of text,
_FAINT = "#dde2e7"  # and of lines.
_UNIT_COLOURS = {ABSENT: "white", UNUSED: _FAINT, BORROWED: "#e8871e", OWNED: "#1f5f99"}
_MOST_ANNOTATED = 25  # With more columns, a cell is too narrow for its number.
_CELL = 0.4  # Inches, enough for three digits.
_LARGEST_GRID = 9.0  # Inches, so that it fits the page.
_STYLE = {
    "text.parse_math": False,  # A name with two dollar signs is not a formula.
    "svg.fonttype": "none",  # The browser then sets the text, and has fonts for more scripts than matplotlib has.
    "svg.hashsalt": "bertcl",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.edgecolor": _FAINT,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]):
        yield


def curves(lines: Mapping[str, Sequence[float]], title: str) -> Figure:
    """A line for each method, the first one bold. NaN leaves a gap."""
    figure = Figure((7.5, 4))
    axes = figure.add_subplot(xlabel="domains learned", ylabel="mean accuracy on the domains so far (%)")
    for number, (values, marker) in enumerate(zip(lines.values(), cycle("osD^vPX"))):
        bold = {"color": _INK, "linewidth": 2.4, "zorder": 3} if number == 0 else {"linewidth": 1.2}
        alone = np.isfinite(values).sum() == 1
        axes.plot(range(1, len(values) + 1), values, marker=marker, markersize=8 if alone else 3.5, **bold)
    axes.set_title(_label(title, 90), loc="left", fontsize="medium")
    axes.xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
    axes.grid(axis="y", color=_FAINT)
    axes.spines[["top", "right"]].set_visible(False)
    # Named afterwards, since some versions of matplotlib drop a label that begins with an underscore.
    legend = axes.legend(axes.lines, ["-"] * len(lines), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set_text(_label(name))
    return figure


def heatmap(
    values: np.ndarray, rows: Sequence[str], columns: Sequence[str], titles: tuple[str, str, str], low: float
) -> Figure:
    """values: [rows, columns], from `low` to 100, or NaN. `titles` are of the rows, the columns and the values."""
    figure, axes = _grid(rows, columns, *titles[:2], height=0.75)
    image = axes.imshow(
        values, cmap="Blues", vmin=low, vmax=100, aspect="auto", interpolation="none", extent=_extent(rows, columns)
    )
    figure.colorbar(image, axes.inset_axes((1.03, 0.25, 0.15 / figure.get_figwidth(), 0.5)), label=titles[2])
    if len(columns) <= _MOST_ANNOTATED:
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column]
            colour = "white" if value > low + 0.6 * (100 - low) else _INK
            axes.text(column + 1, row + 1, f"{value:.0f}", ha="center", va="center", color=colour, in_layout=False)
    return figure


def unit_map(states: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> Figure:
    """states: [rows, columns, adapters, units], each of them ABSENT, UNUSED, BORROWED or OWNED."""
    figure, axes = _grid(rows, columns, "used by", "units brought by", height=1)
    if len(columns) > MOST_NAMED:  # A single unit would be smaller than a pixel.
        states = states.max((2, 3), keepdims=True)
    else:
        states = np.pad(states, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=ABSENT)
    pixels = states.transpose(0, 2, 1, 3).reshape(len(rows) * states.shape[2], -1)
    colours = to_rgba_array(list(_UNIT_COLOURS.values()))
    axes.imshow(colours[pixels], aspect="auto", interpolation="none", extent=_extent(rows, columns))
    meanings = {OWNED: "its own", BORROWED: "shared, read-only", UNUSED: "masked out"}
    keys = [Patch(color=_UNIT_COLOURS[state], label=meaning) for state, meaning in meanings.items()]
    axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return figure


def inline(figure: Figure) -> str:
    """The figure as an element of a page, without the ids that matplotlib would repeat in the next one."""
    svg = encode(figure, "svg").decode()
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])


def encode(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
        figure.savefig(buffer, format=kind, dpi=150, bbox_inches="tight", metadata=metadata)
    return buffer.getvalue()


def _grid(
    rows: Sequence[str], columns: Sequence[str], ylabel: str, xlabel: str, *, height: float
) -> tuple[Figure, Axes]:
    """Axes with a cell at (column, row), both counted from 1. `height` is a cell's, as a share of its width."""
    cell = min(max(_CELL, 3 / len(columns)), _LARGEST_GRID / len(columns), 1)
    figure = Figure((cell * len(columns), cell * height * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1), xlabel=xlabel, ylabel=ylabel)
    axes.tick_params(length=0)
    if len(columns) > MOST_NAMED:
        axes.locator_params(nbins=20, integer=True)
        axes.grid(color=_FAINT, linewidth=0.5)
        return figure, axes
    axes.set_yticks(range(1, len(rows) + 1), map(_label, rows))
    axes.set_xticks(range(1, len(columns) + 1), map(_label, columns), rotation=45, ha="right", rotation_mode="anchor")
    axes.set_xticks(np.arange(len(columns)) + 0.5, minor=True)
    axes.set_yticks(np.arange(len(rows)) + 0.5, minor=True)
    axes.tick_params(which="minor", length=0)
    axes.grid(which="minor", color=_FAINT, linewidth=0.5)
    return figure, axes


def _extent(rows: Sequence[str], columns: Sequence[str]) -> tuple[float, float, float, float]:
    return 0.5, len(columns) + 0.5, len(rows) + 0.5, 0.5


def _label(name: str, width: int = 32) -> str:
    """Short and on one line. A long name loses its middle, since related names tend to differ at the end."""
    name, half = "".join(each if each.isprintable() else " " for each in name), width // 2
    if cell_len(name) <= width:
        return name
    return f"{set_cell_size(name, half - 1)}…{set_cell_size(name[::-1], half)[::-1]}"
