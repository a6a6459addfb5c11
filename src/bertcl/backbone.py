"""Loading a stock encoder and its tokenizer, by name or from a folder, onto the best device."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from bertcl.errors import BertclError, ModelError
from bertcl.nn.encoder import Encoder, check_supported
from bertcl.nn.tokens import Tokenizer
from bertcl.settings import Settings

_ELSEWHERE = "give a folder that holds it: with --encoder for a new model, or in BERTCL_ENCODER for a saved one."


@dataclass(frozen=True)
class Backbone:
    """What every domain of a model shares and none changes."""

    encoder: Encoder
    tokenizer: Tokenizer
    revision: str | None
    fingerprint: str


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the fastest one present."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in present.items() if there]
    kind, _, index = (name or available[0]).partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in available or (index and not (index.isdecimal() and int(index) < count)):
        raise BertclError(f"The device {name!r} is not available here. Choose one of: {', '.join(available)}.")
    return torch.device(name or kind)


def load_backbone(settings: Settings, revision: str | None = None, device: str | None = None) -> Backbone:
    """Load from the cache if the encoder is there, so that no network is needed, and download it otherwise."""
    name, target = settings.encoder, choose_device(device)
    if (name.startswith((".", "~")) or Path(name).is_absolute()) and not Path(name).is_dir():
        raise ModelError(f"There is no folder {name}, where the encoder should be. Check the path, or {_ELSEWHERE}")
    try:
        try:
            model, tokenizer, revision = _load(name, revision, offline=True)
        except OSError:
            if Path(name).is_dir():
                raise
            model, tokenizer, revision = _load(name, revision, offline=False)
    except BertclError:
        raise
    except Exception as error:  # The hub, HTTP, safetensors and tokenizer libraries share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The encoder {name!r} could not be loaded or downloaded: {cause}\nCheck its name and your connection, "
            f"or {_ELSEWHERE}"
        ) from error
    fingerprint = _fingerprint(model, tokenizer)
    encoder = Encoder(model.to(target))
    return Backbone(encoder, Tokenizer(tokenizer, settings, len(encoder.positions)), revision, fingerprint)


def _load(name: str, revision: str | None, *, offline: bool) -> tuple[Any, Any, str | None]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    place = name
    if not Path(name).is_dir():
        find: Any = try_to_load_from_cache if offline else hf_hub_download
        if not isinstance(file := find(name, "config.json", revision=revision), str):
            raise OSError("it is not in the cache")
        # The cache files a snapshot under its commit, which is the revision to ask for from now on.
        # Given a name and not that folder, transformers asks the hub about optional files even when told to stay local.
        revision, place = Path(file).parent.name, str(Path(file).parent) if offline else name
    source: dict[str, Any] = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
    with _quiet(progress=not offline):
        config = AutoConfig.from_pretrained(place, **source)
        check_supported(config, name)
        model, report = AutoModel.from_pretrained(place, dtype=torch.float32, output_loading_info=True, **source)
        tokenizer = AutoTokenizer.from_pretrained(place, **source)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ModelError(f"The encoder {name!r} lacks weights, such as {missing[0]}. Download or save it again.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes an empty one when the files are missing.
        raise OSError("its tokenizer files are missing")
    return model.eval(), tokenizer, revision


def _fingerprint(model: Any, tokenizer: Any) -> str:
    """A digest of the weights and the vocabulary, which does not depend on their files or their names."""
    vocabulary = sorted(tokenizer.get_vocab().items())
    parts = [hashlib.sha256(json.dumps([model.config.num_attention_heads, vocabulary]).encode()).digest()]
    for name, weight in model.named_parameters():
        if not name.startswith("pooler."):
            parts.append(hashlib.sha256(weight.detach().contiguous().numpy().data).digest())
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()


@contextmanager
def _quiet(*, progress: bool) -> Iterator[None]:
    """Hide the report on unused pretraining heads, and the progress bar unless there is a download."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not progress:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
