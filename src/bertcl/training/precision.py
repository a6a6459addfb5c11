"""Training tolerates rounding that answers do not, so it uses the quickest arithmetic that the device has."""

from typing import Literal

import torch

from bertcl.nn.encoder import Encoder
from bertcl.nn.int8 import has_int8, int8_twin
from bertcl.settings import Settings

Precision = Literal["float32", "bfloat16", "int8"]


def training_precision(device: torch.device, settings: Settings) -> Precision:
    """bfloat16 where the hardware has it, since emulated it is far slower than float32. Failing that, int8."""
    if not settings.mixed_precision:
        return "float32"
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return "bfloat16"
    if device.type != "cpu":
        return "float32"
    features: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    vectors = torch.backends.cpu.get_cpu_capability()
    if vectors == "AVX512" and features.get("avx512_bf16"):
        return "bfloat16"
    return "int8" if vectors in ("AVX2", "AVX512") and has_int8() else "float32"


def hidden_type(precision: Precision) -> torch.dtype:
    """The type of the hidden states in training. With int8, only the encoder's frozen products are rounded."""
    return torch.bfloat16 if precision == "bfloat16" else torch.float32


def for_training(encoder: Encoder, settings: Settings) -> tuple[Encoder, torch.dtype]:
    """The encoder to train on, and the type of its hidden states."""
    precision = training_precision(encoder.device, settings)
    return int8_twin(encoder) if precision == "int8" else encoder, hidden_type(precision)
