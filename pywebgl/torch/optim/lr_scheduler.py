"""The schedules of `pywebgl.optim`, for PyTorch's plain groups and with its plain state dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...optim import lr_scheduler as schedules
from .._core import mode
from .._core.calls import write
from .._core.conversion import tensor
from .._core.tensor import Tensor
from .optimizer import Optimizer

__all__ = [
    "ChainedScheduler",
    "ConstantLR",
    "CosineAnnealingLR",
    "CosineAnnealingWarmRestarts",
    "CyclicLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "MultiplicativeLR",
    "OneCycleLR",
    "PolynomialLR",
    "ReduceLROnPlateau",
    "SequentialLR",
    "StepLR",
]


class LRScheduler(schedules.LRScheduler):
    """The base of the schedules. A subclass gives `get_lr`, which is first asked when this is initialised."""

    _sets_first_rate = True
    _get_lr_called_within_step = True  # subclasses warn if it is not
    _unsaved = ("optimizer",)
    _last_lr: list[Any]

    def _attach(self, optimizer: Any) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
        self.optimizer = optimizer

    def _set_rates(self, rates: Sequence[float]) -> None:
        mode.not_replayable("steps a scheduler")
        for group, rate in list(zip(self.optimizer.param_groups, rates, strict=True)):
            if isinstance(group["lr"], Tensor):
                write(group["lr"], tensor(rate, dtype=group["lr"].dtype))
            else:
                group["lr"] = rate
        self._last_lr = list(rates)

    def get_last_lr(self) -> list[float]:
        """Each group's rate after this scheduler's last step."""
        return self._last_lr

    def state_dict(self) -> dict[str, Any]:
        """All that the scheduler holds, except for the optimiser and plain functions."""
        return self._state()

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continue from `state_dict`."""
        self._restore(state_dict)


_LRScheduler = LRScheduler


class ChainedScheduler(schedules.ChainedScheduler, LRScheduler): ...


class ConstantLR(schedules.ConstantLR, LRScheduler): ...


class CosineAnnealingLR(schedules.CosineAnnealingLR, LRScheduler): ...


class CosineAnnealingWarmRestarts(schedules.CosineAnnealingWarmRestarts, LRScheduler): ...


class CyclicLR(schedules.CyclicLR, LRScheduler): ...


class ExponentialLR(schedules.ExponentialLR, LRScheduler): ...


class LambdaLR(schedules.LambdaLR, LRScheduler): ...


class LinearLR(schedules.LinearLR, LRScheduler): ...


class MultiplicativeLR(schedules.MultiplicativeLR, LRScheduler): ...


class MultiStepLR(schedules.MultiStepLR, LRScheduler): ...


class OneCycleLR(schedules.OneCycleLR, LRScheduler): ...


class PolynomialLR(schedules.PolynomialLR, LRScheduler): ...


class ReduceLROnPlateau(schedules.ReduceLROnPlateau, LRScheduler): ...


class SequentialLR(schedules.SequentialLR, LRScheduler): ...


class StepLR(schedules.StepLR, LRScheduler): ...
