"""What all optimisers share: groups, the step, and saving."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import as_array
from .._arrays.dtypes import working_type
from .._arrays.placement import assign
from .._ir import Shape
from .._lazy.node import UNUSED
from .._lazy.trace import guarded
from .._lazy.transaction import atomically
from .._transforms.gradients.variables import is_trainable
from ._group import Forms, ParamGroup, configure
from ._matching import match
from ._settings import checked_setting, decode, encode

Parameters = Iterable[Any] | Mapping[str, Array]


class Optimizer:
    """The base of the optimisers.

    `params` holds arrays, `(name, array)` pairs, or groups: dicts of "params" and their own settings.
    """

    def __init__(self, params: Parameters, defaults: dict[str, Any]) -> None:
        self.defaults = self._checked(defaults)
        self.param_groups: list[ParamGroup] = []
        self._names: dict[str, Array] = {}
        items = self._listed(params)
        grouped = items and all(isinstance(item, Mapping) for item in items)
        for group in items if grouped else [{"params": items}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: Mapping[str, Any]) -> None:
        """Optimise more parameters, such as layers that fine-tuning has just unfrozen."""
        op = type(self).__name__
        params = param_group.get("params", ())
        items = self._listed([params] if isinstance(params, Array) else params)
        named = [item for item in items if isinstance(item, tuple) and len(item) == 2]
        parameters = [x for _, x in named] if len(named) == len(items) else items
        if not parameters:
            raise ValueError(f"{op}: there are no parameters to optimise")
        for x in parameters:
            if not isinstance(x, Array) or x.dtype.kind != "f":
                found = x.dtype if isinstance(x, Array) else type(x).__name__
                raise TypeError(f"{op}: parameters are pywebgl arrays of floats, not {found}")
        everything = [*self._parameters(), *parameters]
        if len(set(map(id, everything))) < len(everything):
            raise ValueError(f"{op}: a parameter is listed twice")
        if len(self._names | dict(named)) < len(self._names) + len(named):
            raise ValueError(f"{op}: two parameters have the same name")
        settings = {name: param_group.get(name, value) for name, value in self.defaults.items()}
        group = ParamGroup(type(self), parameters, settings)
        group.update({key: value for key, value in param_group.items() if key not in group})
        self.param_groups.append(group)
        self._names.update(named)

    def _listed(self, params: Parameters) -> list[Any]:
        if isinstance(params, (Array, set)) or hasattr(params, "named_parameters"):
            raise TypeError(
                f"{type(self).__name__}: it takes parameters in order, such as model.parameters(), "
                f"not a {type(params).__name__}"
            )
        return list(params.items() if isinstance(params, Mapping) else params)

    def _parameters(self) -> list[Array]:
        return [x for group in self.param_groups for x in group._parameters]

    @property
    def _group_count(self) -> int:
        return len(self.param_groups)

    def step(self, grads: Any = None) -> None:
        """Update the parameters that have a gradient in `grads`, are not frozen, and that the loss uses.

        `grads` is what `pw.grad` gave for one module or several, a dict keyed like `named_parameters()`,
        or a list in the order of the parameters.
        """
        guarded(self, "_group_count")
        found = match(f"{type(self).__name__}.step", grads, self._parameters(), self._names)
        used = {key: grad for key, grad in found.items() if grad._node.zeros != UNUSED}
        atomically(self._apply, used)

    def _apply(self, grads: dict[int, Array]) -> None:
        for target, value in [write for group in self.param_groups for write in self._writes(group, grads)]:
            assign(target, value)

    def _writes(self, group: ParamGroup, found: dict[int, Array]) -> list[tuple[Array, Array]]:
        active = np.array([id(x) in found and is_trainable(x) for x in group._parameters], np.int32)
        if not active.any():
            return []
        steps = group._steps + (1 if active.all() else group._uploaded(active))
        writes = [(group._steps, steps), *group._rewrites()]
        by_type = functools.cache(group._for_formulas)
        shared = self._by_step(by_type(group._rate.dtype), core.cast(steps, group._rate.dtype))
        for at in map(int, np.flatnonzero(active)):
            parameter, buffers = group._parameters[at], group._buffers[at]
            dtype = working_type(parameter)
            grad, settings = core.cast(found[id(parameter)], dtype), by_type(dtype)
            values = buffers | {name: core.cast(x[at], dtype) for name, x in shared.items()}
            updated = self._update(
                core.cast(parameter, dtype),
                -grad if settings.get("maximize") else grad,
                core.cast(group._rate, dtype),
                values,
                settings,
            )
            writes.append((parameter, core.cast(updated, parameter.dtype)))
            writes += [
                (x, core.cast(values[name], dtype)) for name, x in buffers.items() if values[name] is not x
            ]
        return writes

    def state_dict(self) -> dict[str, Array]:
        """A copy of the state, as a flat dict of arrays that `pw.save_safetensors` takes."""
        result = {"param_groups": encode([group._settings for group in self.param_groups])}
        for number, group, at in self._positions():
            names = self._forms(group._settings, group._parameters[at].shape)
            buffers = {name: group._buffers[at][name] for name in names}
            for name, x in {"step": group._steps[at], **buffers}.items():
                result[f"state.{number}.{name}"] = core.snapshot(x)
        return result

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Take over the state and settings of `state_dict`. If it does not fit, nothing changes."""
        op = f"{type(self).__name__}.load_state_dict"
        saved = decode(op, state_dict, "param_groups")
        if not isinstance(saved, list) or len(saved) != len(self.param_groups):
            raise ValueError(f"{op}: 'param_groups' does not hold {len(self.param_groups)} groups")
        if not all(isinstance(item, dict) and item.keys() == self.defaults.keys() for item in saved):
            raise ValueError(f"{op}: 'param_groups' holds the settings of another kind of optimiser")
        settings = {id(g): self._checked(item) for g, item in zip(self.param_groups, saved, strict=True)}
        unused = dict(state_dict)
        del unused["param_groups"]

        def take(key: str, shape: tuple[int, ...], like: Array) -> Array:
            if key not in unused:
                raise ValueError(f"{op}: the key {key!r} is missing")
            x = as_array(op, unused.pop(key), like)
            if x.shape != shape:
                raise ValueError(f"{op}: {key!r} has the shape {x.shape}, not {shape}")
            return x if x.device == like.device else as_array(op, x.numpy(), like)

        buffers, steps = [], []
        for number, group, at in self._positions():
            x = group._parameters[at]
            steps.append(take(f"state.{number}.step", (), x))
            for name, (shape, _) in self._forms(settings[id(group)], x.shape).items():
                buffers.append((group._buffers[at], name, take(f"state.{number}.{name}", shape, x)))
        if unused:
            raise ValueError(f"{op}: the key {next(iter(unused))!r} is unexpected")
        counts = iter(core.read(steps))
        uploaded = [
            (group._steps, group._uploaded(np.array([next(counts) for _ in group._parameters], np.int32)))
            for group in self.param_groups
        ]
        configure([(group, settings[id(group)]) for group in self.param_groups])
        for target, value in uploaded:
            assign(target, value)
        for owner, name, value in buffers:
            assign(owner[name], core.cast(value, owner[name].dtype))

    def _positions(self) -> list[tuple[int, ParamGroup, int]]:
        """Each parameter's number among all, its group, and its place there."""
        places = [(group, at) for group in self.param_groups for at in range(len(group._parameters))]
        return [(number, *place) for number, place in enumerate(places)]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.param_groups})"

    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The settings as plain Python values, if they are valid."""
        return {name: checked_setting(cls.__name__, name, value) for name, value in settings.items()}

    @classmethod
    def _forms(cls, settings: Mapping[str, Any], shape: Shape) -> Forms:
        """The arrays kept for a parameter of this shape."""
        return dict.fromkeys(cls._buffer_names(settings), (shape, 0.0))

    @classmethod
    def _buffer_names(cls, settings: Mapping[str, Any]) -> list[str]:
        """Enough for `_forms`, if all the arrays start as zeros of the parameter's shape."""
        raise NotImplementedError

    def _by_step(self, settings: Mapping[str, Any], steps: Array) -> dict[str, Array]:
        """What follows from the step counts, for the whole group at once. `_update` gets its element."""
        return {}

    def _update(
        self, x: Array, grad: Array, rate: Array, state: dict[str, Array], settings: Mapping[str, Any]
    ) -> Array:
        """The new value of `x`. New values of buffers replace the old ones in `state`."""
        raise NotImplementedError
