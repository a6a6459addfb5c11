"""What `Model` is called with, as it is meant, or an error that says what to give."""

import re
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from bertcl.core.errors import BertclError, DataError, warn
from bertcl.core.results import OnProgress

_LONGEST_NAME = 200


def texts(given: Any, also: type = str) -> list[Any]:
    if isinstance(given, Mapping) or hasattr(given, "columns"):  # Iterating over these gives their columns' names.
        raise DataError('Give the column of texts and not the whole table, as in analyze(frame["text"]).')
    listed = list(given) if _is_many(given) else [given]
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str | also):
            raise DataError(f"Review {number} is a {type(text).__name__}, not text. Give a list of strings.")
    return listed


def aspects(given: str | Iterable[str] | None) -> list[str] | None:
    if isinstance(given, str):  # as --aspects takes it
        given = [name.strip() for name in given.split(",")]
    names = [] if given is None else list(given) if _is_many(given) else [given]
    for name in names:
        if not isinstance(name, str):
            raise BertclError(f'An aspect cannot be {name!r:.60}. Give names, as in aspects=["delivery", "price"].')
    return [*map(str, names)] or None


def confidence(given: float | None) -> float:
    if given is not None and not (isinstance(given, Real) and 0 <= float(given) <= 1):
        raise BertclError(f"min_confidence is a probability from 0 to 1, and cannot be {given!r}.")
    return float(given or 0)


def progress(given: OnProgress | None) -> OnProgress | None:
    if callable(given):
        return given
    if given:
        raise BertclError(
            f"`progress` cannot be {given!r}. Give a function of (stage, done, total), such as progress=print."
        )
    return None


def seed(given: int) -> int:
    if not (isinstance(given, Integral) and 0 <= int(given) < 2**63):
        raise BertclError(f"The seed cannot be {given!r}. Give a whole number from 0 to 2**63 - 1.")
    return int(given)


def check_new_name(name: str, known: Collection[str]) -> None:
    if not (isinstance(name, str) and name == name.strip() and name.isprintable() and 0 < len(name) <= _LONGEST_NAME):
        raise BertclError(
            f"{name!r:.60} cannot name a domain. Use 1 to {_LONGEST_NAME} characters, and no outer spaces."
        )
    if re.match("--[a-z]", name):
        raise BertclError(f"{name!r} is an option, and cannot name a domain. Put the domain's name after --domain.")
    if name in known:
        raise BertclError(
            f"The model already has a domain {name!r}. Choose another name, or teach it more with --update."
        )
    if twin := next((other for other in known if _gist(other) == _gist(name)), None):
        warn(f"{name!r} will be a new domain beside {twin!r}. To teach that one, give --domain {twin!r} --update.")


def _gist(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold()).removesuffix("s")


def _is_many(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)
