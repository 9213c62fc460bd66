"""The schedules that go one way. Most start from the last rate, as in PyTorch, so they can be chained."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ._group import refuse_while_tracing
from ._scheduler import LRScheduler, Schedule
from ._settings import count, non_negative, one_of

Functions = Callable[[int], float] | Sequence[Callable[[int], float]]


class _ByFunctions(Schedule):
    _functions = "lr_lambdas"

    def __init__(self, optimizer: Any, lr_lambda: Functions, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        self.lr_lambdas = self._per_group("lr_lambda", lr_lambda)
        super().__init__(optimizer, last_epoch)

    def _times_functions(self, rates: list[float]) -> list[float]:
        return [rate * float(f(self.last_epoch)) for rate, f in zip(rates, self.lr_lambdas, strict=True)]


class LambdaLR(_ByFunctions):
    """The first rate times `lr_lambda(epoch)`."""

    def get_lr(self) -> list[float]:
        return self._times_functions(self.base_lrs)


class MultiplicativeLR(_ByFunctions):
    """Multiply the rate by `lr_lambda(epoch)` every epoch."""

    def get_lr(self) -> list[float]:
        return self._rates() if self._is_initial else self._times_functions(self._rates())


class _ByShare(Schedule):
    """A schedule whose rate is a share of the first one."""

    def _share(self, epoch: float) -> float:
        raise NotImplementedError

    def _change(self, epoch: int) -> float:
        before = self._share(epoch - 1)
        return self._share(epoch) / before if before else 1

    def get_lr(self) -> list[float]:
        if self.last_epoch == 0:
            return self._rates(self._share(0))
        return self._rates(1 if self._is_initial else self._change(self.last_epoch))

    def _get_closed_form_lr(self) -> list[float]:
        return [rate * self._share(self.last_epoch) for rate in self.base_lrs]


class StepLR(_ByShare):
    """Multiply the rate by `gamma` every `step_size` epochs."""

    def __init__(self, optimizer: Any, step_size: int, gamma: float = 0.1, last_epoch: int = -1) -> None:
        self.step_size = count("StepLR", "step_size", step_size)
        self.gamma = non_negative("StepLR", "gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return math.pow(self.gamma, epoch // self.step_size)

    def get_lr(self) -> list[float]:
        return self._rates(1 if self.last_epoch == 0 or self.last_epoch % self.step_size else self.gamma)


class MultiStepLR(_ByShare):
    """Multiply the rate by `gamma` at each of the epochs in `milestones`."""

    def __init__(
        self, optimizer: Any, milestones: Iterable[int], gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.milestones = Counter(milestones)
        self.gamma = non_negative("MultiStepLR", "gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.gamma ** bisect_right(sorted(self.milestones.elements()), epoch)

    def get_lr(self) -> list[float]:
        return self._rates(self.gamma ** self.milestones[self.last_epoch])


class ExponentialLR(_ByShare):
    """Multiply the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Any, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = non_negative("ExponentialLR", "gamma", gamma)
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return math.pow(self.gamma, epoch)

    def _change(self, epoch: int) -> float:
        return self.gamma


class ConstantLR(_ByShare):
    """Use `factor` times the rate for the first `total_iters` epochs."""

    def __init__(
        self, optimizer: Any, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1
    ) -> None:
        if not 0 < factor <= 1:
            raise ValueError(f"ConstantLR: factor must be above 0 and at most 1, not {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.factor if epoch < self.total_iters else 1

    def get_lr(self) -> list[float]:
        return self._rates(self._change(self.last_epoch) if self.last_epoch else self.factor)


class LinearLR(_ByShare):
    """Go from `start_factor` to `end_factor` times the rate in `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Any,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError("LinearLR: start_factor must be above 0, and both factors from 0 to 1")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return self.start_factor + (self.end_factor - self.start_factor) * _progress(epoch, self.total_iters)


class PolynomialLR(_ByShare):
    """Go down to 0 in `total_iters` epochs, as the share of them that is left to the `power`."""

    def __init__(
        self, optimizer: Any, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _share(self, epoch: float) -> float:
        return math.pow(1 - _progress(epoch, self.total_iters), self.power)


def _progress(epoch: float, total: float) -> float:
    return min(epoch / total, 1) if total else 0


class ReduceLROnPlateau(Schedule):
    """Multiply the rate by `factor` when a metric has not improved for more than `patience` epochs."""

    def __init__(
        self,
        optimizer: Any,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Sequence[float] | float = 0,
        eps: float = 1e-8,
    ) -> None:
        op = type(self).__name__
        self._attach(optimizer)
        self.mode = one_of(op, "mode", mode, "min", "max")
        self.threshold_mode = one_of(op, "threshold_mode", threshold_mode, "rel", "abs")
        self.factor = non_negative(op, "factor", factor, below=1)
        self.patience, self.threshold, self.cooldown, self.eps = patience, threshold, cooldown, eps
        self.min_lrs = self._per_group("min_lr", min_lr)
        self.default_min_lr = None if isinstance(min_lr, (list, tuple)) else min_lr
        self.best = self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self._last_lr = self._rates()

    @property
    def in_cooldown(self) -> bool:
        """Whether bad epochs are still ignored after the last reduction."""
        return self.cooldown_counter > 0

    def step(self, metrics: Any, epoch: Any = None) -> None:  # type: ignore[override]
        """Take note of this epoch's metric, such as the validation loss."""
        refuse_while_tracing(type(self).__name__)
        value, rates, sign = float(metrics), self._rates(), 1 if self.mode == "max" else -1
        margin = sign * self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        self._set_epoch(epoch)
        self.num_bad_epochs += 1
        if sign * value > sign * bar:
            self.best, self.num_bad_epochs = value, 0
        if self.in_cooldown:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            if len(self.min_lrs) != len(rates):
                least = self.min_lrs if self.default_min_lr is None else self.default_min_lr
                self.min_lrs = self._per_group("min_lr", least)
            lower = map(max, self._rates(self.factor), self.min_lrs)
            rates = [new if old - new > self.eps else old for old, new in zip(rates, lower, strict=True)]
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._set_rates(rates)


class _Joined(Schedule):
    def _join(self, optimizer: Any, schedulers: Sequence[LRScheduler]) -> None:
        op = type(self).__name__
        if not schedulers:
            raise ValueError(f"{op}: it needs at least one scheduler")
        self._attach(optimizer or schedulers[0].optimizer)
        if any(isinstance(part, ReduceLROnPlateau) for part in schedulers):
            raise ValueError(f"{op}: it cannot hold a ReduceLROnPlateau, whose step needs a metric")
        if any(part.optimizer is not self.optimizer for part in schedulers):
            raise ValueError(f"{op}: all its schedulers must belong to the same optimiser")
        self._schedulers = list(schedulers)
        self._last_lr = self._rates()


class ChainedScheduler(_Joined):
    """Step all of `schedulers` every epoch."""

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Any = None) -> None:
        self._join(optimizer, schedulers)

    def step(self) -> None:  # type: ignore[override]
        """Step each in turn."""
        for part in self._schedulers:
            part.step()
        self._last_lr = self._rates()


class SequentialLR(_Joined):
    """Go on to the next of `schedulers` at each of the epochs in `milestones`."""

    def __init__(
        self,
        optimizer: Any,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        self._join(optimizer, schedulers)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(f"SequentialLR: {len(schedulers)} schedulers need one milestone fewer")
        self._milestones, self.last_epoch = list(milestones), last_epoch + 1
        # Each of them has set its first rate already.
        self._set_rates([group["initial_lr"] for group in optimizer.param_groups])
        _rewind(self)
        schedulers[bisect_right(milestones, 0)]._initial_step()
        self._last_lr = self._rates()

    def step(self) -> None:  # type: ignore[override]
        """Step the scheduler whose turn it is."""
        epoch = self.last_epoch + 1
        part = self._schedulers[bisect_right(self._milestones, epoch)]
        if epoch in self._milestones:
            part._move(0, part._step_count)
        else:
            part.step()
        self.last_epoch, self._last_lr = epoch, self._rates()


def _rewind(schedule: LRScheduler) -> None:
    if isinstance(schedule, _Joined):
        for part in schedule._schedulers:
            _rewind(part)
    else:
        schedule.last_epoch -= 1
