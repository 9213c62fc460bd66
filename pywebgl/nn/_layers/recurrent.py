"""Recurrent layers. The input is projected for all steps at once; the steps themselves are unrolled."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike
from ..._ir import Shape
from .. import functional as F
from .._packed_sequence import PackedSequence, padded_steps, repacked
from ..functional._arguments import as_floats, require_choice, require_probability, unbatched, with_shape
from ..functional._recurrent import each_step, gru_cell, lstm_cell
from .base import Layer

__all__ = ["GRU", "GRUCell", "LSTM", "LSTMCell", "RNN", "RNNCell"]

State = tuple[Array, ...]
# The next state, from the projected input, the projected hidden state and the state.
Step = Callable[[Array, Array, State], State]

Weights = tuple[Any, ...]  # of one layer and direction

_MEMBERS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def _lstm_step(given: Array, recalled: Array, state: State) -> State:
    admit, keep, candidate, emit = pw.split(given + recalled, 4, axis=-1)
    return lstm_cell(admit, keep, candidate, emit, state[1])


def _gru_step(given: Array, recalled: Array, state: State) -> State:
    new, old = pw.split(given, 3, axis=-1), pw.split(recalled, 3, axis=-1)
    return (gru_cell(new[0] + old[0], new[1] + old[1], new[2], lambda reset: reset * old[2], state[0]),)


def _plain_step(op: str, nonlinearity: str) -> Step:
    require_choice(op, "nonlinearity", nonlinearity, ("tanh", "relu"))
    return _tanh_step if nonlinearity == "tanh" else _relu_step


def _tanh_step(given: Array, recalled: Array, state: State) -> State:
    return (pw.tanh(given + recalled),)


def _relu_step(given: Array, recalled: Array, state: State) -> State:
    return (F.relu(given + recalled),)


class _Recurrence(Layer):
    hidden_size: int
    _step: Step
    _widths: tuple[int, ...]  # of the state's arrays

    def _create(self, suffix: str, gates: int, inputs: int, bias: bool) -> None:
        if self.hidden_size < 1:
            raise ValueError(f"{type(self).__name__}: hidden_size must be at least 1, not {self.hidden_size}")
        rows = gates * self.hidden_size
        self.register_parameter(f"weight_ih{suffix}", self._new_parameter(rows, inputs))
        self.register_parameter(f"weight_hh{suffix}", self._new_parameter(rows, self._widths[0]))
        for name in ("bias_ih", "bias_hh"):
            self.register_parameter(name + suffix, self._new_parameter(rows) if bias else None)

    def reset_parameters(self) -> None:
        """Draw new weights and biases."""
        self._fill_uniformly(self.hidden_size)

    def _weights(self, suffix: str) -> Weights:
        return tuple([getattr(self, name + suffix) for name in _MEMBERS])

    def _input(self, input: ArrayLike, rank: int) -> Array:
        op = type(self).__name__
        x = as_floats(op, input)
        if x.ndim not in (rank - 1, rank) or x.shape[-1] != self.input_size:
            raise ValueError(
                f"{op}: the input {x.shape} needs {rank - 1} or {rank} axes and {self.input_size} features"
            )
        return x

    def _initial(self, hx: Any, leading: Shape, x: Array) -> State:
        op, shapes = type(self).__name__, [(*leading, width) for width in self._widths]
        if hx is None:
            return tuple([core.constant(0.0, shape, x.dtype, x) for shape in shapes])
        if len(shapes) == 1:
            return (with_shape(op, "the hidden state", hx, shapes[0], x),)
        if not isinstance(hx, (tuple, list)) or len(hx) != 2:
            raise TypeError(f"{op}: the state must be a pair (h, c), not a {type(hx).__name__}")
        return with_shape(op, "h", hx[0], shapes[0], x), with_shape(op, "c", hx[1], shapes[1], x)


class _Cell(_Recurrence):
    def __init__(self, step: Step, gates: int, input_size: int, hidden_size: int, bias: bool) -> None:
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        self._step, self._widths = step, (hidden_size,) * (2 if step is _lstm_step else 1)
        self._create("", gates, input_size, bias)
        self.reset_parameters()

    def forward(self, input: ArrayLike, hx: Any = None) -> Any:
        """The next state, from (N, input_size) and the state, which starts as zeros."""
        return self._on_arrays(self._advanced, input, hx, self._weights(""))

    def _advanced(self, input: ArrayLike, hx: Any, weights: Weights) -> Any:
        x = self._input(input, 2)
        state = self._initial(hx, x.shape[:-1], x)
        state = self._step(F.linear(x, *weights[0:4:2]), F.linear(state[0], *weights[1:4:2]), state)
        return state if len(state) > 1 else state[0]


class RNNCell(_Cell):
    """One step of `RNN`."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, nonlinearity: str = "tanh"
    ) -> None:
        super().__init__(_plain_step("RNNCell", nonlinearity), 1, input_size, hidden_size, bias)
        self.nonlinearity = nonlinearity


class LSTMCell(_Cell):
    """One step of `LSTM`. Its state is a pair (h, c)."""

    def __init__(self, input_size: int, hidden_size: int, bias: bool = True) -> None:
        super().__init__(_lstm_step, 4, input_size, hidden_size, bias)


class GRUCell(_Cell):
    """One step of `GRU`."""

    def __init__(self, input_size: int, hidden_size: int, bias: bool = True) -> None:
        super().__init__(_gru_step, 3, input_size, hidden_size, bias)


class _Layers(_Recurrence):
    _gates: int

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
    ) -> None:
        op, has_cell = type(self).__name__, self._step is _lstm_step
        require_probability(op, "dropout", dropout)
        if num_layers < 1:
            raise ValueError(f"{op}: num_layers must be at least 1, not {num_layers}")
        if proj_size and not (has_cell and 0 < proj_size < hidden_size):
            raise ValueError(
                f"{op}: proj_size is for an LSTM, and must be below hidden_size, not {proj_size}"
            )
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.bias, self.batch_first, self.dropout = bias, batch_first, dropout
        self.bidirectional, self.proj_size = bidirectional, proj_size
        self._widths = (proj_size or hidden_size, hidden_size) if has_cell else (hidden_size,)
        for layer in range(num_layers):
            for suffix in self._suffixes(layer):
                self._create(
                    suffix, self._gates, self._widths[0] * (1 + bidirectional) if layer else input_size, bias
                )
                if proj_size:
                    self.register_parameter(f"weight_hr{suffix}", self._new_parameter(proj_size, hidden_size))
        self.reset_parameters()

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + self.bidirectional]

    def _weights(self, suffix: str) -> Weights:
        return *super()._weights(suffix), getattr(self, f"weight_hr{suffix}") if self.proj_size else None

    def forward(self, input: ArrayLike | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        """The last layer's output at every step, and the final state of every layer and direction.

        A `PackedSequence` gives another, and each sequence's state at its own end.
        """
        weights = [[self._weights(suffix) for suffix in self._suffixes(n)] for n in range(self.num_layers)]
        if not isinstance(input, PackedSequence):
            return self._on_arrays(self._whole, input, hx, weights)
        data, state = self._on_arrays(self._packed, input, hx, weights)
        return input._replace(data=data), state

    def _whole(self, input: ArrayLike, hx: Any, weights: list[list[Weights]]) -> tuple[Array, Any]:
        x = self._input(input, 3)
        single, order = x.ndim == 2, (1, 0, 2) if self.batch_first else (0, 1, 2)
        x, state = self._through(
            x[:, None] if single else core.transpose(x, order), hx, weights, single, None
        )
        return x[:, 0] if single else core.transpose(x, order), state

    def _packed(self, input: PackedSequence, hx: Any, weights: list[list[Weights]]) -> tuple[Array, Any]:
        x, present = padded_steps(input)
        x, state = self._through(self._input(x, 3), hx, weights, False, present[..., None])
        return repacked(x, input), state

    def _through(
        self, x: Array, hx: Any, weights: list[list[Weights]], single: bool, present: Array | None
    ) -> tuple[Array, Any]:
        if x.shape[0] == 0:
            raise ValueError(f"{type(self).__name__}: the sequence is empty")
        runs = self.num_layers * (1 + self.bidirectional)
        initial = self._initial(hx, (runs,) if single else (runs, x.shape[1]), x)
        initial = tuple([part[:, None] if single else part for part in initial])
        finals: list[State] = []
        for layer, directions in enumerate(weights):
            x, outputs = F.dropout(x, self.dropout, layer > 0 and self.training), []
            for own, direction in zip(directions, (1, -1), strict=False):
                start = tuple([part[len(finals)] for part in initial])
                output, final = self._run(x, start, own, direction, present)
                outputs.append(output)
                finals.append(final)
            x = pw.concat(outputs, axis=2)
        state = tuple(
            [pw.stack([unbatched(part, single) for part in parts]) for parts in zip(*finals, strict=True)]
        )
        return x, state if len(state) > 1 else state[0]

    def _run(
        self, x: Array, state: State, weights: Weights, direction: int, present: Array | None
    ) -> tuple[Array, State]:
        masks = [None] * len(x) if present is None else each_step(present)
        outputs = []
        for given, mask in list(zip(each_step(F.linear(x, *weights[0:4:2])), masks, strict=True))[
            ::direction
        ]:
            new = self._step(given, F.linear(state[0], *weights[1:4:2]), state)
            if self.proj_size:
                new = (F.linear(new[0], weights[4]), new[1])
            state = (
                new
                if mask is None
                else tuple([pw.where(mask, *pair) for pair in zip(new, state, strict=True)])
            )
            outputs.append(state[0])
        return pw.stack(outputs[::direction]), state


class RNN(_Layers):
    """Elman's network over (L, N, C), over (N, L, C) with `batch_first`, or over one sequence (L, C)."""

    _gates = 1

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
    ) -> None:
        self.nonlinearity, self._step = nonlinearity, _plain_step("RNN", nonlinearity)
        super().__init__(input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional)


class LSTM(_Layers):
    """Long short-term memory. Its input is like `RNN`'s, and its state is a pair (h, c)."""

    _gates, _step = 4, staticmethod(_lstm_step)


class GRU(_Layers):
    """Gated recurrent units. Its input and state are like `RNN`'s."""

    _gates, _step = 3, staticmethod(_gru_step)
