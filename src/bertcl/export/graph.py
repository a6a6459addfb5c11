"""A task's network as an ONNX graph, traced from the code that answers in the library."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor

from bertcl.core.settings import Settings
from bertcl.encoders.base import Encoder
from bertcl.encoders.batch import Batch
from bertcl.encoders.frozen import FrozenLinear
from bertcl.method.adapter import Weights
from bertcl.method.network import Network
from bertcl.runtime.scores import calibrated
from bertcl.store.memory import Task

_INPUTS = ["input_ids", "attention_mask", "token_type_ids", "read_mask"]
_LARGEST_FILE = 2_000_000_000  # of weights: one protobuf message holds 2 GiB
_BARRED = -1e30  # finite, so that a row of nothing but padding gives no NaN


class _PlainLinear(FrozenLinear):
    def product(self, x: Tensor, *, backward: bool = False) -> Tensor:
        return x @ self.weight.T + self.bias


class _Padded(torch.nn.Module):
    """From rows padded on the right, which is what other runtimes and servers expect, to calibrated answers."""

    def __init__(self, network: Network, task: Task) -> None:
        super().__init__()
        self.network, self.temperature = network, task.temperature
        self.offsets = torch.tensor(task.offsets, device=network.encoder.device)

    def forward(self, ids: Tensor, attended: Tensor, segments: Tensor, read: Tensor) -> tuple[Tensor, Tensor]:
        """ids, attended, segments: [rows, tokens]; read: [rows, reads, tokens] -> twice [rows, labels]"""
        positions = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
        barrier = torch.where(attended == 0, _BARRED, 0.0).unsqueeze(1)
        batch = Batch(ids, positions, segments, barrier, positions, None, None)
        states = self.network.states(batch, None, []).unflatten(0, ids.shape)
        features = self.network.encoder.pooled((read / read.sum(2, keepdim=True).clamp(min=1)) @ states)
        logits = calibrated(self.network.readout(features.flatten(1)), self.offsets, self.temperature)
        return logits.softmax(1), logits


def write_graph(encoder: Encoder, weights: Weights, task: Task, settings: Settings, path: Path, int8: bool) -> None:
    network = Network(encoder.mapped(lambda linear: _PlainLinear(linear.weight, linear.bias)), weights, settings)
    reads = weights["head_weight"].shape[1] // encoder.hidden
    shapes = [(3, 9)] * 3 + [(3, reads, 9)]
    ones = (torch.ones(shape, dtype=torch.int64, device=encoder.device) for shape in shapes)
    axes = [{0: "batch", len(shape) - 1: "tokens"} for shape in shapes]
    is_large = sum(weight.nbytes for weight in encoder.stock.parameters()) > _LARGEST_FILE
    program = trace(_Padded(network, task), dict(zip(_INPUTS, ones, strict=True)), axes, ["probabilities", "logits"])
    program.save(path, external_data=is_large)
    if int8:
        from onnxruntime.quantization import quantize_dynamic

        # Without VNNI, pairs of products are summed in 16 bits. Weights of 7 bits cannot overflow that sum.
        options = {"per_channel": True, "reduce_range": True, "use_external_data_format": is_large}
        with _quiet():
            quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], **options)


def trace(
    module: torch.nn.Module, inputs: dict[str, Tensor], axes: list[dict[int, str]], outputs: list[str], opset: int = 20
) -> torch.onnx.ONNXProgram:
    with _quiet(), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=axes,
            opset_version=opset,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    ClearMetadataAndDocStringPass()(program.model)  # Each node has a stack trace, with the paths of our files.
    return program


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser log and warn about their own workings."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
