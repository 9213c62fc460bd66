"""The schedules that go down and up."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ._scheduler import Schedule
from ._settings import count, non_negative, one_of

PerGroup = float | Sequence[float]


def _cosine(start: float, end: float, progress: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


def _linear(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


class CosineAnnealingLR(Schedule):
    """Follow half a cosine from the first rate down to `eta_min` in `T_max` epochs."""

    def __init__(self, optimizer: Any, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        if not T_max > 0:
            raise ValueError(f"CosineAnnealingLR: T_max must be at least 1, not {T_max}")
        self.T_max, self.eta_min = T_max, non_negative("CosineAnnealingLR", "eta_min", eta_min)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        # From the last rate, as in PyTorch, so that other changes to it last.
        before, now = (_cosine(1, 0, (self.last_epoch - back) / self.T_max) for back in (1, 0))
        rates, low = self._rates(), self.eta_min
        if self._is_initial:
            return rates
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # leaving the bottom
            return [rate + (base - low) * now for rate, base in zip(rates, self.base_lrs, strict=True)]
        return [low + (rate - low) * now / before for rate in rates]

    def _get_closed_form_lr(self) -> list[float]:
        return [_cosine(base, self.eta_min, self.last_epoch / self.T_max) for base in self.base_lrs]


class CosineAnnealingWarmRestarts(Schedule):
    """Half a cosine of `T_0` epochs, and then again and again, each time `T_mult` times as long."""

    def __init__(
        self, optimizer: Any, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        op = type(self).__name__
        self.T_0 = self.T_i = count(op, "T_0", T_0)
        self.T_mult, self.eta_min = count(op, "T_mult", T_mult), non_negative(op, "eta_min", eta_min)
        self.T_cur = last_epoch
        super().__init__(optimizer, last_epoch)

    def _set_epoch(self, epoch: Any) -> None:
        if epoch is None:
            self.last_epoch, self.T_cur = self.last_epoch + 1, self.T_cur + 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
            return
        self.last_epoch = math.floor(non_negative(type(self).__name__, "epoch", epoch))
        self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult

    def get_lr(self) -> list[float]:
        return [_cosine(base, self.eta_min, self.T_cur / self.T_i) for base in self.base_lrs]


class _WithMomentum(Schedule):
    """A schedule that moves the momentum, or Adam's first beta, against the rate."""

    def _plan_momentum(self, cycles: bool, base: PerGroup, most: PerGroup) -> None:
        self.cycle_momentum, defaults = cycles, self.optimizer.defaults
        if not cycles:
            return
        if "momentum" not in defaults and "betas" not in defaults:
            raise ValueError(
                f"{type(self).__name__}: this optimiser has no momentum; pass cycle_momentum=False"
            )
        self.use_beta1 = "betas" in defaults
        for name, value in [("base_momentum", base), ("max_momentum", most)]:
            for group, item in zip(self.optimizer.param_groups, self._per_group(name, value), strict=True):
                group[name] = item

    def _set_momentum(self, group: Any, height: float) -> None:
        if self.cycle_momentum:
            value = _linear(group["max_momentum"], group["base_momentum"], height)
            group.update({"betas": (value, *group["betas"][1:])} if self.use_beta1 else {"momentum": value})


class CyclicLR(_WithMomentum):
    """Go up from `base_lr` to `max_lr` and down again, in triangles that `mode` or `scale_fn` scales."""

    _functions = "_scale_fn_custom"

    def __init__(
        self,
        optimizer: Any,
        base_lr: PerGroup,
        max_lr: PerGroup,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.8,
        max_momentum: PerGroup = 0.9,
        last_epoch: int = -1,
    ) -> None:
        self._attach(optimizer)
        if scale_fn is None:
            one_of("CyclicLR", "mode", mode, "triangular", "triangular2", "exp_range")
            scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self.mode, self.gamma, self._scale_fn_custom, self.scale_mode = mode, gamma, scale_fn, scale_mode
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        lows, self.max_lrs = self._per_group("base_lr", base_lr), self._per_group("max_lr", max_lr)
        self._plan_momentum(cycle_momentum, base_momentum, max_momentum)
        if cycle_momentum:
            self.base_momentums = self._per_group("base_momentum", base_momentum)
            self.max_momentums = self._per_group("max_momentum", max_momentum)
        if last_epoch == -1:
            self._set_rates(lows)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = lows

    def scale_fn(self, x: float) -> float:
        """The height of the triangle, for the number of its cycle or of the step."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return math.pow(self.gamma, x)
        return math.pow(0.5, x - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[float]:
        cycles, x = divmod(self.last_epoch / self.total_size, 1)
        height = x / self.step_ratio if x <= self.step_ratio else (1 - x) / (1 - self.step_ratio)
        height *= self.scale_fn(int(cycles) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        for group in self.optimizer.param_groups:
            self._set_momentum(group, height)
        return [_linear(low, high, height) for low, high in zip(self.base_lrs, self.max_lrs, strict=True)]


class OneCycleLR(_WithMomentum):
    """Go up to `max_lr` in the first `pct_start` of the steps, and then down to far below the start."""

    def __init__(
        self,
        optimizer: Any,
        max_lr: PerGroup,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.85,
        max_momentum: PerGroup = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        op = type(self).__name__
        self._attach(optimizer)
        if total_steps is None:
            if epochs is None or steps_per_epoch is None:
                raise ValueError(f"{op}: it needs total_steps, or both epochs and steps_per_epoch")
            total_steps = count(op, "epochs", epochs) * count(op, "steps_per_epoch", steps_per_epoch)
        if not 0 <= pct_start <= 1:
            raise ValueError(f"{op}: pct_start must be from 0 to 1, not {pct_start}")
        self.total_steps = count(op, "total_steps", total_steps)
        self._anneal_func_type = one_of(op, "anneal_strategy", anneal_strategy, "cos", "linear")
        peak = pct_start * total_steps - 1
        corners = [(0, "initial_lr", "max_momentum"), (peak, "max_lr", "base_momentum")]
        corners += [(2 * peak, "initial_lr", "max_momentum")] if three_phase else []
        corners += [(total_steps - 1, "min_lr", "max_momentum")]
        self._schedule_phases: list[dict[str, Any]] = [
            {"end_step": b[0], "start_lr": a[1], "end_lr": b[1], "start_momentum": a[2], "end_momentum": b[2]}
            for a, b in itertools.pairwise(corners)
        ]
        self._plan_momentum(cycle_momentum, base_momentum, max_momentum)
        for group, top in zip(optimizer.param_groups, self._per_group("max_lr", max_lr), strict=True):
            if last_epoch == -1:
                group.update(
                    initial_lr=top / div_factor, max_lr=top, min_lr=top / div_factor / final_div_factor
                )
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"OneCycleLR: it was made for {self.total_steps} steps, and this is one more")
        start, phases = 0.0, list(self._schedule_phases)
        while len(phases) > 1 and self.last_epoch > phases[0]["end_step"]:
            start = phases.pop(0)["end_step"]
        phase, curve = phases[0], _cosine if self._anneal_func_type == "cos" else _linear
        progress = (self.last_epoch - start) / (phase["end_step"] - start)
        heights = [phase[end] == "base_momentum" for end in ("start_momentum", "end_momentum")]
        groups = self.optimizer.param_groups
        for group in groups:
            self._set_momentum(group, curve(heights[0], heights[1], progress))
        return [curve(group[phase["start_lr"]], group[phase["end_lr"]], progress) for group in groups]
