"""Aspect sentiment from the exported domain in this folder.

pip install onnxruntime tokenizers
python predict.py "The lens is sharp." lens
"""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it is imported.
import onnxruntime

from bertcl.data.prose import respell, restore, windows

TWO_LETTERS = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]{2}")
WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]+")


class Predictor:
    def __init__(self, folder: str | Path = Path(__file__).parent) -> None:
        self.config = json.loads(Path(folder, "config.json").read_text(encoding="utf-8"))
        self.session = onnxruntime.InferenceSession(Path(folder, "model.onnx"), providers=["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
        self.tokenizer.encode_special_tokens = True  # A review that says "[SEP]" is still only text.

    def __call__(self, items: Sequence[Sequence[Any]]) -> list[dict[str, float]]:
        """Each label's probability, for one batch of (text, aspect) or (text, aspect, start, end)."""
        rows = [self.row(*item) for item in items]
        if not rows:
            return []
        width = max(len(ids) for ids, _, _ in rows)
        inputs = {
            "input_ids": [ids + [0] * (width - len(ids)) for ids, _, _ in rows],
            "attention_mask": [[at < len(ids) for at in range(width)] for ids, _, _ in rows],
            "token_type_ids": [[at >= second for at in range(width)] for _, second, _ in rows],
            "read_mask": [[[at in read for at in range(width)] for read in reads] for _, _, reads in rows],
        }
        (answers,) = self.session.run(["probabilities"], {name: np.array(x, np.int64) for name, x in inputs.items()})
        return [dict(zip(self.config["labels"], answer, strict=True)) for answer in answers.tolist()]

    def row(self, text: str, aspect: str, *place: int | None) -> tuple[list[int], int, list[Sequence[int]]]:
        """The token ids, the place where the second segment starts, and the groups of tokens that are read out."""
        config = self.config
        name = self.encode(" " + aspect.strip())[0][: config["max_tokens"] // 4] or [config["unknown_id"]]
        question = config["ids_before_aspect"] + name + config["ids_after_aspect"]
        (tokens, offsets), (start, end) = self.encode(text), find(text, aspect, *place)
        covered = [index for index, (a, b) in enumerate(offsets) if a < end and b > start]
        if config["layout"] == "span" and covered:
            parts = windows([a for a, _ in offsets], [b for _, b in offsets], config["max_tokens"] - 2, text)
            part = next(part for part in parts if covered[0] < part.stop)
            ids = [config["cls_id"], *tokens[part], config["sep_id"]]
            return ids, len(ids), [[1 + at - part.start for at in covered if at < part.stop]]

        # A long text is cut to a window around its aspect.
        room = config["max_tokens"] - len(question) - 2
        wanted = min(covered[0], (covered[0] + covered[-1] + 1 - room) // 2) if covered else 0
        skip = max(0, min(wanted, len(tokens) - room))
        window = tokens[skip : skip + room]

        is_prompt = config["layout"] == "prompt"
        ids = [config["cls_id"], *(window + question if is_prompt else question + window), config["sep_id"]]
        text_at, question_at = (1, 1 + len(window)) if is_prompt else (1 + len(question), 1)
        name_at = question_at + len(config["ids_before_aspect"])
        term = [text_at + at - skip for at in covered if at < skip + room] or range(name_at, name_at + len(name))
        if is_prompt:
            return ids, len(ids), [[ids.index(config["mask_id"], name_at + len(name))], term]
        reads: dict[str, list[Sequence[int]]] = {"pair": [[0], term], "span": [term], "cls": [[0]]}
        return ids, text_at, reads[config["layout"]]

    def encode(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The token ids of a text in its ordinary spelling, and their offsets in the text as it is."""
        plain, places = respell(text, self.ids_of)
        encoding = self.tokenizer.encode(plain, add_special_tokens=False)
        return encoding.ids, restore(encoding.offsets, places)

    def ids_of(self, word: str) -> list[int] | None:
        ids = self.tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return None if self.config["unknown_id"] in ids else ids


def find(text: str, aspect: str, start: int | None = None, end: int | None = None) -> tuple[int, int]:
    """The given place if the aspect is there, or else its nearest, as a whole word if it is one. (0, 0) is nowhere."""
    if start is not None and end is not None and 0 <= start < end <= len(text):
        given = text[start:end]
        is_alike = "".join(given.split()).casefold() == "".join(aspect.split()).casefold()
        if given == aspect or (is_alike and given == given.strip()):
            return start, end
    places = [
        match.span() for match in re.finditer(r"\s*".join(map(re.escape, WORD.findall(aspect))), text, re.IGNORECASE)
    ]
    words = [place for place in places if not any(at and TWO_LETTERS.match(text, at - 1) for at in place)]
    return min(words or places or [(0, 0)], key=lambda place: abs(place[0] - (start or 0)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python predict.py TEXT ASPECT")
    print(json.dumps(Predictor()([sys.argv[1:]])[0]))
