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

CJK = "[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]"
CJK_GAP = re.compile(f"(?<={CJK}) +(?={CJK})")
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
        name = self.encode(" " + aspect.strip()).ids[: config["max_tokens"] // 4] or [config["unknown_id"]]
        question = config["ids_before_aspect"] + name + config["ids_after_aspect"]
        tokens = self.encode(text)
        gaps = [gap.span() for gap in CJK_GAP.finditer(text)]
        start, end = (at - sum(b - a for a, b in gaps if b <= at) for at in find(text, aspect, *place))
        covered = [index for index, (a, b) in enumerate(tokens.offsets) if a < end and b > start]

        # A long text is cut to a window around its aspect.
        room = config["max_tokens"] - len(question) - 2
        wanted = min(covered[0], (covered[0] + covered[-1] + 1 - room) // 2) if covered else 0
        skip = max(0, min(wanted, len(tokens.ids) - room))
        window = tokens.ids[skip : skip + room]

        is_prompt = config["layout"] == "prompt"
        ids = [config["cls_id"], *(window + question if is_prompt else question + window), config["sep_id"]]
        text_at, question_at = (1, 1 + len(window)) if is_prompt else (1 + len(question), 1)
        name_at = question_at + len(config["ids_before_aspect"])
        term = [text_at + at - skip for at in covered if at < skip + room] or range(name_at, name_at + len(name))
        if is_prompt:
            return ids, len(ids), [[ids.index(config["mask_id"], name_at + len(name))], term]
        return ids, text_at, [[0], term] if config["layout"] == "pair" else [[0]]

    def encode(self, text: str) -> Any:
        return self.tokenizer.encode(CJK_GAP.sub("", text), add_special_tokens=False)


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
