"""Gradients and an optimiser for the networks of net.py. Only training uses them."""

import numpy as np
from deals import Array
from net import Net

Layers = dict[str, Array]


def fresh(shapes: dict[str, tuple[int, int]], rng: np.random.Generator) -> Layers:
    """Random layers, by their numbers of inputs and outputs. The last one starts silent."""
    layers = {
        name: np.vstack([rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)])
        for name, (inputs, outputs) in shapes.items()
    }
    layers[list(layers)[-1]] *= 0
    return {name: layer.astype(np.float32) for name, layer in layers.items()}


class Taped(Net):
    """Does not round, and remembers each layer's inputs, so that a gradient can go back."""

    def __init__(self, layers: Layers, gradient: Layers) -> None:
        super().__init__(layers)
        self._gradient = gradient
        self._inputs: Layers = {}

    def first(self, name: str, inputs: Array, plus: Array | None = None) -> Array:
        self._inputs[name] = inputs
        sums: Array = inputs @ self.layers[name][:-1]
        sums += self.layers[name][-1] if plus is None else plus
        return np.maximum(sums, np.zeros(sums.shape[1], np.float32), out=sums)

    def hidden(self, name: str, inputs: Array) -> Array:
        return self.first(name, inputs)

    def last(self, name: str, inputs: Array) -> Array:
        self._inputs[name] = inputs
        sums: Array = inputs @ self.layers[name][:-1]
        sums += self.layers[name][-1]
        return sums

    def back(self, pull: Array, *names: str) -> Array:
        """Takes the pull on the first named layer's sums back to the last one's, and returns it."""
        for name in names:
            inputs = self._inputs[name]
            self._gradient[name][:-1] += inputs.T @ pull
            self._gradient[name][-1] += np.ones(len(pull), np.float32) @ pull
            if name != names[-1]:
                pull = pull @ self.layers[name][:-1].T
                pull *= inputs > 0
        return pull


class Climber:
    """Adam along the principal axes of each layer's gradients (SOAP; Vyas and others, 2024)."""

    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self._steps = 0
        self._momentum = {name: np.zeros_like(layer) for name, layer in layers.items()}
        self._squares = {name: np.zeros_like(layer) for name, layer in layers.items()}
        self._spreads = {
            name: [np.zeros((size, size)) for size in layer.shape] for name, layer in layers.items()
        }
        self._axes: dict[str, list[Array]] = {}

    def step(self, gradient: Layers, rate: float) -> None:
        self._steps += 1
        fade = max(0.01, 1 / self._steps)
        for name, layer in self.layers.items():
            pull, spreads = gradient[name], self._spreads[name]
            for spread, now in zip(spreads, (pull @ pull.T, pull.T @ pull), strict=True):
                spread += fade * (now - spread)
            if self._steps < 10 or self._steps % 25 == 0:
                self._axes[name] = [np.linalg.eigh(s)[1].astype(np.float32) for s in spreads]
            rows, columns = self._axes[name]
            momentum, squares = self._momentum[name], self._squares[name]
            momentum += 0.15 * (pull - momentum)
            squares += fade * ((rows.T @ pull @ columns) ** 2 - squares)
            scale = np.sqrt(squares) + 1e-3 * np.sqrt(squares.mean()) + 1e-12
            layer += rate * rows @ (rows.T @ momentum @ columns / scale).clip(-3, 3) @ columns.T
            layer *= 1 - 0.01 * rate
