"""The model card: a README that lets the folder be uploaded to a model hub as it is."""

import json
import re
from pathlib import Path

from bertcl.store.schema import FORMAT
from bertcl.store.snapshot import Snapshot

CARD_MARK = "<!-- bertcl rewrites this file at each change. Delete this line to keep your own edits. -->"
_FROM_READY = "It started from bertcl's ready model, whose own card gives that model's data and their licences."


def model_card(snapshot: Snapshot) -> str:
    stamp, encoder = snapshot.stamp, Path(snapshot.stamp.settings.encoder)
    local = encoder.is_absolute()
    lines = [
        "---",
        "library_name: bertcl",
        "pipeline_tag: text-classification",
        *([] if local else [f"base_model: {json.dumps(stamp.settings.encoder)}"]),
        "tags: [aspect-based-sentiment-analysis, continual-learning]",
        "---",
        CARD_MARK,
        "",
        "# An aspect sentiment model",
        "",
        f"B-CL adapters for the encoder {escaped(encoder.name if local else stamp.settings.encoder)}, learned one "
        f"domain after another with the preset {escaped(stamp.settings.preset)}. This is revision {stamp.revision}, in "
        f"format {FORMAT}. The folder holds trained weights and hashed word counts, and no training text.",
        *([_FROM_READY] if snapshot.start else []),
        "",
        "| domain | labels | training rows | held-out rows | held-out accuracy (95% interval) |",
        "|---|---|---:|---:|---:|",
    ]
    for domain in snapshot.domains.values():
        labels = ", ".join(snapshot.memory.tasks[domain.task].labels)
        held = f"{domain.held_out.rows} | {domain.held_out.summary}" if domain.held_out else "0 | "
        lines.append(f"| {escaped(domain.name)} | {escaped(labels)} | {domain.rows} | {held} |")
    lines += [
        "",
        "```python",
        "from bertcl import Model",
        "",
        'print(Model.open("path/to/this/folder").predict([("The lens is sharp.", "lens")]))',
        "```",
        "",
    ]
    return "\n".join(lines)


def escaped(text: str) -> str:
    """Character references in place of all that Markdown or HTML could take for markup."""
    return re.sub(r"[^\w ,./-]|_", lambda match: f"&#{ord(match[0])};", text)
