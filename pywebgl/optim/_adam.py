"""Adam and its relatives."""

import math

from .._arrays import core, reductions
from .._arrays.array import Array
from .._arrays.elementwise import abs, exp, expm1, maximum, sqrt, where
from .._ir import Shape
from ._group import Forms
from ._optimizer import Optimizer, Parameters
from ._terms import Settings, State, average, decayed, with_decay


def _biases(settings: Settings, steps: Array) -> State:
    # 1 - beta**steps, which in float32 would lose most of its digits in the first steps.
    first, second = (-expm1(steps * beta.log) for beta in settings["betas"])
    return {"first_bias": first, "second_bias": second}


def _moments(state: State, grad: Array, settings: Settings) -> tuple[Array, Array]:
    first, second = settings["betas"]
    return average(state, "exp_avg", grad, first), average(state, "exp_avg_sq", grad * grad, second)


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

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return _biases(settings, steps)

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        x, grad = decayed(x, grad, rate, settings, self._decouples_decay)
        mean, square = _moments(state, grad, settings)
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


class SparseAdam(Optimizer):
    """Adam for embeddings: a row whose gradient is all zeros keeps its value and its state."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["exp_avg", "exp_avg_sq"]

    def _by_step(self, settings: Settings, steps: Array) -> State:
        biases = _biases(settings, steps)
        return {"scale": sqrt(biases["second_bias"]) / biases["first_bias"]}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        used = reductions.any(grad != 0, tuple(range(1, x.ndim)), keepdims=True)
        mean, square = _moments(dict(state), grad, settings)
        state["exp_avg"] = where(used, mean, state["exp_avg"])
        state["exp_avg_sq"] = where(used, square, state["exp_avg_sq"])
        return where(used, x - mean / (sqrt(square) + settings["eps"]) * state["scale"] * rate, x)


class Adamax(Optimizer):
    """Adam with a decaying maximum of the gradient in place of its root mean square."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"betas": betas, "eps": eps}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["exp_avg", "exp_inf"]

    def _by_step(self, settings: Settings, steps: Array) -> State:
        return {"first_bias": _biases(settings, steps)["first_bias"]}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        grad, (first, second) = with_decay(grad, x, settings), settings["betas"]
        peak = state["exp_inf"] = maximum(state["exp_inf"] * second.value, abs(grad) + settings["eps"])
        return x - average(state, "exp_avg", grad, first) / state["first_bias"] / peak * rate


class NAdam(Optimizer):
    """Adam with Nesterov momentum."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        own = {
            "betas": betas,
            "eps": eps,
            "momentum_decay": momentum_decay,
            "decoupled_weight_decay": decoupled_weight_decay,
        }
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _forms(cls, settings: Settings, shape: Shape) -> Forms:
        return {"mu_product": ((), 1.0), "exp_avg": (shape, 0.0), "exp_avg_sq": (shape, 0.0)}

    def _by_step(self, settings: Settings, steps: Array) -> State:
        warming = settings["momentum_decay"] * math.log(0.96)
        mu, after = ((1 - 0.5 * exp(t * warming)) * settings["betas"][0].value for t in (steps, steps + 1))
        return {"mu": mu, "next_mu": after, "second_bias": _biases(settings, steps)["second_bias"]}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        x, grad = decayed(x, grad, rate, settings, settings["decoupled_weight_decay"])
        mean, square = _moments(state, grad, settings)
        mu, after = state["mu"], state["next_mu"]
        product = state["mu_product"] = state["mu_product"] * mu
        ahead = grad * (1 - mu) / (1 - product) + mean * after / (1 - product * after)
        return x - ahead / (sqrt(square / state["second_bias"]) + settings["eps"]) * rate


class RAdam(Optimizer):
    """Rectified Adam, which uses plain momentum until its estimate of the variance can be trusted."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        own = {"betas": betas, "eps": eps, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, {"lr": lr, **own, "weight_decay": weight_decay, "maximize": maximize})

    @classmethod
    def _buffer_names(cls, settings: Settings) -> list[str]:
        return ["exp_avg", "exp_avg_sq"]

    def _by_step(self, settings: Settings, steps: Array) -> State:
        biases, beta = _biases(settings, steps), settings["betas"][1]
        limit = 2 / beta.rest - 1
        if limit <= 5:
            return {"first_bias": biases["first_bias"], "scale": core.filled(0, steps)}
        # The average's length, limit - 2 t beta**t / (1 - beta**t), rearranged so that nothing cancels.
        u = steps * -beta.log
        share = where(
            u < 0.3, u * (1 / 2 - u * (1 / 12 - u * u / 720)), 1 - u * exp(-u) / biases["second_bias"]
        )
        length = (limit + 2 / beta.log) - share * (2 / beta.log)
        variance = (length - 4) * (length - 2) / length * (limit / (limit - 4) / (limit - 2))
        scale = sqrt(where(length > 5, variance * biases["second_bias"], 0))
        return {"first_bias": biases["first_bias"], "scale": scale}

    def _update(self, x: Array, grad: Array, rate: Array, state: State, settings: Settings) -> Array:
        x, grad = decayed(x, grad, rate, settings, settings["decoupled_weight_decay"])
        mean, square = _moments(state, grad, settings)
        scale = where(state["scale"] > 0, state["scale"] / (sqrt(square) + settings["eps"]), 1)
        return x - mean / state["first_bias"] * scale * rate
