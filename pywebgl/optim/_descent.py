"""The rules that follow the gradient, or only its direction."""

import math
from typing import Any

from .._arrays import core, reductions
from .._arrays.array import Array
from .._arrays.elementwise import maximum, minimum, pow, sign, sqrt, where
from .._ir import Shape
from ._group import Factor, Forms
from ._optimizer import Optimizer, Parameters
from ._terms import Settings, State, average, shrunk, with_decay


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

    def _by_step(self, settings: Settings, steps: Array) -> State:
        if not settings["dampening"]:
            return {}
        return {"share": where(steps == 1, core.filled(1, steps, ()), 1 - settings["dampening"])}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        grad = with_decay(grad, x, settings)
        if momentum := settings["momentum"]:
            push = state["share"] * grad if settings["dampening"] else grad
            velocity = state["momentum_buffer"] = momentum.value * state["momentum_buffer"] + push
            grad = grad + momentum.value * velocity if settings["nesterov"] else velocity
        return x - rate * grad


class ASGD(Optimizer):
    """Averaged stochastic gradient descent. Its state `ax` is the parameter's mean from step `t0` on."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"lambd": lambd, "alpha": alpha, "t0": t0}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _forms(cls, settings: Settings, shape: Shape) -> Forms:
        return {"eta": ((), 0.0), "mu": ((), 1.0), "ax": (shape, 0.0)}

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return {"step": steps}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        step, mu = state["step"], state["mu"]
        eta = where(step == 1, rate, state["eta"])
        x = x - (x * settings["lambd"] + with_decay(grad, x, settings)) * eta
        state["ax"] = where(mu == 1, x, state["ax"] + (x - state["ax"]) * mu)
        state["eta"] = rate / pow(1 + settings["lambd"] * rate * step, settings["alpha"])
        state["mu"] = 1 / maximum(step - settings["t0"], 1)
        return x


class Rprop(Optimizer):
    """Resilient backpropagation: each element's step grows for as long as its gradient keeps its sign."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, {"lr": lr, "etas": etas, "step_sizes": step_sizes, "maximize": maximize})

    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]:
        settings = super()._checked(settings)
        if not 0 < settings["etas"][0] < 1 < settings["etas"][1]:
            raise ValueError(f"Rprop: etas must lie on either side of 1, not {settings['etas']}")
        return settings

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["prev", "step_size"]

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return {"step": steps}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        (shrink, grow), (least, most) = settings["etas"], settings["step_sizes"]
        agreement = grad * state["prev"]
        size = where(state["step"] == 1, rate, state["step_size"])
        size = where(agreement > 0, size * grow, where(agreement < 0, size * shrink, size))
        size = state["step_size"] = minimum(maximum(size, least), most)
        grad = state["prev"] = where(agreement < 0, 0, grad)
        return x - sign(grad) * size


class Muon(Optimizer):
    """Momentum that is made nearly orthogonal, for matrices. It works in float32; PyTorch uses bfloat16."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        own = {
            "momentum": momentum,
            "nesterov": nesterov,
            "ns_coefficients": ns_coefficients,
            "eps": eps,
            "ns_steps": ns_steps,
            "adjust_lr_fn": adjust_lr_fn,
        }
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay})

    @classmethod
    def _forms(cls, settings: Settings, shape: Shape) -> Forms:
        if len(shape) != 2:
            raise ValueError(f"Muon: it takes only matrices, not a parameter of the shape {shape}")
        return {"momentum_buffer": (shape, 0.0)}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        momentum = settings["momentum"] or Factor.of(0)
        change = average(state, "momentum_buffer", grad, momentum)
        if settings["nesterov"]:
            change = momentum.value * change + momentum.rest * grad
        rows, columns = x.shape
        change = _orthogonal(change.T, settings).T if rows > columns else _orthogonal(change, settings)
        if settings["adjust_lr_fn"] == "match_rms_adamw":
            scale = 0.2 * math.sqrt(max(rows, columns))
        else:
            scale = math.sqrt(max(1, rows / columns))
        return shrunk(x, rate, settings) - change * scale * rate


def _orthogonal(wide: Array, settings: Settings) -> Array:
    """The Newton-Schulz iteration, which takes every singular value close to 1."""
    a, b, c = settings["ns_coefficients"]
    wide = wide / maximum(sqrt(reductions.sum(wide * wide)), settings["eps"])
    for _ in range(settings["ns_steps"]):
        gram = wide @ wide.T
        wide = a * wide + (b * gram + c * (gram @ gram)) @ wide
    return wide
