"""The presets, which name good sets of settings."""

import os
from typing import Any

from bertcl.core.errors import BertclError
from bertcl.core.paths import expanded
from bertcl.core.settings import Settings

_READY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ROBERTA = "FacebookAI/roberta-base"
_BERT = "google-bert/bert-base-uncased"

# These two have a ready model each. From nothing, a row that names its aspect learns faster than one in their layout.
_FROM_NOTHING = {
    "fast": Settings(),
    "accurate": Settings(preset="accurate", encoder=_ROBERTA, layout="prompt", adapted_layers=6, learning_rate=1e-3),
}
_FROM_READY = {"start": "ready", "layout": "span", "max_tokens": 256, "caution": 12}

PRESETS = {
    "fast": _FROM_NOTHING["fast"].change(encoder=_READY, **_FROM_READY),
    "base": Settings(preset="base", encoder=_BERT, layout="prompt", adapted_layers=None, learning_rate=1e-3),
    "accurate": _FROM_NOTHING["accurate"].change(**_FROM_READY),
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
    fits = name in _FROM_NOTHING and (chosen.start, chosen.layout, chosen.recipe) == ("ready", "span", "ours")
    if fits and ("start" in changes or chosen.encoder == PRESETS[name].encoder):
        return chosen
    if changes.get("start") == "ready":
        raise BertclError(
            "Only 'fast' and 'accurate', in their own layout and recipe, start from a ready model. Leave out start."
        )
    return _FROM_NOTHING[name].change(**changes | {"start": "nothing"}) if name in _FROM_NOTHING else chosen
