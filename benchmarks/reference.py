"""The right answers, from PyTorch in float64 on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F

from .graph import Graph, Ops, as_tuple, evaluate, unsigned_svd

_ACTIVATIONS: dict[str | None, Callable[..., Any]] = {None: lambda x: x, "relu": F.relu, "relu6": F.relu6}


def _conv(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, w, b, activation, **options: _ACTIVATIONS[activation](function(x, w, b, **options))


def _heat(u: torch.Tensor, steps: int) -> torch.Tensor:
    u, stencil = u.clone(), u.new_tensor([[[[0, 1, 0], [1, -4, 1], [0, 1, 0]]]])
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.2 * F.conv2d(u[None], stencil)[0]
    return u


def _life(cells: torch.Tensor, steps: int) -> torch.Tensor:
    for _ in range(steps):
        around = F.conv2d(F.pad(cells[None], (1, 1, 1, 1), "circular"), cells.new_ones(1, 1, 3, 3))[0] - cells
        cells = ((around == 3) | (around == 2) & (cells == 1)).double()
    return cells


_OPS: Ops = {
    "add": torch.add,
    "attention": F.scaled_dot_product_attention,
    "bincount": lambda x, bins: torch.bincount(x, minlength=bins),
    "conv2d": _conv(F.conv2d),
    "conv3d": _conv(F.conv3d),
    "cross_entropy": lambda logits, labels: F.cross_entropy(logits, labels.long()),
    "cumsum": lambda x: x.cumsum(0),
    "fft2": lambda x: torch.view_as_real(torch.fft.fft2(x)).unbind(-1),
    "global_mean": lambda x: x.mean((2, 3)),
    "heat": _heat,
    "layer_norm": lambda x, gain, shift, eps: F.layer_norm(x, gain.shape, gain, shift, eps),
    "life": _life,
    "linear": lambda x, w, b, activation: _ACTIVATIONS[activation](F.linear(x.flatten(1), w.flatten(1), b)),
    "matmul": torch.matmul,
    "matmul_float64": torch.matmul,
    "max_pool2d": lambda x, size, **options: F.max_pool2d(x, size, **options),
    "max_pool3d": lambda x, size, **options: F.max_pool3d(x, size, **options),
    "multiply": torch.mul,
    "relu": F.relu,
    "reshape": torch.reshape,
    "scatter_add": lambda x, indices, updates: x.index_add(0, indices, updates),
    "softmax": lambda x: x.softmax(-1),
    "solve": torch.linalg.solve,
    "sort": lambda x: x.sort().values,
    "sum": torch.sum,
    "svd": lambda a: unsigned_svd(torch.linalg, a),
    "tanh": torch.tanh,
    "topk": torch.topk,
    "transpose": lambda x, axes: x.permute(axes),
    "write_rows": lambda table, rows: torch.cat([rows, table[len(rows) : len(rows) + 1]]),
}


class Reference:
    """What each call of a graph should give. Only training gives something new each time."""

    def __init__(self, graph: Graph, mode: str) -> None:
        self._graph, self._mode = graph, mode
        self._arrays = {
            name: torch.tensor(array, dtype=torch.float64 if array.dtype.kind == "f" else None)
            for name, array in (graph.inputs | graph.weights).items()
        }
        self._results: list[list[np.ndarray]] = []
        if mode == "train":
            self._adam = torch.optim.Adam([self._arrays[name].requires_grad_() for name in graph.weights])
        elif mode == "gradient":
            self._arrays["x0"].requires_grad_()

    def after(self, calls: int) -> list[np.ndarray]:
        """The outputs of call number `calls`, counted from 1."""
        calls = calls if self._mode == "train" else 1
        while len(self._results) < calls:
            self._results.append([output.detach().numpy() for output in as_tuple(self._call())])
        return self._results[calls - 1]

    def _call(self) -> Any:
        result = evaluate(self._graph.steps, _OPS, self._arrays)
        if self._mode == "gradient":
            return torch.autograd.grad(result, self._arrays["x0"])
        if self._mode == "train":
            self._adam.zero_grad()
            result.backward()
            self._adam.step()
        return result
