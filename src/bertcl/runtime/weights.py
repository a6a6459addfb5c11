"""The ready graph's weights: made from the stock encoder and the ready model's parts at first use, and then cached.

    graph.onnx   names its weights, and holds none
    graph.json   a `Blueprint`

The blueprint knows each of the encoder's tensors by its digest. So a copy of the encoder may name them as it likes, and
another encoder is never taken for it.
"""

import hashlib
import io
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import tokenizers

from bertcl import ready
from bertcl.core.errors import ModelError
from bertcl.core.paths import cache_folder, expanded
from bertcl.runtime.pieces import piece_table
from bertcl.store import Snapshot
from bertcl.store.files import write_atomically
from bertcl.store.memory import TRUNK
from bertcl.store.part import Arrays

WORDS = "words"

_VERSION = 2  # of what is cached. Raise it when `fill` changes.
_LEVELS = 63  # Without VNNI, pairs of products are summed in 16 bits. Weights of 7 bits cannot overflow that sum.
_NO_VOCABULARY = {"vocab": [["", 0.0]], "unk_id": 0}
# Learning needs the last three, and must find them in the hub's cache when there is no network.
_FILES = ("model.safetensors", "tokenizer.json", "config.json", "tokenizer_config.json", "special_tokens_map.json")


class Blueprint(NamedTuple):
    parts: dict[str, str]
    """The digests of the ready model's parts."""
    stacks: dict[str, list[str]]
    """For each weight that comes from the encoder, the digests of the tensors that it joins."""
    frame: list[Any]
    vocabulary: str
    """The digest of the tokenizer's pieces, and of how it normalises text."""


class Filled(NamedTuple):
    rules: tokenizers.Tokenizer
    """The tokenizer with no vocabulary."""
    pieces: np.ndarray
    words: np.ndarray
    """The table of token vectors. In the cache it is mapped, so only the rows in use are ever read."""
    arrays: Arrays


@cache
def shipped() -> Blueprint:
    return Blueprint(**json.loads(ready.BLUEPRINT.read_bytes()))


def fits(snapshot: Snapshot) -> bool:
    """Whether it has the ready model's weights and no others, as a bundle of that or a new model has."""
    return {key: part.digest for key, part in snapshot.memory.parts.items()} == shipped().parts


def load(snapshot: Snapshot, elsewhere: str | None) -> Filled:
    """Each file appears whole, and any two runs write the same. A cache that cannot be used only costs time."""
    place = elsewhere and os.path.realpath(expanded(elsewhere))
    key = hashlib.sha256(json.dumps([_VERSION, shipped(), place]).encode()).hexdigest()[:16]
    folder = cache_folder() / key
    with suppress(Exception):  # It is missing or damaged. The three libraries share no base class for that.
        return _read(folder)
    filled = fill(shipped(), snapshot, elsewhere)
    with suppress(OSError):
        _write(filled, folder)
    return filled


def fill(blueprint: Blueprint, snapshot: Snapshot, elsewhere: str | None) -> Filled:
    name = str(expanded(elsewhere)) if elsewhere else snapshot.stamp.settings.encoder
    tensors, tokenizer = _fetch(name, None if elsewhere else snapshot.stamp.encoder_revision)
    has_weights = all(each in tensors for stack in blueprint.stacks.values() for each in stack)
    if not has_weights or vocabulary_digest(tokenizer) != blueprint.vocabulary:
        raise ModelError(
            f"The encoder {name!r} has other weights or another vocabulary than the one that this model learned with, "
            "so its answers would be wrong. Set BERTCL_ENCODER to a folder with the original."
        )
    memory, stacks = snapshot.memory, dict(blueprint.stacks)
    words = tensors.pop(*stacks.pop(WORDS)).astype(np.float16)
    stock = {name: np.concatenate([tensors[each] for each in stack]) for name, stack in stacks.items()}
    for task in memory.tasks.values():
        head = memory.parts[task.key("own")].arrays
        stock |= {f"{name}.{task.id}": head[name].T.astype(np.float32, "C") for name in ("head_weight", "head_bias")}
    rules = {name: tokenizer[name] for name in ("normalizer", "pre_tokenizer")}
    empty = tokenizers.Tokenizer.from_str(json.dumps(rules | {"model": tokenizer["model"] | _NO_VOCABULARY}))
    return Filled(empty, piece_table(tokenizer["model"]["vocab"]), words, _quantised(stock, memory.parts[TRUNK].arrays))


def digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()[:16]


def vocabulary_digest(tokenizer: dict[str, Any]) -> str:
    """`tokenizer` is what tokenizer.json holds. Scores are left out, since each copy rounds them anew."""
    pieces = [piece for piece, *_ in tokenizer["model"]["vocab"]]
    return hashlib.sha256(json.dumps([tokenizer["normalizer"], pieces], sort_keys=True).encode()).hexdigest()[:16]


def _quantised(weights: Arrays, trunk: Mapping[str, np.ndarray]) -> Arrays:
    """Each linear layer, with any change that the trunk has for it, as integers and a scale for each output."""
    arrays = dict(weights)
    for n in range(sum(name.startswith("weight.") for name in weights)):
        weight = weights[f"weight.{n}"]
        if f"up.{n}" in trunk:
            weight = weight + trunk[f"up.{n}"].astype(np.float32) @ trunk[f"down.{n}"].astype(np.float32)
        arrays[f"scale.{n}"] = scale = np.abs(weight).max(1).clip(min=1e-30) / _LEVELS
        arrays[f"weight.{n}"] = (weight.T / scale).round().astype(np.int8, "C")
    return arrays


def _read(folder: Path) -> Filled:
    pieces, words = (np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in ("pieces", "words"))
    rules = tokenizers.Tokenizer.from_file(str(folder / "rules.json"))
    return Filled(rules, pieces, words, safetensors.numpy.load_file(folder / "layers.safetensors"))


def _write(filled: Filled, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.save(words := io.BytesIO(), filled.words)
    np.save(pieces := io.BytesIO(), filled.pieces)
    files = {
        "words.npy": words.getvalue(),
        "pieces.npy": pieces.getvalue(),
        "rules.json": filled.rules.to_str().encode(),
        "layers.safetensors": safetensors.numpy.save(filled.arrays),
    }
    with tempfile.TemporaryDirectory(dir=folder) as own:  # Another run may be writing the same files.
        for name, content in files.items():
            write_atomically(Path(own, name), content)
            Path(own, name).replace(folder / name)


def _fetch(name: str, revision: str | None) -> tuple[Arrays, dict[str, Any]]:
    """The encoder's tensors by their digests, and what its tokenizer.json holds."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(name) if Path(name).is_dir() else _download(name, revision, scratch)
            tensors = safetensors.numpy.load_file(folder / _FILES[0]).values()
            tokenizer = json.loads((folder / _FILES[1]).read_bytes())
    except Exception as error:  # The hub, HTTP and safetensors libraries share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The encoder {name!r} could not be loaded or downloaded: {cause}\nCheck your connection, or set "
            f"BERTCL_ENCODER to a folder that holds its {_FILES[0]} and {_FILES[1]}."
        ) from error
    floats = (each.astype(np.float32, copy=False) for each in tensors)
    return {digest(each): each for each in floats}, tokenizer


def _download(name: str, revision: str | None, scratch: str) -> Path:
    """Into the hub's cache, or if that is read-only, into `scratch`. A file that the cache has needs no network."""
    from huggingface_hub import constants, snapshot_download, try_to_load_from_cache

    if name.startswith(".") or Path(name).is_absolute():
        raise FileNotFoundError("there is no such folder")
    cached = [try_to_load_from_cache(name, file, revision=revision) for file in _FILES[:2]]
    if all(isinstance(each, str) for each in cached):
        return Path(str(cached[0])).parent
    place = constants.HF_HUB_CACHE
    with suppress(OSError):
        Path(place).mkdir(parents=True, exist_ok=True)
    place = place if os.access(place, os.W_OK) else scratch
    return Path(snapshot_download(name, revision=revision, cache_dir=place, allow_patterns=list(_FILES)))
