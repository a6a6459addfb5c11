"""The vectors that the model is taught to give: a larger encoder's, along the directions in which reviews differ."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/all-mpnet-base-v2"
DIMENSIONS = 128

_AT_ONCE = 64
_LONGEST = 48  # tokens


class Meanings:
    """Vectors are kept in `folder`. The first texts that it learns fix the directions."""

    def __init__(self, folder: Path) -> None:
        self.file = folder / "meanings.safetensors"
        self.saved = safetensors.torch.load_file(self.file) if self.file.exists() else {}
        texts = json.loads(bytes(self.saved["texts"].tolist())) if self.saved else []
        self.places = {text: place for place, text in enumerate(texts)}

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Their mean direction. -> [dimensions]"""
        return F.normalize(self.saved["vectors"][[self.places[text] for text in texts]].float().sum(0), dim=0)

    def learn(self, texts: Iterable[str]) -> None:
        if not (new := sorted(set(texts) - self.places.keys(), key=lambda text: (len(text), text))):
            return
        vectors = _embed(new)
        if not self.saved:
            mean = vectors.mean(0)
            axes = torch.linalg.eigh((vectors - mean).T.cov()).eigenvectors[:, -DIMENSIONS:].contiguous()
            self.saved = {"mean": mean, "axes": axes, "vectors": torch.zeros(0, DIMENSIONS).half()}
        reduced = F.normalize((vectors - self.saved["mean"]) @ self.saved["axes"]).half()
        self.places |= {text: place for place, text in enumerate(new, len(self.places))}
        self.saved["vectors"] = torch.cat([self.saved["vectors"], reduced])
        self.saved["texts"] = torch.tensor([*json.dumps([*self.places]).encode()], dtype=torch.uint8)
        safetensors.torch.save_file(self.saved, self.file)


@torch.no_grad()
def _embed(texts: Sequence[str]) -> Tensor:
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER, dtype="bfloat16")
    lengths = [len(ids) for ids in tokenizer(list(texts))["input_ids"]]
    order, vectors = torch.tensor(lengths).argsort(stable=True), torch.zeros(len(texts), encoder.config.hidden_size)
    for part in order.split(_AT_ONCE):
        batch = tokenizer(
            [texts[n] for n in part.tolist()], padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt"
        )
        states = encoder(**batch).last_hidden_state.float()
        vectors[part] = F.normalize((states * batch["attention_mask"].unsqueeze(2)).sum(1))
    return vectors
