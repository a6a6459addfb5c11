"""Writing an ONNX graph as a run of calls, one for each operator."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

Value = str
"""The name of a tensor in the graph."""

Shape = Sequence[int | str | None]

_OPSET, _IR_VERSION = 20, 9


class Graph:
    """`graph("Add", x, bias)` adds a node. An input that is not a `Value` becomes a constant."""

    def __init__(self) -> None:
        self._model = helper.make_model(
            onnx.GraphProto(name="bertcl"),
            producer_name="bertcl",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        self._graph = self._model.graph

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Any, **attributes: Any) -> list[Value]:
        """Add a node with `count` outputs. An operator from outside the standard is named with its domain."""
        domain, _, operator = operator.rpartition(".")
        if all(known.domain != domain for known in self._model.opset_import):
            self._model.opset_import.append(helper.make_opsetid(domain, 1))
        name = f"{operator}_{len(self._graph.node)}"
        outputs = [f"{name}_{index}" for index in range(count)]
        values = [each if isinstance(each, Value) else self.constant(each) for each in inputs]
        self._graph.node.append(helper.make_node(operator, values, outputs, name, domain=domain, **attributes))
        return outputs

    def constant(self, value: Any) -> Value:
        name = f"constant_{len(self._graph.initializer)}"
        array = value.numpy(force=True) if isinstance(value, Tensor) else np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def input(self, name: str, dtype: type, shape: Shape) -> Value:
        self._graph.input.append(_declare(name, dtype, shape))
        return name

    def finish(self, outputs: Mapping[str, tuple[Value, Shape]]) -> onnx.ModelProto:
        for name, (value, shape) in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            self._graph.output.append(_declare(name, np.float32, shape))
        return self._model


def _declare(name: str, dtype: type, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
