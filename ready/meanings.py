"""The vectors that the model is taught to give: a larger encoder's, along the directions in which reviews differ."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F

from bertcl.core.settings import Settings
from bertcl.encoders.backbone import load_backbone
from bertcl.runtime.rows import chunks
from bertcl.training.precision import for_training

ENCODER = "sentence-transformers/all-mpnet-base-v2"
DIMENSIONS = 128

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
        if not (new := sorted(set(texts) - self.places.keys())):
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
    """The mean of each text's states, as that encoder is meant to be read."""
    backbone = load_backbone(settings := Settings(encoder=ENCODER), device="cpu")
    encoder, tokenizer = for_training(backbone.encoder, settings), backbone.tokenizer
    rows = [tokenizer.plain(tokens.ids[:_LONGEST]) for tokens in tokenizer.split(texts)]
    order, vectors = sorted(range(len(rows)), key=lambda n: len(rows[n].ids)), torch.zeros(len(rows), encoder.hidden)
    for part in chunks([rows[n] for n in order]):
        its = [rows[n] for n in order[part]]
        states = encoder(batch := encoder.batch(its))[batch.tokens].float()
        vectors[order[part]] = torch.stack([each.mean(0) for each in states.split([len(row.ids) for row in its])])
    return F.normalize(vectors)
