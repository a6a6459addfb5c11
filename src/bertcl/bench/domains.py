"""Find the train, dev and test files of a folder of domains."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bertcl.core.errors import DataError

_SPLIT = re.compile("(?P<train>train(ing)?)|(?P<dev>dev|val(id(ation)?)?)|(?P<test>test(ing)?)", re.IGNORECASE)
# What other tools leave beside the data: caches, parses, and the same rows for other tasks.
_DERIVED = frozenset({".atepc", ".bak", ".cache", ".graph", ".inference", ".md", ".npy", ".pkl", ".pt", ".py", ".tree"})


class DomainFiles(NamedTuple):
    train: Path
    dev: Path | None
    test: Path


def find_domains(folder: str | os.PathLike[str]) -> dict[str, DomainFiles]:
    """Each domain's files, sorted by name. A domain is a subfolder, or a shared prefix as in `Laptop_Train.xml`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder.")
    found: dict[str, dict[str, Path]] = {}
    for name, split, path in _split_files(folder):
        if (other := found.setdefault(name, {}).setdefault(split, path)) != path:
            raise DataError(f"Both {other} and {path} could be the {split} file of {name!r}. Move one of them away.")
    if not found:
        raise DataError(
            f"{folder} holds no domain. Each needs a file with 'train' and one with 'test' in its name, "
            "such as cameras/train.csv and cameras/test.csv."
        )
    for name, files in found.items():
        if missing := {"train", "test"} - files.keys():
            raise DataError(
                f"The domain {name!r} in {folder} has no {min(missing)} file. Add it, or move the domain away."
            )
    return {name: DomainFiles(files["train"], files.get("dev"), files["test"]) for name, files in sorted(found.items())}


def _split_files(folder: Path) -> Iterator[tuple[str, str, Path]]:
    for place, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        parts = Path(place).relative_to(folder).parts
        files = [(*named, Path(place, name)) for name in sorted(names) if (named := _prefix_and_split(name))]
        # Prefixes tell domains apart only where a folder has several, since SemEval's own pair is Laptop and Laptops.
        several = sum(split == "train" for _, split, _ in files) > 1
        whole = "/".join(parts) or next((prefix for prefix, split, _ in files if split == "train"), "")
        trained = {prefix.lower().rstrip("s"): prefix for prefix, split, _ in files if split == "train"}
        for prefix, split, path in files:
            name = "/".join((*parts, trained.get(prefix.lower().rstrip("s"), prefix))).strip("/") if several else whole
            yield name or folder.resolve().name, split, path


def _prefix_and_split(name: str) -> tuple[str, str] | None:
    if name.startswith((".", "~$")) or Path(name).suffix.lower() in _DERIVED:
        return None
    for word in reversed(list(re.finditer("[A-Z]?[a-z]+|[A-Z]+", name))):
        if split := _SPLIT.fullmatch(word[0]):
            prefix = name[: word.start()] or name[word.end() :].partition(".")[0]
            return prefix.strip(" ._-"), str(split.lastgroup)
    return None
