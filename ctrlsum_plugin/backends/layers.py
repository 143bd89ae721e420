"""torch's layers in numpy, for networks too small to be worth importing torch for."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray


class Layers:
    """A network's layers in evaluation mode, on one sequence. `name` is the torch module's."""

    def __init__(self, weights: Mapping[str, NDArray]) -> None:
        self.weights = weights

    def linear(self, name: str, inputs: NDArray) -> NDArray:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def bilstm(self, name: str, inputs: NDArray) -> NDArray:
        """[N, D] -> [N, 2H], as a `BiLstm` of one layer."""
        ahead = self._lstm(f"{name}.forwards.0", inputs)
        back = self._lstm(f"{name}.backwards.0", inputs[::-1])
        return joined(ahead, back[::-1])

    def _lstm(self, name: str, inputs: NDArray) -> NDArray:
        of_input, of_state, *biases = (
            self.weights[f"{name}.{part}_l0"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        states = np.empty((len(inputs), of_state.shape[1]), np.float32)
        state = cell = np.zeros(of_state.shape[1], np.float32)
        for step, given in enumerate(np.ascontiguousarray(inputs) @ of_input.T + sum(biases)):
            gates = (given + of_state @ state).reshape(4, -1)
            let_in, keep, _, let_out = sigmoid(gates)
            cell = keep * cell + let_in * np.tanh(gates[2])
            states[step] = state = let_out * np.tanh(cell)
        return states


def joined(*parts: NDArray) -> NDArray[np.float32]:
    """Side by side, in float32."""
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def sigmoid(inputs: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(0.5 * inputs)


def log_sigmoid(inputs: NDArray) -> NDArray:
    return -np.logaddexp(0, -inputs)
