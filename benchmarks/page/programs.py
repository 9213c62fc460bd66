"""What pywebgl runs, through its public API alone. A program turns a task into a function of the inputs."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

from ..graph import Ops, evaluate, unsigned_svd
from .runner import Task

Program = Callable[..., Any]


def _activate(x: pw.Array, activation: str | None) -> pw.Array:
    return getattr(F, activation)(x) if activation else x


def _linear(x: pw.Array, w: pw.Array, b: pw.Array, activation: str | None) -> pw.Array:
    return _activate(F.linear(x.reshape(x.shape[0], -1), w.reshape(w.shape[0], -1), b), activation)


_OPS: Ops = {
    "add": lambda a, b: a + b,
    "conv2d": lambda x, w, b, activation, **options: _activate(F.conv2d(x, w, b, **options), activation),
    "conv3d": lambda x, w, b, activation, **options: _activate(F.conv3d(x, w, b, **options), activation),
    "attention": lambda q, k, v: F.scaled_dot_product_attention(q, k, v),
    "bincount": lambda x, bins: pw.bincount(x, minlength=bins),
    "cross_entropy": lambda logits, labels: F.cross_entropy(logits, labels),
    "cumsum": lambda x: pw.cumulative_sum(x),
    "fft2": lambda x: attrgetter("real", "imag")(pw.fft.fft2(x)),
    "global_mean": lambda x: F.adaptive_avg_pool2d(x, 1).reshape(x.shape[:2]),
    "layer_norm": lambda x, gain, shift, eps: F.layer_norm(x, gain.shape, gain, shift, eps),
    "linear": _linear,
    "matmul": lambda a, b: a @ b,
    "matmul_float64": lambda a, b: a @ b,
    "max_pool2d": lambda x, size, **options: F.max_pool2d(x, size, **options),
    "max_pool3d": lambda x, size, **options: F.max_pool3d(x, size, **options),
    "multiply": lambda a, b: a * b,
    "relu": lambda x: F.relu(x),
    "reshape": lambda x, shape: pw.reshape(x, tuple(shape)),
    "scatter_add": lambda x, indices, updates: pw.scatter_add(x, indices, updates, axis=0),
    "softmax": lambda x: F.softmax(x, -1),
    "sort": lambda x: pw.sort(x),
    "sum": lambda x: pw.sum(x),
    "tanh": lambda x: pw.tanh(x),
    "topk": lambda x, k: pw.topk(x, k),
    "transpose": lambda x, axes: pw.permute_dims(x, tuple(axes)),
}


class _Network(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        # Not the task itself: `compile` would compare its NumPy inputs, unread, on every call.
        self.input_names, self.steps = tuple(task.inputs), task.steps
        for name, weight in task.weights.items():
            setattr(self, name, nn.Parameter(pw.asarray(weight)))

    def forward(self, *inputs: pw.Array) -> Any:
        arrays = dict(zip(self.input_names, inputs, strict=True)) | dict(self.named_parameters())
        return evaluate(self.steps, _OPS, arrays)


def forward(task: Task) -> Program:
    """The graph, compiled."""
    network = _Network(task)
    return pw.compile(lambda *inputs: network(*inputs), tune=task.tune)


def gradient(task: Task) -> Program:
    """The graph's gradient for its first input, compiled."""
    network = _Network(task)
    return pw.compile(pw.grad(lambda *inputs: network(*inputs)), tune=task.tune)


def train(task: Task) -> Program:
    """A compiled Adam step, which gives the loss."""
    network = _Network(task)
    adam = optim.Adam(network.parameters(), lr=1e-3)

    def step(*inputs: pw.Array) -> pw.Array:
        loss, grads = pw.value_and_grad(lambda model: model(*inputs))(network)
        adam.step(grads)
        return loss

    return pw.compile(step, tune=task.tune)


def torch_train(task: Task) -> Program:
    """The same step as it is written for PyTorch, without `compile`."""
    from pywebgl import torch

    functional = torch.nn.functional
    ops: Ops = {
        "conv2d": lambda x, w, b, activation, **options: getattr(functional, activation)(
            functional.conv2d(x, w, b, **options)
        ),
        "max_pool2d": lambda x, size, **options: functional.max_pool2d(x, size, **options),
        "linear": lambda x, w, b, activation: functional.linear(x.flatten(1), w.flatten(1), b),
        "cross_entropy": lambda logits, labels: functional.cross_entropy(logits, labels.long()),
    }
    weights = {name: torch.tensor(weight, requires_grad=True) for name, weight in task.weights.items()}
    adam = torch.optim.Adam(weights.values(), lr=1e-3)

    def step(*inputs: pw.Array) -> pw.Array:
        adam.zero_grad()
        given = dict(zip(task.inputs, map(torch.as_tensor, inputs), strict=True))
        loss = evaluate(task.steps, ops, given | weights)
        loss.backward()
        adam.step()
        return pw.asarray(loss)

    return step


def resnet18(task: Task) -> Program:
    """The example's model on the original checkpoint, so folding batch norm is left to pywebgl."""
    import resnet

    assert task.checkpoint is not None
    model = resnet.resnet18()
    model.load_state_dict(pw.load_safetensors(task.checkpoint))
    return pw.compile(model.eval(), tune=task.tune)


def solve(task: Task) -> Program:
    """A plain call, which replays its own steps."""
    return pw.linalg.solve


def svd(task: Task) -> Program:
    """A plain call, which watches for convergence."""
    return lambda a: unsigned_svd(pw.linalg, a)


def small_ops(task: Task) -> Program:
    """A plain Python loop with Python scalars."""
    gain, shift = map(float, task.weights.values())

    def loop(x: pw.Array) -> pw.Array:
        for _ in range(len(task.steps) // 2):
            x = x * gain + shift
        return x

    return loop


def one_op(task: Task) -> Program:
    """A single uncompiled addition."""
    (shift,) = map(float, task.weights.values())
    return lambda x: x + shift


def write_rows(task: Task) -> Program:
    """One row at a time into an array that stays on the GPU. It gives those rows, and the one after."""
    (table,) = map(pw.asarray, task.weights.values())
    # A compiled function takes the whole array, so no write can be left pending.
    top = pw.compile(lambda table, rows: table[: len(rows) + 1] * 1)

    def loop(rows: pw.Array) -> pw.Array:
        for at in range(len(rows)):
            table[at] = rows[at]
        return top(table, rows)

    return loop


def heat(task: Task) -> Program:
    """Explicit steps, as they are written for NumPy."""

    def loop(u: pw.Array) -> pw.Array:
        for _ in range(task.steps[0].options["steps"]):
            u[1:-1, 1:-1] += 0.2 * (
                u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]
            )
        return u

    return loop


def life(task: Task) -> Program:
    """Conway's game on a torus."""
    shifts = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]

    def loop(cells: pw.Array) -> pw.Array:
        for _ in range(task.steps[0].options["steps"]):
            around = sum(pw.roll(cells, shift, (0, 1)) for shift in shifts)
            cells = ((around == 3) | (around == 2) & (cells == 1)).astype("float32")
        return cells

    return loop
