"""A method from a user's own file, named as in mine.py:Mine."""

import hashlib
import importlib.util
import inspect
import random
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bertcl.core.errors import BertclError
from bertcl.core.example import Example
from bertcl.core.settings import Settings


class OwnMethod:
    """It stands between the benchmark and the user's class, and says where that went wrong."""

    def __init__(self, name: str, settings: Settings, seed: int, device: str | None) -> None:
        self.name, kind = name, load_class(name)
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.manual_seed(seed)
        offered = {"settings": settings, "seed": seed, "device": device}
        wanted = inspect.signature(kind.__init__).parameters  # A subclass of dict has no signature itself.
        with _blamed(name, "starting. Its constructor may take settings, seed and device, and nothing else"):
            self.method = kind(**{key: value for key, value in offered.items() if key in wanted})

    def learn(self, domain: str, train: Sequence[Example], dev: Sequence[Example]) -> None:
        with _blamed(self.name, f"learning {domain!r}"):
            self.method.learn(domain, list(train), list(dev))  # Copies, since later runs have the same rows.

    def predict(self, domain: str, examples: list[Example]) -> list[str]:
        with _blamed(self.name, f"predicting {domain!r}"):
            labels = self.method.predict(domain, examples)
            return [] if labels is None else [str(label) for label in labels]

    def weight_count(self) -> int | None:
        with _blamed(self.name, "counting its weights"):
            return int(self.method.weight_count()) if hasattr(self.method, "weight_count") else None


def is_own(name: str) -> bool:
    file = _file(name)
    return file.suffix == ".py" and file.is_file()


def source_digest(name: str) -> str:
    """Of the file, and of the modules beside it that it imports."""
    finder = ModuleFinder([str(_file(name).parent)])
    finder.run_script(str(_file(name)))
    files = filter(None, (vars(module)["__file__"] for _, module in sorted(finder.modules.items())))
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()[:12]


def _file(name: str) -> Path:
    return Path(name.rpartition(":")[0]).resolve()


def load_class(name: str) -> Any:
    file, attribute = _file(name), name.rpartition(":")[2]
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    spec = importlib.util.spec_from_file_location(f"bertcl_method_{file.stem}", file)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    with _blamed(name, "being imported"):
        # Cached bytecode would miss an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    found = getattr(module, attribute, None)
    if not (isinstance(found, type) and hasattr(found, "learn") and hasattr(found, "predict")):
        raise BertclError(
            f"{file} has no class {attribute!r} with learn(domain, train, dev) and predict(domain, examples)."
        )
    return found


@contextmanager
def _blamed(name: str, doing: str) -> Iterator[None]:
    """An error in the user's code is her mistake, so she is shown her own frames and none of the benchmark's."""
    try:
        yield
    except Exception as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
        raise BertclError(f"{name} failed while {doing}.\n{''.join(report.format()).rstrip()}") from error
