"""Write an ONNX graph an operator at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"
# Without VNNI, a processor adds two products of 255 and a weight in 16 bits. Up to 64 they fit,
# so that no processor saturates.
_LARGEST_WEIGHT = 64


class Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, and name its result. An input is such a name, or a constant array."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}{len(self._nodes)}.{i}" for i in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self.op(kind, *inputs, domain=_CONTRIB, **attributes)

    def linear(self, inputs: str, weight: NDArray, bias: NDArray, peaks: NDArray | None) -> str:
        """A linear layer in int8, from `weight` [outputs, inputs].

        `peaks` [inputs] are how large each input gets. A few are far larger than the rest, and
        would leave those few of the 256 levels. Half of that excess, in the logarithm, is moved
        into the weights (SmoothQuant: Xiao et al., 2023).
        """
        if peaks is not None:
            excess = np.maximum(peaks / max(np.median(peaks), 1e-6), 1)
            # Coarse steps, so that the last bits of one machine's peaks change nothing.
            factors = np.exp2(np.round(np.log2(excess)) / 2).astype(np.float32)
            inputs, weight = self.op("Mul", inputs, 1 / factors), weight * factors
        scales = np.abs(weight).max(axis=1).clip(min=1e-12) / np.float32(_LARGEST_WEIGHT)
        levels = np.round(weight.T / scales).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", inputs, levels, scales, "", bias)

    def serialized(self, inputs: Mapping[str, Any], outputs: list[str]) -> bytes:
        """`inputs` gives each input's dtype and number of axes. Outputs are float32."""
        declared = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * axes
            )
            for name, (dtype, axes) in inputs.items()
        ]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "ctrlsum", declared, results, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
