"""RNN, GRU and LSTM. The inputs of all steps go through one matmul; then the steps are unrolled."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pywebgl as pw

from ..._arrays import Array
from ...nn.functional._recurrent import Activation, gru_cell, lstm_cell
from . import activations as functions
from .attributes import Flag, Size
from .common import broadcast_into, check_shape, in_range, zeros
from .limits import unrolled
from .registry import Unsupported, operator

States = tuple[Array, ...]


def _affine(x: Array, alpha: float = 1.0, beta: float = 0.0) -> Array:
    return alpha * x + beta


def _scaled_tanh(x: Array, alpha: float = 1.0, beta: float = 1.0) -> Array:
    return alpha * pw.tanh(beta * x)


_ACTIVATIONS: dict[str, Callable[..., Array]] = {
    "affine": _affine,
    "elu": functions.elu,
    "hardsigmoid": functions.hard_sigmoid,
    "leakyrelu": functions.leaky_relu,
    "relu": functions.relu,
    "scaledtanh": _scaled_tanh,
    "sigmoid": functions.sigmoid,
    "softplus": functions.softplus,
    "softsign": functions.softsign,
    "tanh": pw.tanh,
    "thresholdedrelu": functions.thresholded_relu,
}
_BACKWARDS = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}


class _Layer(NamedTuple):
    """One direction's share of the node."""

    way: int
    recurrence: Array  # (hidden, gates * hidden)
    bias: Array  # of the recurrence
    activations: list[Activation]


def _check(activations: Sequence[str] = (), clip: float = 1.0, **_: Any) -> None:
    if not clip > 0:
        raise ValueError(f"clip must be positive, not {clip}")
    for name in activations:
        if name.lower() not in _ACTIVATIONS:
            raise Unsupported(f"the activation {name!r}")


def _recurrent(name: str) -> Callable[[Any], Any]:
    return operator(
        name,
        7,
        "float[_,_,I] float[D,G,I] float[D,G,_] float[D,_] index[_] float",
        narrow=["weight", "recurrence"],
        choices={"direction": _BACKWARDS},
        check=_check,
    )


def _activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float], clip: float
) -> list[Activation]:
    """Each function that has an alpha or a beta takes the next one listed."""
    unused = {"alpha": list(alphas), "beta": list(betas)}

    def clipped(function: Activation) -> Activation:
        return function if clip == math.inf else lambda x: function(pw.clip(x, -clip, clip))

    found = []
    for function in [_ACTIVATIONS[name.lower()] for name in names]:
        settings = {
            key: unused[key].pop(0) for key in inspect.signature(function).parameters if unused.get(key)
        }
        found.append(functools.partial(function, **settings))
    return [clipped(function) for function in found]


def _gates(x: Array, count: int) -> list[Array]:
    size = x.shape[-1] // count
    return [x[..., gate * size : (gate + 1) * size] for gate in range(count)]


def _unroll(
    cell: Callable[..., States],
    gates: int,
    inputs: tuple[Array, Array, Array, Array | None, Array | None],
    initial: Sequence[Array | None],
    activations: list[list[Activation]],
    direction: str,
    layout: int,
    hidden_size: int,
) -> States:
    """Every step's first state, then each final state. `cell(layer, input, *states)` takes one step."""
    x, weight, recurrence, bias, lengths = inputs
    count, batch = x.shape[layout], x.shape[1 - layout]
    hidden, ways = hidden_size or recurrence.shape[-1], len(_BACKWARDS[direction])
    check_shape("the recurrence", recurrence, (ways, gates * hidden, hidden))
    check_shape("the bias", bias, (ways, 2 * gates * hidden))
    check_shape("the lengths", lengths, (batch,))
    for state in initial:
        check_shape("an initial state", state, (batch, ways, hidden) if layout else (ways, batch, hidden))
    if layout:
        x, initial = pw.moveaxis(x, 0, 1), [s if s is None else pw.moveaxis(s, 0, 1) for s in initial]
    if lengths is not None:
        lengths = in_range("RNN, GRU or LSTM lengths", lengths, count + 1)
    biases = _gates(zeros((ways, 2 * gates * hidden), x) if bias is None else bias, 2)
    sequences: list[Array] = []
    finals: list[Sequence[Array]] = []
    for way, backwards in enumerate(_BACKWARDS[direction]):
        layer = _Layer(way, recurrence[way].mT, biases[1][way], activations[way])
        projected = x @ weight[way].mT + biases[0][way]
        states = tuple(zeros((batch, hidden), x) if s is None else s[way] for s in initial)
        results = {}
        for t in unrolled(count)[:: -1 if backwards else 1]:
            new = cell(layer, projected[t], *states)
            results[t] = new[0]
            if lengths is not None:
                running = lengths[:, None] > t
                results[t] = pw.where(running, new[0], 0)
                new = tuple(pw.where(running, now, before) for now, before in zip(new, states, strict=True))
            states = new
        sequences.append(
            pw.stack([results[t] for t in range(count)]) if count else zeros((0, batch, hidden), x)
        )
        # As in onnxruntime, an empty sequence ends in zeros rather than in its initial state.
        finals.append(states if lengths is None else [pw.where(lengths[:, None] > 0, s, 0) for s in states])
    y = pw.stack(sequences, axis=1)
    return pw.moveaxis(y, 2, 0) if layout else y, *[
        pw.stack(s, axis=layout) for s in zip(*finals, strict=True)
    ]


def _per_direction(
    direction: str, defaults: Sequence[str], names: Sequence[str], *settings: Any
) -> list[list[Activation]]:
    ways, each = len(_BACKWARDS[direction]), len(defaults)
    found = _activations(names or [*defaults] * ways, *settings)
    if len(found) < ways * each:
        raise ValueError(f"{ways * each} activations are needed, not {len(found)}")
    return [found[way * each : (way + 1) * each] for way in range(ways)]


@_recurrent("RNN")
def rnn(
    x: Array,
    weight: Array,
    recurrence: Array,
    bias: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = math.inf,
    direction: str = "forward",
    hidden_size: Size = 0,
    layout: Flag = 0,
) -> States:
    def cell(layer: _Layer, x: Array, h: Array) -> States:
        return (layer.activations[0](h @ layer.recurrence + layer.bias + x),)

    chosen = _per_direction(direction, ["Tanh"], activations, activation_alpha, activation_beta, clip)
    return _unroll(
        cell, 1, (x, weight, recurrence, bias, lengths), [initial_h], chosen, direction, layout, hidden_size
    )


@_recurrent("GRU")
def gru(
    x: Array,
    weight: Array,
    recurrence: Array,
    bias: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = math.inf,
    direction: str = "forward",
    hidden_size: Size = 0,
    layout: Flag = 0,
    linear_before_reset: int = 0,
) -> States:
    def cell(layer: _Layer, x: Array, h: Array) -> States:
        split = (3 if linear_before_reset else 2) * h.shape[1]
        update, reset, new = _gates(x, 3)
        recalled = _gates(
            h @ layer.recurrence[:, :split] + layer.bias[:split], 3 if linear_before_reset else 2
        )

        def recall(share: Array) -> Array:
            if linear_before_reset:
                return share * recalled[2]
            return (share * h) @ layer.recurrence[:, split:] + layer.bias[split:]

        return (gru_cell(reset + recalled[1], update + recalled[0], new, recall, h, *layer.activations),)

    chosen = _per_direction(
        direction, ["Sigmoid", "Tanh"], activations, activation_alpha, activation_beta, clip
    )
    return _unroll(
        cell, 3, (x, weight, recurrence, bias, lengths), [initial_h], chosen, direction, layout, hidden_size
    )


@_recurrent("LSTM")
def lstm(
    x: Array,
    weight: Array,
    recurrence: Array,
    bias: Array | None = None,
    lengths: Array | None = None,
    initial_h: Array | None = None,
    initial_c: Array | None = None,
    peepholes: Array | None = None,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = math.inf,
    direction: str = "forward",
    hidden_size: Size = 0,
    input_forget: Flag = 0,
    layout: Flag = 0,
) -> States:
    settings = activations, activation_alpha, activation_beta, clip, direction, hidden_size, input_forget
    return _lstm((x, weight, recurrence, bias, lengths), [initial_h, initial_c], peepholes, layout, *settings)


@operator(
    "DynamicQuantizeLSTM",
    1,
    "float[_,_,I] quantized[D,I,G] quantized'[D,_,G] float[D,_] index[_] float float float float[D,*] "
    "quantized[D,*] float[D,*] quantized'[D,*]",
    domain="com.microsoft",
    choices={"direction": _BACKWARDS},
    check=_check,
)
def quantized_lstm(
    x: Array,
    weight: Array,
    recurrence: Array,
    bias: Array | None,
    lengths: Array | None,
    initial_h: Array | None,
    initial_c: Array | None,
    peepholes: Array | None,
    weight_scale: Array,
    weight_zero: Array,
    recurrence_scale: Array,
    recurrence_zero: Array,
    *,
    activation_alpha: Sequence[float] = (),
    activation_beta: Sequence[float] = (),
    activations: Sequence[str] = (),
    clip: float = math.inf,
    direction: str = "forward",
    hidden_size: Size = 0,
    input_forget: Flag = 0,
) -> States:
    """As in onnxruntime, the input and each step's state are rounded to 8 bits before a product."""
    from .quantized import dequantize_linear, dynamic_quantize_linear

    def matrices(codes: Array, *scaling: Array) -> Array:
        scale, zero = (pw.reshape(part, (len(codes), 1, -1)) for part in scaling)
        broadcast_into(codes, scale, zero)
        return ((pw.astype(codes, pw.float32) - pw.astype(zero, pw.float32)) * scale).mT

    def rounded(values: Array) -> Array:
        return dequantize_linear(*dynamic_quantize_linear(values))

    weights = (
        matrices(weight, weight_scale, weight_zero),
        matrices(recurrence, recurrence_scale, recurrence_zero),
    )
    settings = activations, activation_alpha, activation_beta, clip, direction, hidden_size, input_forget
    return _lstm(
        (rounded(x), *weights, bias, lengths), [initial_h, initial_c], peepholes, 0, *settings, rounded
    )


def _lstm(
    inputs: tuple[Array, Array, Array, Array | None, Array | None],
    initial: Sequence[Array | None],
    peepholes: Array | None,
    layout: int,
    activations: Sequence[str],
    activation_alpha: Sequence[float],
    activation_beta: Sequence[float],
    clip: float,
    direction: str,
    hidden_size: int,
    input_forget: int,
    recalled: Activation = lambda h: h,
) -> States:
    recurrence = inputs[2]
    check_shape("the peepholes", peepholes, (len(recurrence), 3 * recurrence.shape[2]))
    names = ["Sigmoid", "Tanh", "Tanh"]
    chosen = _per_direction(direction, names, activations, activation_alpha, activation_beta, clip)
    unclipped = _per_direction(direction, names, activations, activation_alpha, activation_beta, math.inf)

    def cell(layer: _Layer, x: Array, h: Array, c: Array) -> States:
        (f, g, _), squash = layer.activations, unclipped[layer.way][2]  # the cell's state is not clipped
        admit, emit, keep, candidate = _gates(recalled(h) @ layer.recurrence + layer.bias + x, 4)
        if peepholes is None:
            return lstm_cell(admit, None if input_forget else keep, candidate, emit, c, f, g, squash)
        to_admit, to_emit, to_keep = _gates(peepholes[layer.way], 3)
        admit, keep = admit + to_admit * c, keep + to_keep * c
        return lstm_cell(admit, None if input_forget else keep, candidate, emit, c, f, g, squash, to_emit)

    return _unroll(cell, 4, inputs, initial, chosen, direction, layout, hidden_size)
