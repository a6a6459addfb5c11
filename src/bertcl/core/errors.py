"""The errors that a user can mend. Each message names the cause and the remedy."""

import importlib.util
import logging
import warnings
from typing import Any

log = logging.getLogger("bertcl")
"""What a user should be told on the way. The command prints it."""


class BertclError(ValueError):
    """A mistake in what was asked. The command prints it without a traceback and exits with status 2."""


class DataError(BertclError):
    """Rows or a file that cannot be read, written or learned from."""

    columns: tuple[str, ...] = ()
    """The columns to choose from, if the file is a table."""


class ModelError(BertclError):
    """A model folder or an encoder that cannot be opened or changed."""


class GuardError(BertclError):
    """A guard's rows got worse, so nothing was saved. The command exits with status 1."""

    def __init__(self, message: str, comparison: Any = None) -> None:
        super().__init__(message)
        self.comparison = comparison


class BertclWarning(UserWarning):
    """Something that does not stop the work, but makes its result doubtful."""


def warn(*messages: str) -> None:
    """Each is a `BertclWarning`, shown at the caller of the library's function that called the checker."""
    for message in messages:
        warnings.warn(message, BertclWarning, stacklevel=4)


def require(extra: str, *modules: str, subject: str = "This") -> None:
    """Stop with the install command if an optional dependency is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise BertclError(
                f"{subject} needs {module}, which is not installed. "
                f'In the bertcl checkout, run: pip install ".[{extra}]"'
            )


def require_torch(subject: str = "This") -> None:
    require("train", "torch", "transformers", subject=subject)
