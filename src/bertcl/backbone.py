"""Loading a stock encoder and its tokenizer, by name or from a folder, onto the best device."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from bertcl.config import Settings
from bertcl.encoders.base import Encoder
from bertcl.encoders.hooked import HookedEncoder
from bertcl.encoders.packed import PackedEncoder
from bertcl.encoders.tokens import Tokenizer
from bertcl.errors import BertclError, ModelError
from bertcl.method.memory import Part
from bertcl.method.trunk import folded

_ELSEWHERE = "give a folder that holds it: with --encoder for a new model, or in BERTCL_ENCODER for a saved one."


@dataclass(frozen=True)
class Backbone:
    """What every domain of a model shares and none changes."""

    encoder: Encoder
    tokenizer: Tokenizer
    revision: str | None
    fingerprint: str
    stock: Encoder
    """The encoder without the trunk. Its vectors say what a phrase means, where the trunk's say how it is meant."""
    trunk: Part | None = None

    def with_trunk(self, trunk: Part | None) -> "Backbone":
        if trunk is self.trunk:
            return self
        return replace(self, encoder=folded(self.stock, trunk.tensors) if trunk else self.stock, trunk=trunk)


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
    encoder = (PackedEncoder if PackedEncoder.fits(model.config) else HookedEncoder)(model.to(target))
    return Backbone(encoder, Tokenizer(tokenizer, settings, encoder.max_tokens), revision, fingerprint, encoder)


def _load(name: str, revision: str | None, *, offline: bool) -> tuple[Any, Any, str | None]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    place = name
    if not Path(name).is_dir():
        find: Any = try_to_load_from_cache if offline else hf_hub_download
        with _quiet():
            file = find(name, "config.json", revision=revision)
        if not isinstance(file, str):
            raise OSError("it is not in the cache")
        # The cache files a snapshot under its commit, which is the revision to ask for from now on.
        # Given a name and not that folder, transformers asks the hub about optional files even when told to stay local.
        revision, place = Path(file).parent.name, str(Path(file).parent) if offline else name
    source: dict[str, Any] = {"revision": revision, "local_files_only": offline, "trust_remote_code": False}
    with _quiet():
        _require_encoder(AutoConfig.from_pretrained(place, **source), name)
        model, report = AutoModel.from_pretrained(place, dtype=torch.float32, output_loading_info=True, **source)
        tokenizer = AutoTokenizer.from_pretrained(place, **source)
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ModelError(f"The encoder {name!r} lacks weights, such as {missing[0]}. Download or save it again.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes an empty one when the files are missing.
        raise OSError("its tokenizer files are missing")
    return model.eval(), tokenizer, revision


def _require_encoder(config: Any, name: str) -> None:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    one_way = getattr(config, "is_decoder", False) or config.is_encoder_decoder
    if one_way or type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
        raise ModelError(
            f"The encoder {name!r} (type {config.model_type!r}) is not supported. Choose a bidirectional text "
            "encoder, such as BERT, RoBERTa, MPNet or ModernBERT."
        )


def _fingerprint(model: Any, tokenizer: Any) -> str:
    """A digest of the weights and the vocabulary, which does not depend on their files or their names."""
    vocabulary = sorted(tokenizer.get_vocab().items())
    parts = [hashlib.sha256(json.dumps([model.config.num_attention_heads, vocabulary]).encode()).digest()]
    for name, weight in model.named_parameters():
        if not name.startswith("pooler."):
            parts.append(hashlib.sha256(weight.detach().contiguous().numpy().data).digest())
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bars, and the report on unused pretraining heads."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
