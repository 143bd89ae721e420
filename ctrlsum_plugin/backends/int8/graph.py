"""Build an ONNX graph one operator at a time, with linear layers in int8."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_CONTRIB = "com.microsoft"
# Without VNNI, a processor sums two products of an input (up to 255) and a weight in 16 bits. With
# weights of at most 64 that sum cannot saturate.
_MAX_WEIGHT = 64
_PAGE = 4096


class GraphBuilder:
    def __init__(self, path: Path | None = None) -> None:
        """Given the `path` to `save` to, large constants are streamed to a file beside it."""
        self._path = path
        if path:
            path.with_suffix(".weights").unlink(missing_ok=True)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, and return its output's name. An input is a name or a constant."""
        return self.op_with_outputs(1, kind, *inputs, **attributes)[0]

    def op_with_outputs(self, count: int, kind: str, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{kind}{len(self._nodes)}.{i}" for i in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add one of ONNX Runtime's contrib operators."""
        return self.op(kind, *inputs, domain=_CONTRIB, **attributes)

    def linear(self, inputs: str, weight: NDArray, bias: NDArray, abs_max: NDArray | None) -> str:
        """A linear layer with `weight` [outputs, inputs], and per-tensor dynamic quantization.

        `abs_max` [inputs] is each input channel's largest magnitude in calibration. A few outlier
        channels would leave the others few of the 256 levels, so half of their excess, on a log
        scale, is moved into the weights (SmoothQuant: Xiao et al., 2023).
        """
        if abs_max is not None:
            excess = np.maximum(abs_max / max(np.median(abs_max), 1e-6), 1)
            inputs, weight = self._smoothed(inputs, weight, excess)
        return self.fused("DynamicQuantizeMatMul", inputs, *_quantized(weight), "", bias)

    def linear_by_row(
        self, inputs: str, weight: NDArray, bias: NDArray | None, abs_max: NDArray | None = None
    ) -> str:
        """Like `linear`, but with per-token quantization: each row of `inputs` is scaled by its own
        range, so neither its result nor its outliers affect another row."""
        if abs_max is not None:
            # A channel with small weights can afford to lose more precision.
            sizes = np.sqrt(np.einsum("oi,oi->i", weight, weight))
            excess = abs_max.clip(min=2 * abs_max.mean() + 1e-12) / sizes.clip(
                min=sizes.mean() / 64 + 1e-12
            )
            inputs, weight = self._smoothed(inputs, weight, excess / np.median(excess))
        result = self.product_by_row(inputs, *_quantized(weight))
        return result if bias is None else self.op("Add", result, bias)

    def product_by_row(self, rows: str, levels: Any, scales: Any, signed: bool = True) -> str:
        """Compute `rows @ (levels * scales)`. Unsigned rows get one more bit of precision."""
        ranges = self.abs_max(rows, -1) if signed else self.op("ReduceMax", rows, [-1])
        step, zero = (
            (np.float32(1 / 127), np.uint8(128)) if signed else (np.float32(1 / 255), np.uint8(0))
        )
        rows = self.op("Mul", rows, self.op("Reciprocal", ranges))
        rows = self.op("QuantizeLinear", rows, step, zero)
        product = self.fused("MatMulIntegerToFloat", rows, levels, step, scales, zero)
        return self.op("Mul", product, ranges)

    def as_weights(self, matrix: str) -> tuple[str, str]:
        """Quantize a matrix inside the graph, and return its int8 values and column scales."""
        scales = self.op("Div", self.abs_max(matrix, 0), np.float32(_MAX_WEIGHT))
        levels = self.op("Mul", matrix, self.op("Reciprocal", scales))
        return self.op("QuantizeLinear", levels, np.float32(1), np.int8(0)), scales

    def abs_max(self, values: str, axis: int) -> str:
        """The largest magnitude along an axis, which is kept. The result is never 0."""
        return self.op(
            "Max", self.op("ReduceMax", self.op("Abs", values), [axis]), np.float32(1e-12)
        )

    def save(self, inputs: Mapping[str, Any], outputs: list[str]) -> None:
        assert self._path
        self._path.write_bytes(self.serialized(inputs, outputs))

    def serialized(self, inputs: Mapping[str, Any], outputs: list[str]) -> bytes:
        """`inputs` gives each input's dtype and number of axes."""
        declared = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * axes
            )
            for name, (dtype, axes) in inputs.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "ctrlsum", declared, results, self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _smoothed(self, inputs: str, weight: NDArray, excess: NDArray) -> tuple[str, NDArray]:
        # The factors are rounded, so that machines whose calibration differs slightly agree.
        factors = np.exp2(np.round(np.log2(excess)) / 2).astype(np.float32)
        return self.op("Mul", inputs, 1 / factors), weight * factors

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        array = np.asarray(value)
        if not self._path or array.nbytes < 16 * _PAGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(
            name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL
        )
        store = self._path.with_suffix(".weights")
        with store.open("ab") as file:
            file.write(bytes(-file.tell() % _PAGE))
            place = {"location": store.name, "offset": file.tell(), "length": array.nbytes}
            file.write(np.ascontiguousarray(array).data)
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self._constants.append(tensor)
        return name


def _quantized(weight: NDArray) -> tuple[NDArray, NDArray]:
    """Quantize `weight` [outputs, inputs] to int8 [inputs, outputs], with a scale for each
    output."""
    scales = np.abs(weight).max(axis=1).clip(min=1e-12) / np.float32(_MAX_WEIGHT)
    levels = weight / scales[:, None]
    return np.rint(levels, out=levels).astype(np.int8).T, scales
