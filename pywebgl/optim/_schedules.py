"""The classes of `optim.lr_scheduler`."""

import math
import operator
from collections.abc import Mapping
from typing import Any

from .._arrays.array import Array
from ._group import configure
from ._optimizer import Optimizer
from ._settings import decode, encode, non_negative


class LRScheduler:
    """The base of the schedules. A subclass gives `get_lr`, and keeps its own state as plain numbers."""

    def __init__(self, optimizer: Optimizer) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{type(self).__name__}: it takes an optimiser, not a {type(optimizer).__name__}")
        self.optimizer = optimizer
        self.last_epoch = 0
        self.base_lrs = self.get_last_lr()

    def get_lr(self) -> list[float]:
        """Each group's rate for `last_epoch`. The groups still hold those of the epoch before."""
        raise NotImplementedError

    def get_last_lr(self) -> list[float]:
        """Each group's rate now."""
        return [group["lr"] for group in self.optimizer.param_groups]

    def step(self) -> None:
        """Move on by one epoch, or one batch if the schedule counts those."""
        self.base_lrs += self.get_last_lr()[len(self.base_lrs) :]  # of groups added since
        self.last_epoch += 1
        try:
            rates = zip(self.optimizer.param_groups, self.get_lr(), strict=True)
            configure([(group, group._settings | {"lr": rate}) for group, rate in rates])
        except Exception:
            self.last_epoch -= 1
            raise

    def state_dict(self) -> dict[str, Array]:
        """The schedule's state for `pw.save_safetensors`. The rates themselves are the optimiser's."""
        return {type(self).__name__: encode(self._state())}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continue from `state_dict`. If it does not fit, nothing changes."""
        name = type(self).__name__
        saved, own = decode(f"{name}.load_state_dict", state_dict, name), self._state()
        if not isinstance(saved, dict) or saved.keys() != own.keys():
            raise ValueError(f"{name}.load_state_dict: the value of {name!r} is damaged")
        if len(saved["base_lrs"]) > len(self.optimizer.param_groups):
            raise ValueError(f"{name}.load_state_dict: it was saved for more parameter groups")
        vars(self).update(saved)

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def _period(self, name: str, value: int) -> int:
        if operator.index(value) < 1:
            raise ValueError(f"{type(self).__name__}: {name} must be at least 1, not {value}")
        return operator.index(value)


class StepLR(LRScheduler):
    """Multiply the rate by `gamma` every `step_size` epochs."""

    def __init__(self, optimizer: Optimizer, step_size: int, gamma: float = 0.1) -> None:
        super().__init__(optimizer)
        self.step_size = self._period("step_size", step_size)
        self.gamma = non_negative("StepLR", "gamma", gamma)

    def get_lr(self) -> list[float]:
        factor = 1 if self.last_epoch % self.step_size else self.gamma
        return [rate * factor for rate in self.get_last_lr()]


class CosineAnnealingLR(LRScheduler):
    """Follow half a cosine from the first rate down to `eta_min` in `T_max` epochs."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0) -> None:
        super().__init__(optimizer)
        self.T_max = self._period("T_max", T_max)
        self.eta_min = non_negative("CosineAnnealingLR", "eta_min", eta_min)

    def get_lr(self) -> list[float]:
        # From the last rate, as in PyTorch, so that other changes to it last.
        before, now = (1 + math.cos(math.pi * (self.last_epoch - back) / self.T_max) for back in (1, 0))
        rates, low = self.get_last_lr(), self.eta_min
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # leaving the bottom
            return [rate + (base - low) * now / 2 for rate, base in zip(rates, self.base_lrs, strict=True)]
        return [low + (rate - low) * now / before for rate in rates]
