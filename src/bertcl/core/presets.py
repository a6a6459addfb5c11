"""The presets, which name good sets of settings."""

import os
from typing import Any

from bertcl.core.errors import BertclError
from bertcl.core.paths import expanded
from bertcl.core.settings import Settings

_READY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BERT = "google-bert/bert-base-uncased"

PRESETS = {
    "fast": Settings(encoder=_READY, start="ready", layout="span", max_tokens=256, caution=12),
    "base": Settings(preset="base", encoder=_BERT, layout="prompt", adapted_layers=None, learning_rate=1e-3),
    "accurate": Settings(
        preset="accurate", encoder="FacebookAI/roberta-base", layout="prompt", adapted_layers=6, learning_rate=1e-3
    ),
    "multilingual": Settings(
        preset="multilingual",
        encoder=_READY,
        adapted_layers=6,
        contrasts=0.4,
    ),
    "paper": Settings(
        preset="paper",
        encoder=_BERT,
        recipe="authors",
        layout="cls",
        adapted_layers=None,
        capsule_dim=3,
        knowledge_dim=1,
        coupling="sentence",
        squash_tasks=True,
        neighbours=None,
        bypass=False,
        units=2000,
        free_units=64,
        lenders=None,
        anneal_from=None,
        sparsity=0.75,
        warm_start=False,
        consolidation=0,
        epochs=10,
        small_epochs=30,
        min_steps=0,
        batch_size=32,
        learning_rate=5e-5,
        unit_rate=1,
        mask_rate=5e-5,
        label_smoothing=0,
        weight_decay=0.01,
        dropout=0.1,
        prior_weight=1,
        best_epoch=True,
    ),
}


def preset(name: str, encoder: str | os.PathLike[str] | None = None, **changes: Any) -> Settings:
    """The settings of a preset, with any of them changed. `encoder` is a name on the hub, or a folder."""
    if encoder is not None:
        changes["encoder"] = str(expanded(encoder).resolve()) if expanded(encoder).is_dir() else os.fspath(encoder)
    if name not in PRESETS:
        raise BertclError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    chosen = PRESETS[name].change(**changes)
    fits = (chosen.start, chosen.layout, chosen.recipe) == ("ready", "span", "ours")
    if fits and ("start" in changes or chosen.encoder == _READY):
        return chosen
    if changes.get("start") == "ready":
        raise BertclError(
            "Only the preset 'fast', in its own layout and recipe, can start from the ready model. Leave out start."
        )
    # The layout and length of `fast` are the ready model's. From nothing, a row that names its aspect learns faster.
    return Settings().change(**changes | {"start": "nothing"}) if name == "fast" else chosen
