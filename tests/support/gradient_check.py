"""Comparing first and second gradients with PyTorch's."""

import numpy as np

import pywebgl as pw


def samples(shapes, low=-2.0, high=2.0):
    random = np.random.default_rng(1)
    return [
        np.asarray(shape if isinstance(shape, np.ndarray) else random.uniform(low, high, shape), np.float32)
        for shape in shapes
    ]


def probe(shape):
    """Uneven weights, so that a gradient that lands on the wrong element shows."""
    return np.random.default_rng(2).uniform(0.5, 1.5, shape).astype(np.float32)


def torch_gradients(function, arrays, order):
    import torch

    inputs = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in arrays]
    outputs = [function(*inputs)]
    for _ in range(order):
        total = sum((y * torch.tensor(probe(y.shape)) * (y + 1 if order > 1 else 1)).sum() for y in outputs)
        outputs = torch.autograd.grad(
            total + sum(0 * x.pow(2).sum() for x in inputs), inputs, create_graph=True
        )
    return [y.detach().numpy() for y in outputs]


def our_gradients(function, arrays, order):
    def weighted(outputs):
        return lambda *xs: sum(pw.sum(y * probe(y.shape) * (y + 1 if order > 1 else 1)) for y in outputs(*xs))

    def outputs(*xs):
        return [function(*xs)]

    for _ in range(order):
        outputs = pw.grad(weighted(outputs), range(len(arrays)))
    return [y.numpy() for y in pw.compile(outputs)(*arrays)]


def assert_within_range(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.shape == theirs.shape
        assert np.isfinite(theirs).all()
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max() + 1e-12)
