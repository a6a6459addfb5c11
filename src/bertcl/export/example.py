"""Aspect sentiment from the exported domain in this folder.

pip install onnxruntime "tokenizers<1"
python predict.py "The lens is sharp." lens
"""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it is imported.
sys.path.append(str(Path(__file__).parent))  # The code that makes rows and reads scores is in a folder beside this.

import numpy as np
import onnxruntime
import tokenizers

from bertcl.core.example import Example
from bertcl.runtime.headings import heeded
from bertcl.runtime.scores import Scores, probabilities
from bertcl.runtime.tokens import Frame, Tokenizer


class Predictor:
    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        self.config = config = json.loads(Path(folder, "config.json").read_text(encoding="utf-8"))
        self.session = onnxruntime.InferenceSession(Path(folder, "model.onnx"), providers=["CPUExecutionProvider"])
        backend = tokenizers.Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        ids = (config[f"{name}_id"] for name in ("cls", "sep", "mask", "unknown"))
        frame = Frame._make([*ids, config["separators"], config["max_tokens"]])
        self.tokenizer = Tokenizer(backend, frame, config["layout"], config["max_tokens"])

    def __call__(self, items: Sequence[Sequence[Any]]) -> list[Scores]:
        """Each label's probability, for one batch of (text, aspect) or (text, aspect, start, end)."""
        examples = [Example(text, aspect, None, *place) for text, aspect, *place in items]
        if not (rows := self.tokenizer.rows(examples)):
            return []
        places = range(max(len(row.ids) for row in rows))
        inputs = {
            "input_ids": [[*row.ids] + [0] * (len(places) - len(row.ids)) for row in rows],
            "attention_mask": [[at < len(row.ids) for at in places] for row in rows],
            "token_type_ids": [[at >= row.second_segment for at in places] for row in rows],
            "read_mask": [[[at in read for at in places] for read in row.reads] for row in rows],
        }
        (logits,) = self.session.run(["logits"], {name: np.array(x, np.int64) for name, x in inputs.items()})
        scores = probabilities(self.config["labels"], logits)
        return list(map(heeded, examples, scores)) if self.config["headings"] else scores


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python predict.py TEXT ASPECT")
    print(json.dumps(Predictor()([sys.argv[1:]])[0]))
