"""Limited-memory BFGS. It decides each move from the numbers so far, so its loop runs in Python."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from .._arrays import core, reductions
from .._arrays.array import Array
from .._arrays.convert import as_array
from .._arrays.dtypes import working_type
from .._arrays.elementwise import abs as magnitude
from .._arrays.manipulation import concat
from .._arrays.placement import assign
from .._lazy import state as lazy
from .._transforms.gradients.variables import is_trainable
from ._group import configure
from ._line_search import Point, strong_wolfe
from ._matching import match
from ._optimizer import Optimizer, Parameters
from ._settings import decode, encode
from ._terms import Settings

# Gives the loss as it is to be returned, its value, and each parameter's gradient or None.
Evaluate = Callable[[], tuple[Any, Any, list[Array | None]]]
_HISTORY = ("old_dirs", "old_stps", "ro")


def _dot(a: Array, b: Array) -> Array:
    return reductions.sum(a * b)


def _numbers(*scalars: Array) -> list[float]:
    return [float(x) for x in core.read(scalars)]


class Descent:
    """One call of `step`. `state` has PyTorch's keys, and holds arrays, numbers and lists of arrays."""

    def __init__(
        self, parameters: list[Array], settings: Settings, state: dict[str, Any], evaluate: Evaluate
    ) -> None:
        if lazy.trace is not None:
            raise RuntimeError("LBFGS: its step reads the loss, so compile the closure and not the step")
        self._parameters, self._settings, self._state, self._evaluate = parameters, settings, state, evaluate
        self._dtype, self._calls = working_type(*parameters), 0

    def run(self) -> Any:
        """Returns the first loss. If the closure fails, the parameters and the state stay as they were."""
        before, state = self._flat(self._parameters), self._state
        self._state = {"func_evals": 0, "n_iter": 0, **state}
        try:
            result, loss, grad = self._measure()
            self._descend(loss, grad)
        except Exception:
            self._place(before)
            raise
        state.update(self._state, func_evals=self._state["func_evals"] + self._calls)
        return result

    def _descend(self, loss: float, grad: Array) -> None:
        settings, state = self._settings, self._state
        if float(reductions.max(magnitude(grad))) <= settings["tolerance_grad"]:
            return
        for left in reversed(range(settings["max_iter"])):
            state["n_iter"] += 1
            direction, length = self._direction(grad), settings["lr"]
            slope, reach, total = _numbers(
                _dot(grad, direction), reductions.max(magnitude(direction)), reductions.sum(magnitude(grad))
            )
            if state["n_iter"] == 1 and total > 1:
                length /= total
            state.update(d=direction, t=length, prev_flat_grad=grad, prev_loss=loss)
            if slope > -settings["tolerance_change"]:
                return
            origin = self._flat(self._parameters)
            if settings["line_search_fn"]:
                probe = functools.partial(self._probe, origin, direction)
                most = settings["max_eval"] - self._calls
                length, loss, _, grad = strong_wolfe(probe, Point(0, loss, slope, grad), length, reach, most)
                state["t"] = length
            self._place(origin + direction * length)
            if left and not settings["line_search_fn"]:
                _, loss, grad = self._measure()
            if (
                self._calls >= settings["max_eval"]
                or min(reach * abs(length), abs(loss - state["prev_loss"])) <= settings["tolerance_change"]
                or float(reductions.max(magnitude(grad))) <= settings["tolerance_grad"]
            ):
                return

    def _direction(self, grad: Array) -> Array:
        """The gradient times the estimate of the inverse Hessian, by the two-loop recursion."""
        state = self._state
        if state["n_iter"] == 1:
            state.update({name: [] for name in _HISTORY}, H_diag=1)
            return -grad
        change, move = grad - state["prev_flat_grad"], state["d"] * state["t"]
        if float(curvature := _dot(change, move)) > 1e-10:
            for name, x in zip(_HISTORY, (change, move, 1 / curvature), strict=True):
                state[name] = [*state[name], x][-max(self._settings["history_size"], 1) :]
            state["H_diag"] = curvature / _dot(change, change)
        history, weights, direction = list(zip(*map(state.get, _HISTORY), strict=True)), [], -grad
        for change, move, inverse in reversed(history):
            weights.append(_dot(move, direction) * inverse)
            direction = direction - change * weights[-1]
            core.compute([direction])  # so that a history of any length takes the same plans
        direction = direction * state["H_diag"]
        for change, move, inverse in history:
            direction = direction + move * (weights.pop() - _dot(change, direction) * inverse)
            core.compute([direction])
        return direction

    def _probe(self, origin: Array, direction: Array, length: float) -> Point:
        self._place(origin + direction * length)
        _, loss, grad = self._measure()
        return Point(length, loss, float(_dot(grad, direction)), grad)

    def _measure(self) -> tuple[Any, float, Array]:
        result, loss, grads = self._evaluate()
        self._calls += 1
        pairs = zip(self._parameters, grads, strict=True)
        grad = self._flat([core.filled(0, x) if grad is None else grad for x, grad in pairs])
        core.compute([grad, loss] if isinstance(loss, Array) else [grad])
        return result, float(loss), grad

    def _flat(self, arrays: list[Array]) -> Array:
        return core.snapshot(concat([core.reshape(core.cast(x, self._dtype), (x.size,)) for x in arrays]))

    def _place(self, flat: Array) -> None:
        start = 0
        for x in self._parameters:
            assign(x, core.cast(core.reshape(core.window(flat, [start], (x.size,)), x.shape), x.dtype))
            start += x.size


class LBFGS(Optimizer):
    """Limited-memory BFGS, for one group of parameters. `line_search_fn` is None or "strong_wolfe"."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        limits = {"max_iter": max_iter, "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval}
        tolerances = {"tolerance_grad": tolerance_grad, "tolerance_change": tolerance_change}
        method = {"history_size": history_size, "line_search_fn": line_search_fn}
        super().__init__(params, {"lr": lr, **limits, **tolerances, **method})
        self._state: dict[str, Any] = {}

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        """There can be only one group."""
        if self.param_groups:
            raise ValueError("LBFGS: it takes only one group of parameters")
        super().add_param_group(param_group)

    def step(self, closure: Any = None) -> Any:
        """Make up to `max_iter` moves, and return the first loss. `closure()` gives `(loss, grads)`."""
        if not callable(closure):
            raise TypeError("LBFGS.step: it takes a function, such as `lambda: pw.value_and_grad(f)(model)`")
        parameters = self._parameters()

        def evaluate() -> tuple[Any, Any, list[Array | None]]:
            loss, grads = closure()
            found = match("LBFGS.step", grads, parameters, self._names)
            return loss, loss, [found.get(id(x)) if is_trainable(x) else None for x in parameters]

        return Descent(parameters, self.param_groups[0]._settings, self._state, evaluate).run()

    def state_dict(self) -> dict[str, Array]:
        """A copy of the state, as a flat dict of arrays that `pw.save_safetensors` takes."""
        flat = {name: x for name, x in self._state.items() if name not in _HISTORY}
        flat |= {f"{name}.{at}": x for name in _HISTORY for at, x in enumerate(self._state.get(name, ()))}
        arrays = {name: core.snapshot(x) for name, x in flat.items() if isinstance(x, Array)}
        numbers = {name: x for name, x in flat.items() if name not in arrays}
        return {"LBFGS": encode([self.param_groups[0]._settings, numbers, list(arrays)]), **arrays}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Take over the state and settings of `state_dict`. If it does not fit, nothing changes."""
        op, parameters = "LBFGS.load_state_dict", self._parameters()
        settings, state, names = decode(op, state_dict, "LBFGS")
        state |= {name: [] for name in _HISTORY}
        for key in names:
            if key not in state_dict:
                raise ValueError(f"{op}: the key {key!r} is missing")
            x, name = core.snapshot(as_array(op, state_dict[key], parameters[0])), key.partition(".")[0]
            shape = () if name in ("ro", "H_diag") else (sum(x.size for x in parameters),)
            if x.shape != shape:
                raise ValueError(f"{op}: {key!r} has the shape {x.shape}, not {shape}")
            state[name] = [*state[name], x] if name in _HISTORY else x
        configure([(self.param_groups[0], settings)])
        self._state = state

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return []
