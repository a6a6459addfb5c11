"""Weights that have not been trained yet."""

import torch
from torch import Tensor

from bertcl.core.settings import Settings
from bertcl.method.adapter import VECTORS, Weights

_BERT_SCALE = 0.02
_POSITIONS = 128
# With this, five untrained capsules add about a sixth of a state's length, as the authors' do, at any encoder's width.
_CAPSULE_GAIN = 0.8


class Initial:
    """With these an adapter changes nothing, so training starts at the encoder."""

    def __init__(self, sites: int, hidden: int, generator: torch.Generator) -> None:
        self.sites, self.hidden, self.generator = sites, hidden, generator

    def capsule(self, settings: Settings) -> Weights:
        width, pose = settings.capsule_width, settings.capsule_dim
        knowledge = settings.knowledge_capsules * settings.knowledge_dim
        return {
            "capsule_weight": self._linear(width, self.hidden),
            "capsule_bias": self._zeros(width),
            "pose_weight": self._orthogonal(pose, width),
            "pose_bias": self._zeros(pose),
            "vote_weight": self._orthogonal(knowledge, pose),
            "project": self._output(knowledge),
        }

    def units(self, count: int) -> Weights:
        return {"down": self._linear(count, self.hidden), "down_bias": self._zeros(count), "up": self._output(count)}

    def vectors(self) -> Weights:
        return {name: self._zeros(self.hidden) for name in VECTORS}

    def embedding(self, units: int) -> Tensor:
        return self._normal(units)

    def _normal(self, *shape: int) -> Tensor:
        return torch.randn(self.sites, *shape, generator=self.generator)

    def _linear(self, outputs: int, inputs: int) -> Tensor:
        return self._normal(outputs, inputs) * inputs**-0.5

    def _orthogonal(self, outputs: int, inputs: int) -> Tensor:
        """A product of two Gaussian matrices would all but lose some of a capsule's directions."""
        left, _, right = torch.linalg.svd(self._normal(outputs, inputs), full_matrices=False)
        return left @ right

    def _output(self, inputs: int) -> Tensor:
        return self._zeros(inputs, self.hidden)

    def _zeros(self, *shape: int) -> Tensor:
        return torch.zeros(self.sites, *shape)


class AuthorsInitial(Initial):
    """All but the capsules starts as BERT's weights do. That is near enough to zero for a mask to change its sign."""

    def capsule(self, settings: Settings) -> Weights:
        """The authors' W_ij start at N(0, 1) and sum over all positions, so a token's vote has that sum's scale."""
        width, pose = settings.capsule_width, settings.capsule_dim
        return super().capsule(settings) | {
            "capsule_weight": _CAPSULE_GAIN * super()._linear(width, self.hidden),
            "pose_weight": _CAPSULE_GAIN * super()._linear(pose, width),
            "vote_weight": _POSITIONS**0.5 * self._normal(settings.knowledge_capsules * settings.knowledge_dim, pose),
        }

    def embedding(self, units: int) -> Tensor:
        return _BERT_SCALE * self._normal(units)

    def _linear(self, outputs: int, inputs: int) -> Tensor:
        return _BERT_SCALE * self._normal(outputs, inputs)

    def _output(self, inputs: int) -> Tensor:
        return self._linear(inputs, self.hidden)


def nearest_mean_head(features: Tensor, gold: Tensor, labels: int) -> Weights:
    """A head that answers with the label whose mean is nearest, so that the first gradients already point somewhere.

    features: [rows, features]; gold: [rows]
    """
    centre = features.mean(0)
    means = torch.stack([features[gold == label].mean(0) for label in range(labels)])
    means = torch.where(means.isnan(), centre, means)
    weight = means - means.mean(0)
    weight = weight / ((features - centre) @ weight.T).std().clamp(min=1e-2) * 0.5
    return {"head_weight": weight, "head_bias": -weight @ means.mean(0)}
