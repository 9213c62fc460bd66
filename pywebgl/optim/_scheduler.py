"""What all schedules share: the count of epochs, setting the rates, and saving."""

from collections import Counter
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

from ._group import configure, refuse_while_tracing
from ._optimizer import Optimizer
from ._settings import decode, encode


class LRScheduler:
    """The base of the schedules. A subclass gives `get_lr`, and keeps its own state as plain numbers."""

    _sets_first_rate = False  # whether `get_lr` is also asked for epoch 0
    _is_initial = False
    _step_count = 0
    _unsaved: tuple[str, ...] = ("optimizer", "_step_count", "_last_lr", "_is_initial")
    _functions = ""  # the attribute that holds the user's function, or a list of them

    def __init__(self, optimizer: Any, last_epoch: int = -1) -> None:
        self._attach(optimizer)
        for group in optimizer.param_groups:
            if last_epoch == -1:
                group.setdefault("initial_lr", float(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(
                    f"{type(self).__name__}: to resume at last_epoch, each group needs 'initial_lr'"
                )
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        if self._sets_first_rate:
            self._initial_step()
        else:
            self.last_epoch += 1

    def _attach(self, optimizer: Any) -> None:
        if not isinstance(optimizer, Optimizer):
            raise TypeError(f"{type(self).__name__}: it takes an optimiser, not a {type(optimizer).__name__}")
        self.optimizer: Any = optimizer

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        try:
            self.step()
        finally:
            self._is_initial = False

    def get_lr(self) -> list[float]:
        """Each group's rate for `last_epoch`. The groups still hold those of the epoch before."""
        raise NotImplementedError

    def get_last_lr(self) -> list[float]:
        """Each group's rate now."""
        return self._rates()

    def _rates(self, factor: float = 1) -> list[float]:
        return [float(group["lr"]) * factor for group in self.optimizer.param_groups]

    def step(self, epoch: Any = None) -> None:
        """Move on by one epoch, or one batch if the schedule counts those; or else jump to `epoch`."""
        self._move(epoch, self._step_count + 1)

    def _move(self, epoch: Any, step_count: int) -> None:
        refuse_while_tracing(type(self).__name__)
        before = dict(vars(self))
        try:
            self.base_lrs = [*self.base_lrs, *self._rates()[len(self.base_lrs) :]]  # of groups added since
            self._step_count = step_count
            self._set_epoch(epoch)
            jumps = epoch is not None and hasattr(self, "_get_closed_form_lr")
            self._set_rates(self._get_closed_form_lr() if jumps else self.get_lr())  # type: ignore[attr-defined]
        except Exception:
            vars(self).update(before)
            raise

    def _set_epoch(self, epoch: Any) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch

    def _set_rates(self, rates: Sequence[float]) -> None:
        pairs = zip(self.optimizer.param_groups, rates, strict=True)
        configure([(group, group._settings | {"lr": rate}) for group, rate in pairs])

    def _per_group(self, name: str, value: Any) -> list[Any]:
        groups = len(self.optimizer.param_groups)
        if not isinstance(value, (list, tuple)):
            return [value] * groups
        if len(value) != groups:
            raise ValueError(f"{type(self).__name__}: {name} has {len(value)} values for {groups} groups")
        return list(value)

    def state_dict(self) -> dict[str, Any]:
        """The schedule's state for `pw.save_safetensors`. The rates themselves are the optimiser's."""
        return {type(self).__name__: encode(_for_json(self._state()))}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Continue from `state_dict`. If it does not fit, nothing changes."""
        name = type(self).__name__
        saved = decode(f"{name}.load_state_dict", state_dict, name)
        self._check_saved(f"{name}.load_state_dict", saved)
        self._restore(saved)

    def _check_saved(self, op: str, saved: Any) -> None:
        parts = getattr(self, "_schedulers", ())
        if (
            not isinstance(saved, dict)
            or saved.keys() != self._state().keys()
            or len(saved.get("_schedulers", ())) != len(parts)
        ):
            raise ValueError(f"{op}: the value of {type(self).__name__!r} is damaged")
        if len(saved.get("base_lrs", ())) > len(self.optimizer.param_groups):
            raise ValueError(f"{op}: it was saved for more parameter groups")
        for part, state in zip(parts, saved.get("_schedulers", ()), strict=True):
            part._check_saved(op, state)

    def _state(self) -> dict[str, Any]:
        """Of a user's function nothing is kept, and of a callable object its attributes."""
        names = dict.fromkeys(["last_epoch", "base_lrs", *vars(self)])
        state = {name: vars(self)[name] for name in names if name in vars(self) and name not in self._unsaved}
        if self._functions:
            held = state[self._functions]
            state[self._functions] = (
                [*map(_attributes, held)] if isinstance(held, list) else _attributes(held)
            )
        if "_schedulers" in state:
            state["_schedulers"] = [part._state() for part in state["_schedulers"]]
        return state

    def _restore(self, saved: Mapping[str, Any]) -> None:
        for name, value in saved.items():
            own = vars(self).get(name)
            if name == "_schedulers":
                for part, state in zip(own or (), value, strict=True):
                    part._restore(state)
            elif name == self._functions:
                for function, attributes in (
                    zip(own, value, strict=True) if isinstance(own, list) else [(own, value)]
                ):
                    if attributes:
                        vars(function).update(attributes)
            else:
                vars(self)[name] = Counter(value) if isinstance(own, Counter) else value


class Schedule(LRScheduler):
    """The base of the library's own schedules."""

    _sets_first_rate = True


def _attributes(function: Any) -> dict[str, Any] | None:
    return (
        None
        if function is None or isinstance(function, FunctionType)
        else dict(getattr(function, "__dict__", {}))
    )


def _for_json(value: Any) -> Any:
    """JSON would turn the keys of a `Counter` into text."""
    if isinstance(value, Counter):
        return list(value.elements())
    if isinstance(value, dict):
        return {name: _for_json(item) for name, item in value.items()}
    return [*map(_for_json, value)] if isinstance(value, list) else value
