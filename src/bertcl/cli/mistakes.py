"""The slips that every command allows for."""

import functools
import re
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from bertcl.cli.terminal import outlasting_the_reader
from bertcl.core.errors import BertclError
from bertcl.core.paths import expanded

_PLACES = ("model", "first", "file", "place")  # the names of positional arguments. Every other path is an output.
_STREAMS = ("predict", "analyze")  # With no file to write, their work is of no use once their reader has gone.


def forgiving(command: Callable[..., None]) -> Callable[..., None]:
    """Take ~ as the home folder, notice MODEL and FILE swapped, and finish the work if a pipe is closed."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        arguments = {name: _expanded(value, is_path=name in _PLACES) for name, value in given.items()}
        model, file = arguments.get("model") or arguments.get("first"), arguments.get("file")
        if model and file and Path(model).is_file():
            raise BertclError(f"{model} is a file. MODEL, a folder, comes before FILE. Did you mean {file} {model}?")
        options = [value for name, value in arguments.items() if name not in _PLACES]
        listed = [each for one in options for each in (one if isinstance(one, list) else [one])]
        outputs = [each for each in listed if isinstance(each, Path)]
        if flag := next((each for each in outputs if re.match("--[a-z]", str(each))), None):
            raise BertclError(f"{flag} is an option, and stands where a file or folder should. Put the path before it.")
        with outlasting_the_reader() if outputs or command.__name__ not in _STREAMS else nullcontext():
            command(**arguments)

    return run


def _expanded(value: Any, *, is_path: bool) -> Any:
    if isinstance(value, list):
        return [_expanded(each, is_path=is_path) for each in value]
    if isinstance(value, str) and is_path and value.startswith("~"):
        return str(expanded(value))
    return expanded(value) if isinstance(value, Path) else value
