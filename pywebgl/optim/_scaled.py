"""The rules that divide the gradient by its size so far."""

import numpy as np

from .._arrays import reductions
from .._arrays.array import Array
from .._arrays.elementwise import maximum, minimum, pow, sqrt
from .._ir import Shape
from ._group import Factor, Forms
from ._optimizer import Optimizer, Parameters
from ._terms import Settings, State, average, root_mean_square, shrunk, with_decay


class RMSprop(Optimizer):
    """RMSprop. `centered` divides by the gradient's deviation instead of its root mean square."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"alpha": alpha, "eps": eps, "momentum": momentum, "centered": centered}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        optional = {"grad_avg": settings["centered"], "momentum_buffer": settings["momentum"]}
        return ["square_avg", *(name for name, used in optional.items() if used)]

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        grad = with_decay(grad, x, settings)
        square = average(state, "square_avg", grad * grad, settings["alpha"])
        if settings["centered"]:
            mean = average(state, "grad_avg", grad, settings["alpha"])
            square = maximum(square - mean * mean, 0)  # rounding can take it below zero
        change = grad / (sqrt(square) + settings["eps"])
        if settings["momentum"]:
            change = state["momentum_buffer"] = settings["momentum"].value * state["momentum_buffer"] + change
        return x - rate * change


class Adagrad(Optimizer):
    """Divide the gradient by the root of the sum of all its squares so far."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"lr_decay": lr_decay, "initial_accumulator_value": initial_accumulator_value, "eps": eps}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _forms(cls, settings: Settings, shape: Shape) -> Forms:
        return {"sum": (shape, settings["initial_accumulator_value"])}

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return {"slowing": 1 + (steps - 1) * settings["lr_decay"]} if settings["lr_decay"] else {}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        grad = with_decay(grad, x, settings)
        total = state["sum"] = state["sum"] + grad * grad
        rate = rate / state["slowing"] if settings["lr_decay"] else rate
        return x - grad / (sqrt(total) + settings["eps"]) * rate


class Adadelta(Optimizer):
    """Scale the gradient by the ratio of the size of recent steps to that of recent gradients."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"rho": rho, "eps": eps}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["square_avg", "acc_delta"]

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        grad, eps = with_decay(grad, x, settings), settings["eps"]
        square = average(state, "square_avg", grad * grad, settings["rho"])
        change = sqrt(state["acc_delta"] + eps) / sqrt(square + eps) * grad
        average(state, "acc_delta", change * change, settings["rho"])
        return x - change * rate


class Adafactor(Optimizer):
    """Keep a matrix's mean squares only by row and by column, which takes little memory."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"beta2_decay": beta2_decay, "eps": eps, "d": d}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _forms(cls, settings: Settings, shape: Shape) -> Forms:
        if len(shape) < 2:
            return {"variance": (shape, 0.0)}
        return {"row_var": ((*shape[:-1], 1), 0.0), "col_var": ((*shape[:-2], 1, shape[-1]), 0.0)}

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return {"share": pow(steps, settings["beta2_decay"]), "most": 1 / sqrt(steps)}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        least, least_size = settings["eps"]
        least = float(np.finfo(x.dtype).eps) if least is None else least
        memory, square = Factor(1 - state["share"], state["share"], None), grad * grad
        if x.ndim < 2:
            variance = average(state, "variance", square, memory)
        else:
            rows = average(state, "row_var", reductions.mean(square, -1, keepdims=True), memory)
            columns = average(state, "col_var", reductions.mean(square, -2, keepdims=True), memory)
            variance = rows * columns / maximum(reductions.mean(rows, -2, keepdims=True), least)
        change = grad / sqrt(maximum(variance, least * least))
        size = maximum(root_mean_square(x), least_size) * minimum(rate, state["most"])
        return shrunk(x, rate, settings) - change * (
            size / maximum(root_mean_square(change) / settings["d"], 1)
        )
