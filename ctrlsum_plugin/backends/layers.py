"""A few of torch's layers in numpy, for networks that are too small to be worth importing torch."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray


class Layers:
    """Runs layers in evaluation mode on one sequence. `name` is the torch module's name."""

    def __init__(self, weights: Mapping[str, NDArray]) -> None:
        self.weights = weights

    def linear(self, name: str, inputs: NDArray) -> NDArray:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def bilstm(self, name: str, inputs: NDArray) -> NDArray:
        """[N, D] -> [N, 2H], as a `BiLstm` of one layer."""
        left_to_right = self._lstm(f"{name}.forwards.0", inputs)
        right_to_left = self._lstm(f"{name}.backwards.0", inputs[::-1])
        return concatenate(left_to_right, right_to_left[::-1])

    def _lstm(self, name: str, inputs: NDArray) -> NDArray:
        input_weight, state_weight, *biases = (
            self.weights[f"{name}.{part}_l0"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        states = np.empty((len(inputs), state_weight.shape[1]), np.float32)
        state = cell = np.zeros(state_weight.shape[1], np.float32)
        projections = np.ascontiguousarray(inputs) @ input_weight.T + sum(biases)
        for step, projected in enumerate(projections):
            gates = (projected + state_weight @ state).reshape(4, -1)
            input_gate, forget_gate, _, output_gate = sigmoid(gates)
            cell = forget_gate * cell + input_gate * np.tanh(gates[2])
            states[step] = state = output_gate * np.tanh(cell)
        return states


def concatenate(*parts: NDArray) -> NDArray[np.float32]:
    """Concatenate along the last axis, in float32."""
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def sigmoid(inputs: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(0.5 * inputs)


def log_sigmoid(inputs: NDArray) -> NDArray:
    return -np.logaddexp(0, -inputs)


def log_softmax(logits: NDArray) -> NDArray:
    """Over the last axis."""
    return logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True)
