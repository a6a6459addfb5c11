"""Tensors that are saved together. They are held as arrays, so that a model can be listed without importing torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

Arrays = dict[str, np.ndarray]


@dataclass(eq=False)
class Part:
    source: Arrays | Callable[[], Arrays]
    """Its arrays, or how to read them when they are needed."""
    digest: str | None = None
    """The store notes it here, so that it writes a part only once."""

    @classmethod
    def of(cls, tensors: Mapping[str, "Tensor"]) -> Self:
        """Round to the half precision of the saved file now, so that saving and loading changes no answer."""
        compact = {name: t.half() if t.is_floating_point() else t for name, t in tensors.items()}
        return cls({name: t.detach().cpu().numpy().copy() for name, t in compact.items()})

    @property
    def arrays(self) -> Arrays:
        return self.source() if callable(self.source) else self.source

    @property
    def tensors(self) -> dict[str, "Tensor"]:
        import torch

        return {name: torch.from_numpy(array) for name, array in self.arrays.items()}

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())
