"""Provides gradients and an optimiser for the networks, in NumPy. Only training uses them."""

import numpy as np
from net import Array

Layers = dict[str, Array]


def random_layers(shapes: dict[str, tuple[int, int]], rng: np.random.Generator) -> Layers:
    """Return random layers with these numbers of inputs and outputs. The last one is all zero."""
    layers = {
        name: np.vstack([rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)])
        for name, (inputs, outputs) in shapes.items()
    }
    layers[list(layers)[-1]] *= 0
    return {name: layer.astype(np.float32) for name, layer in layers.items()}


class RecordingNet:
    """Named layers, each a matrix whose last row is the bias. It records inputs for `backward`."""

    def __init__(self, layers: Layers, gradient: Layers) -> None:
        self.layers, self._gradient = layers, gradient
        self._inputs: Layers = {}

    def linear(self, name: str, inputs: Array, biases: Array | None = None) -> Array:
        self._inputs[name] = inputs
        sums: Array = inputs @ self.layers[name][:-1]
        sums += self.layers[name][-1] if biases is None else biases
        return sums

    def rectified(self, name: str, inputs: Array, biases: Array | None = None) -> Array:
        sums = self.linear(name, inputs, biases)
        return np.maximum(sums, np.zeros(sums.shape[1], np.float32), out=sums)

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
