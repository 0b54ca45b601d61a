"""Provides gradients and an optimiser for the networks of net.py. Only training uses them."""

import numpy as np
from deals import Array
from net import Net

Layers = dict[str, Array]


def random_layers(shapes: dict[str, tuple[int, int]], rng: np.random.Generator) -> Layers:
    """Return random layers with these numbers of inputs and outputs. The last one is all zero."""
    layers = {
        name: np.vstack([rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)])
        for name, (inputs, outputs) in shapes.items()
    }
    layers[list(layers)[-1]] *= 0
    return {name: layer.astype(np.float32) for name, layer in layers.items()}


class RecordingNet(Net):
    """A Net that does not round, and that records each layer's inputs for backpropagation."""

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

    def backward(self, grad: Array, *names: str) -> Array:
        """Backpropagate through the named layers. Return the gradient on the last one's sums."""
        for name in names:
            inputs = self._inputs[name]
            self._gradient[name][:-1] += inputs.T @ grad
            self._gradient[name][-1] += np.ones(len(grad), np.float32) @ grad
            if name != names[-1]:
                grad = grad @ self.layers[name][:-1].T
                grad *= inputs > 0
        return grad


class SoapOptimiser:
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
            grad, spreads = gradient[name], self._spreads[name]
            for spread, now in zip(spreads, (grad @ grad.T, grad.T @ grad), strict=True):
                spread += fade * (now - spread)
            if self._steps < 10 or self._steps % 25 == 0:
                self._axes[name] = [np.linalg.eigh(s)[1].astype(np.float32) for s in spreads]
            rows, columns = self._axes[name]
            momentum, squares = self._momentum[name], self._squares[name]
            momentum += 0.15 * (grad - momentum)
            squares += fade * ((rows.T @ grad @ columns) ** 2 - squares)
            scale = np.sqrt(squares) + 1e-3 * np.sqrt(squares.mean()) + 1e-12
            layer += rate * rows @ (rows.T @ momentum @ columns / scale).clip(-3, 3) @ columns.T
            layer *= 1 - 0.01 * rate
