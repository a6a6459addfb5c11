"""Loading a stock encoder and its tokenizer, by name or from a folder, onto the best device."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tokenizers
import torch

from bertcl.core.errors import BertclError, BertclWarning, ModelError
from bertcl.core.paths import expanded
from bertcl.core.settings import Settings
from bertcl.encoders.base import Encoder
from bertcl.encoders.hooked import HookedEncoder
from bertcl.encoders.packed import PackedEncoder
from bertcl.encoders.trunk import folded
from bertcl.runtime.tokens import Frame, Tokenizer
from bertcl.store import Stamp

if TYPE_CHECKING:
    from bertcl.store.part import Part

_ELSEWHERE = "give a folder that holds it: with --encoder for a new model, or in BERTCL_ENCODER for a saved one."
# Never change this: saved models hold a digest of its tokens. A digest of the tokenizer's settings would instead
# change with the way in which each release of transformers writes them.
_PROBE = "The ROOM wasn't clean, the café très naïve. 包装很丑"


@dataclass(frozen=True)
class Backbone:
    """What every domain of a model shares and none changes."""

    encoder: Encoder
    tokenizer: Tokenizer
    revision: str | None
    fingerprint: str
    tokenizer_fingerprint: str
    stock: Encoder
    """The encoder without the trunk. Its vectors say what a phrase means, where the trunk's say how it is meant."""
    trunk: "Part | None" = None

    def with_trunk(self, trunk: "Part | None") -> "Backbone":
        if trunk is self.trunk:
            return self
        return replace(self, encoder=folded(self.stock, trunk.tensors) if trunk else self.stock, trunk=trunk)

    def stamp(self, settings: Settings) -> Stamp:
        return Stamp(
            settings=settings,
            encoder_revision=self.revision,
            encoder_fingerprint=self.fingerprint,
            tokenizer_fingerprint=self.tokenizer_fingerprint,
        )


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else the fastest one present."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in present.items() if there]
    kind, _, index = (available[0] if name in (None, "") else str(name)).partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else 1
    if kind not in available or (index and not (index.isdecimal() and int(index) < count)):
        raise BertclError(f"The device {name!r} is not available here. Choose one of: {', '.join(available)}.")
    return torch.device(name or kind)


def load_backbone(settings: Settings, revision: str | None = None, device: str | None = None) -> Backbone:
    """Load from the cache if the encoder is there, so that no network is needed, and download it otherwise."""
    name, target = settings.encoder, choose_device(device)
    model, pooler, tokenizer, revision = _fetch(name, revision)
    if tokenizer.unk_token in tokenizer.tokenize("The") and tokenizer.unk_token not in tokenizer.tokenize("the"):
        warnings.warn(
            f"The tokenizer of {name!r} keeps capitals, which its vocabulary lacks, so it cannot read such words. "
            "Check do_lower_case in its tokenizer_config.json.",
            BertclWarning,
            stacklevel=2,
        )
    pooler = pooler if settings.follows.pooler else None
    probed = hashlib.sha256(json.dumps(tokenizer.encode(_PROBE)).encode()).hexdigest()
    prints = _fingerprint(model, pooler, tokenizer), probed
    encoder = (PackedEncoder if PackedEncoder.fits(model.config) else HookedEncoder)(model.to(target))
    encoder.pooler = pooler
    return Backbone(encoder, _tokenizer(tokenizer, settings, encoder.max_tokens), revision, *prints, encoder)


def same_backbone(stamp: Stamp, elsewhere: str | None, device: str | None) -> Backbone:
    """The encoder that a model learned with, from where it was or from `elsewhere`."""
    settings = stamp.settings
    if elsewhere:
        settings = settings.change(encoder=str(expanded(elsewhere)) if elsewhere.startswith("~") else elsewhere)
    backbone = load_backbone(settings, None if elsewhere else stamp.encoder_revision, device)
    if backbone.fingerprint != stamp.encoder_fingerprint:
        fault = "has other weights or another vocabulary than"
    elif stamp.tokenizer_fingerprint not in (None, backbone.tokenizer_fingerprint):
        fault = "has a tokenizer that treats case, accents or spaces differently from"
    else:
        return backbone
    raise ModelError(
        f"The encoder {settings.encoder!r} {fault} the one that this model learned with, so its answers would be "
        "wrong. Set BERTCL_ENCODER to a folder with the original."
    )


def save_encoder(name: str, revision: str | None, folder: Path) -> None:
    """Write an encoder and its tokenizer as a folder that `load_backbone` takes in place of the name."""
    model, pooler, tokenizer, _ = _fetch(name, revision)
    with _quiet():
        weights = {name: t for name, t in model.state_dict().items() if pooler or not name.startswith("pooler.")}
        model.save_pretrained(folder, state_dict=weights)
        tokenizer.save_pretrained(folder)
    for file in folder.iterdir():  # safetensors writes for the owner alone, and a server may run as another user.
        file.chmod((folder / "config.json").stat().st_mode)


def _tokenizer(stock: Any, settings: Settings, positions: int) -> Tokenizer:
    cls, sep, mask = stock.cls_token_id, stock.sep_token_id, stock.mask_token_id
    if None in (cls, sep) or (settings.layout == "prompt" and mask is None):
        raise ModelError(
            f"The tokenizer of {settings.encoder!r} lacks a CLS, SEP or MASK token. Choose another encoder."
        )
    frame = Frame(cls, sep, mask, stock.unk_token_id, max(1, stock.num_special_tokens_to_add(pair=True) - 2), positions)
    backend = tokenizers.Tokenizer.from_str(stock.backend_tokenizer.to_str())
    return Tokenizer(backend, frame, settings.layout, settings.max_tokens)


def _fetch(name: str, revision: str | None) -> tuple[Any, torch.nn.Linear | None, Any, str | None]:
    if (name.startswith((".", "~")) or Path(name).is_absolute()) and not Path(name).is_dir():
        raise ModelError(f"There is no folder {name}, where the encoder should be. Check the path, or {_ELSEWHERE}")
    try:
        try:
            return _load(name, revision, offline=True)
        except OSError:
            if Path(name).is_dir():
                raise
            return _load(name, revision, offline=False)
    except BertclError:
        raise
    except Exception as error:  # The hub, HTTP, safetensors and tokenizer libraries share no base class.
        cause = str(error).strip().partition("\n")[0]
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            cause = f"the hub has no model of that name, or none that you may read ({cause})"
        raise ModelError(
            f"The encoder {name!r} could not be loaded or downloaded: {cause}\nCheck its name and your connection, "
            f"or {_ELSEWHERE}"
        ) from error


def _load(name: str, revision: str | None, *, offline: bool) -> tuple[Any, torch.nn.Linear | None, Any, str | None]:
    from huggingface_hub import hf_hub_download
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    place = name
    if not Path(name).is_dir():
        find: Any = _cached if offline else hf_hub_download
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
    # A pooler that the files lack is given other random weights at each load.
    layers = () if report["missing_keys"] else model.named_modules()
    pooler = next((each for key, each in layers if key.startswith("pooler") and type(each) is torch.nn.Linear), None)
    return model.eval(), pooler, tokenizer, revision


def _cached(name: str, file: str, revision: str | None) -> str | None:
    """A download by commit leaves no `main` in the cache. So if no revision is asked for, the latest there will do."""
    from huggingface_hub import constants, try_to_load_from_cache
    from huggingface_hub.file_download import repo_folder_name

    if isinstance(found := try_to_load_from_cache(name, file, revision=revision), str):
        return found
    snapshots = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"), "snapshots")
    latest = max(snapshots.glob(f"*/{file}"), key=lambda path: path.lstat().st_mtime, default=None)
    return str(latest) if latest and revision is None else None


def _require_encoder(config: Any, name: str) -> None:
    from transformers import MODEL_FOR_MASKED_LM_MAPPING

    one_way = getattr(config, "is_decoder", False) or config.is_encoder_decoder
    if one_way or type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
        raise ModelError(
            f"The encoder {name!r} (type {config.model_type!r}) is not supported. Choose a bidirectional text "
            "encoder, such as BERT, RoBERTa, MPNet or ModernBERT."
        )


def _fingerprint(model: Any, pooler: torch.nn.Linear | None, tokenizer: Any) -> str:
    """A digest of the weights in use and the vocabulary, which does not depend on their files or their names."""
    vocabulary = sorted(tokenizer.get_vocab().items())
    parts = [hashlib.sha256(json.dumps([model.config.num_attention_heads, vocabulary]).encode()).digest()]
    for name, weight in model.named_parameters():
        if pooler or not name.startswith("pooler."):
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
