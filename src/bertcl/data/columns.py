"""Which column of a table holds what."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from bertcl.core.errors import DataError
from bertcl.data.options import ReadOptions

# Names without case, spaces or punctuation, surest first. Two columns of one rank are for the user to choose between.
_NAMES = {
    "text": (
        "text",
        "sentence sentencetext reviewtext reviewstext reviewbody reviewcontent commenttext "
        "文本 句子 评论内容 评价内容 評論內容",
        "review comment feedback tweet texts sentences reviews comments texto texte 评论 评价 評論 正文",
        "content body message 内容 內容",
    ),
    "aspect": (
        "aspect",
        "aspectterm term aspectword 方面 方面词 方面詞 属性词 评价对象",
        "span target opiniontarget aspects aspectterms opinions aspecto 属性 屬性 目标",
        "feature entity attribute 特征",
    ),
    "label": (
        "label",
        "polarity sentiment sentimentlabel sentimentpolarity aspectpolarity aspectsentiment 标签 情感极性 情感倾向",
        "labels polarities sentiments class polaridad 標籤 情感 极性 極性 情绪",
    ),
    "start": ("start", "from begin startindex startchar charstart startoffset 开始 起始 开始位置 起始位置"),
    "end": ("end", "to endindex endchar charend endoffset 结束 结束位置"),
    "category": ("aspectcategory 方面类别", "category 类别 類別", "topic 主题"),
    "opinion": (
        "opinion",
        "opinionterm opinionterms opinionword opinionwords opinionexpression polarexpression 观点词",
    ),
    "opinion_start": ("opinionstart", "opinionfrom"),
    "opinion_end": ("opinionend", "opinionto"),
    "ordinal": ("ordinal",),
    "occurrence": ("occurrence",),
}
_RANKS = {
    name: (role, rank) for role, ranks in _NAMES.items() for rank, names in enumerate(ranks) for name in names.split()
}
NAMEABLE = ("text", "aspect", "label", "start", "end", "category")
FOR_REVIEWS = "For whole reviews with no aspects marked, use `bertcl analyze`, and see `bertcl check --reviews`."


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold() if len(name) < 200 else ""


def find_roles(names: Sequence[str], options: ReadOptions, wanted: Sequence[str] = tuple(_NAMES)) -> dict[str, str]:
    """Role -> column name, from the options first and the usual names second."""
    roles = {role: named_column(names, given, f"--{role}-column") for role, given in _given(options).items()}
    ranked: dict[str, dict[int, list[str]]] = {}
    for name in names:
        role, rank = _RANKS.get(_key(name), ("", 0))
        if role in wanted and role not in roles and name not in roles.values():
            ranked.setdefault(role, {}).setdefault(rank, []).append(name)
    for role, ranks in ranked.items():
        first, *others = ranks[min(ranks)]
        if others and role in NAMEABLE:
            raise DataError(
                f"the columns {first!r} and {others[0]!r} could both be the {role}. "
                f"Choose one with --{role}-column, by its name or its number."
            )
        roles[role] = first
    return {role: roles[role] for role in _NAMES if role in roles}


def role_of(name: str) -> str | None:
    return _RANKS.get(_key(name), (None, 0))[0]


def rank_of(name: str) -> int:
    """How sure its role is, from 0 for the role's own name."""
    return _RANKS[_key(name)][1]


def text_options(options: ReadOptions) -> list[str | int]:
    given = options.get("text")
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [str(given)]


def named_column(names: Sequence[str], given: str | int, option: str) -> str:
    given = str(given)
    if given in names:
        return given
    if _is_number(given) and 1 <= int(given) <= len(names):
        return names[int(given) - 1]
    for name in names:
        if _key(name) == _key(given) != "":
            return name
    raise DataError(f"{option} is {given!r}, but the columns are {listed(names)}.")


def header_score(cells: Sequence[str], options: ReadOptions) -> int:
    """How many roles a row would name if it were the header."""
    keys = {_key(cell[:200]) for cell in cells} - {""}
    given = {role for role, name in _given(options).items() if _key(str(name)) in keys and not _is_number(str(name))}
    return len(given | {_RANKS[key][0] for key in keys if key in _RANKS})


def numbers_given(options: ReadOptions) -> bool:
    return any(_is_number(str(name).removeprefix("column ")) for name in text_options(options))


def unique_names(cells: Sequence[str]) -> list[str]:
    """A header whose every column has a name of its own. Padding keeps a repeated name recognisable as one."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        if name in names:
            name += "_" * number if role_of(name) else f" ({number})"
        names[name] = None
    return list(names)


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names[:12]) + (", ..." if len(names) > 12 else "")


def _given(options: ReadOptions) -> dict[str, Any]:
    given = {role: options.get(role) for role in NAMEABLE} | {"text": next(iter(text_options(options)), None)}
    return {role: name for role, name in given.items() if name is not None}


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10
