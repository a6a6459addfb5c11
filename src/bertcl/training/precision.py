"""Training tolerates rounding that answers do not, so it uses the quickest arithmetic that the device has."""

import torch

from bertcl.core.settings import Settings
from bertcl.encoders.base import Encoder, Precision
from bertcl.encoders.int8 import has_int8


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


def for_training(encoder: Encoder, settings: Settings) -> Encoder:
    return encoder.at(training_precision(encoder.device, settings))
