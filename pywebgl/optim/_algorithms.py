"""The update rules."""

import math
from collections.abc import Mapping
from typing import Any

from .._arrays import core
from .._arrays.array import Array
from .._arrays.elementwise import expm1, maximum, sqrt, where
from ._optimizer import Optimizer, Parameters

Settings = Mapping[str, Any]


def _with_decay(grad: Array, x: Array, settings: Settings) -> Array:
    return grad + settings["weight_decay"] * x if settings["weight_decay"] else grad


def _average(state: dict[str, Array], name: str, value: Array, memory: float) -> Array:
    state[name] = memory * state[name] + (1 - memory) * value
    return state[name]


class SGD(Optimizer):
    """Stochastic gradient descent, with plain or Nesterov momentum."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"momentum": momentum, "dampening": dampening, "nesterov": nesterov}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]:
        settings = super()._checked(settings)
        if settings["nesterov"] and (not settings["momentum"] or settings["dampening"]):
            raise ValueError("SGD: nesterov needs a momentum and no dampening")
        return settings

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["momentum_buffer"] if settings["momentum"] else []

    def _by_step(self, settings: Settings, steps: Array) -> dict[str, Array]:
        if not settings["dampening"]:
            return {}
        return {"share": where(steps == 1, core.filled(1, steps, ()), 1 - settings["dampening"])}

    def _update(
        self, x: Array, grad: Array, rate: Array, state: dict[str, Array], settings: Settings
    ) -> Array:
        grad = _with_decay(grad, x, settings)
        if momentum := settings["momentum"]:
            push = state["share"] * grad if settings["dampening"] else grad
            velocity = state["momentum_buffer"] = momentum * state["momentum_buffer"] + push
            grad = grad + momentum * velocity if settings["nesterov"] else velocity
        return x - rate * grad


class Adam(Optimizer):
    """Adam. Its weight decay is added to the gradient; `AdamW` keeps the two apart."""

    _decouples_decay = False

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"betas": betas, "eps": eps, "amsgrad": amsgrad}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["exp_avg", "exp_avg_sq", *(["max_exp_avg_sq"] if settings["amsgrad"] else [])]

    def _by_step(self, settings: Settings, steps: Array) -> dict[str, Array]:
        # 1 - beta**steps, which in float32 would lose most of its digits in the first steps.
        first, second = (
            -expm1(steps * (math.log(beta) if beta else -math.inf)) for beta in settings["betas"]
        )
        return {"first_bias": first, "second_bias": second}

    def _update(
        self, x: Array, grad: Array, rate: Array, state: dict[str, Array], settings: Settings
    ) -> Array:
        if not self._decouples_decay:
            grad = _with_decay(grad, x, settings)
        elif settings["weight_decay"]:
            x = x - x * settings["weight_decay"] * rate
        mean = _average(state, "exp_avg", grad, settings["betas"][0])
        square = _average(state, "exp_avg_sq", grad * grad, settings["betas"][1])
        if settings["amsgrad"]:
            square = state["max_exp_avg_sq"] = maximum(state["max_exp_avg_sq"], square)
        return x - mean / state["first_bias"] / (sqrt(square / state["second_bias"]) + settings["eps"]) * rate


class AdamW(Adam):
    """Adam with decoupled weight decay."""

    _decouples_decay = True

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)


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

    def _update(
        self, x: Array, grad: Array, rate: Array, state: dict[str, Array], settings: Settings
    ) -> Array:
        grad = _with_decay(grad, x, settings)
        square = _average(state, "square_avg", grad * grad, settings["alpha"])
        if settings["centered"]:
            mean = _average(state, "grad_avg", grad, settings["alpha"])
            square = maximum(square - mean * mean, 0)  # rounding can take it below zero
        change = grad / (sqrt(square) + settings["eps"])
        if settings["momentum"]:
            change = state["momentum_buffer"] = settings["momentum"] * state["momentum_buffer"] + change
        return x - rate * change
