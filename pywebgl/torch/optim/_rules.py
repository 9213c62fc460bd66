"""The built-in optimisers: each names its rule in `pywebgl.optim`, and PyTorch's further arguments."""

import inspect
from inspect import Parameter
from typing import Any

from ... import optim as rules
from ..._arrays.array import Array
from ..._arrays.placement import assign
from ..._lazy.trace import guarded
from ...optim._lbfgs import Descent
from .._core import sharing
from .._core.calls import array_of
from .._core.grad_mode import enable_grad
from .._core.tensor import Tensor, wrap
from ._binding import Binding
from .optimizer import Optimizer

_FURTHER = {"foreach": None, "fused": None}  # the others are False


def _plain(value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, Tensor) else value


def _constructor(rule: type, further: str) -> Any:
    """An `__init__` with the rule's parameters, and then those in `further`, where `*` is Python's."""
    own = inspect.signature(rule.__init__).parameters.values()  # type: ignore[misc]
    parameters, kind = [x for x in own if x.name != "maximize"], Parameter.POSITIONAL_OR_KEYWORD
    for name in further.split():
        if name == "*":
            kind = Parameter.KEYWORD_ONLY  # type: ignore[assignment]
        else:
            parameters.append(Parameter(name, kind, default=_FURTHER.get(name, False)))
    signature = inspect.Signature(parameters)

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        try:
            given = signature.bind(self, *args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{rule.__name__}: {error}") from None
        given.apply_defaults()
        settings = dict(given.arguments)
        del settings["self"]
        self._start(settings.pop("params"), settings)

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


class _BuiltIn(Optimizer):
    _rule: Any
    _names: list[str]  # of the settings that the rule takes
    _counts_steps = True  # whether PyTorch keeps "step" in the state
    _binding: Binding | None = None

    def __init_subclass__(cls, rule: Any = None, further: str = "", **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if rule is not None:
            cls._rule, cls._names, cls.__doc__ = (
                rule,
                list(inspect.signature(rule).parameters)[1:],
                rule.__doc__,
            )
            cls.__init__ = _constructor(rule, further)  # type: ignore[method-assign]

    def _start(self, params: Any, settings: dict[str, Any]) -> None:
        self._rule._checked(self._settings(settings))
        Optimizer.__init__(self, params, settings)

    def _rule_for(self, group: dict[str, Any]) -> Any:
        return self._rule

    def _settings(self, group: dict[str, Any]) -> dict[str, Any]:
        if group.get("differentiable"):
            raise NotImplementedError(f"{type(self).__name__}: differentiable=True is not supported")
        return {name: _plain(group[name]) for name in self._names}

    @property
    def _version(self) -> object:
        """Reading this brings the rules up to date. A compiled function reads it before every replay."""
        if self._binding is None or not self._binding.follow(self):
            self._binding = Binding(self)
        return self._binding.version

    def step(self, closure: Any = None) -> Any:
        """Update the parameters that have a gradient. `closure`, if given, is called first for the loss."""
        loss = None if closure is None else enable_grad()(closure)()
        guarded(self, "_version")
        assert self._binding is not None
        self._binding.step(self)
        return loss

    def _in_state_type(self, value: Tensor, parameter: Tensor) -> Any:
        return value  # the binding casts it, and never to float16

    def __setstate__(self, state: dict[str, Any]) -> None:
        before = dict(vars(self))
        super().__setstate__(state)
        try:
            for group in self.param_groups:
                for name, value in self.defaults.items():  # which an older PyTorch may not have had
                    group.setdefault(name, value)
            if before:
                self._check_loaded()
        except Exception:
            vars(self).update(before)
            raise

    def _check_loaded(self) -> None:
        for group in self.param_groups:
            for x in filter(self.state.get, group["params"]):
                names = self._rule._forms(self._settings(group), tuple(x.shape))
                for name in names.keys() - self.state[x].keys():
                    raise ValueError(f"{type(self).__name__}: the loaded state has no {name!r}")
        self._binding = Binding(self)


class SGD(_BuiltIn, rule=rules.SGD, further="* maximize foreach differentiable fused"):
    _counts_steps = False


class Adam(
    _BuiltIn,
    rule=rules.Adam,
    further="* foreach maximize capturable differentiable fused decoupled_weight_decay",
):
    def _rule_for(self, group: dict[str, Any]) -> Any:
        return rules.AdamW if group.get("decoupled_weight_decay") else rules.Adam


class AdamW(Adam, rule=rules.AdamW, further="* maximize foreach capturable differentiable fused"):
    def _start(self, params: Any, settings: dict[str, Any]) -> None:
        super()._start(params, settings | {"decoupled_weight_decay": True})

    def _rule_for(self, group: dict[str, Any]) -> Any:
        return rules.AdamW


class Adadelta(_BuiltIn, rule=rules.Adadelta, further="foreach * capturable maximize differentiable"): ...


class Adafactor(_BuiltIn, rule=rules.Adafactor, further="* foreach maximize"): ...


class Adagrad(_BuiltIn, rule=rules.Adagrad, further="foreach * maximize differentiable fused"): ...


class Adamax(_BuiltIn, rule=rules.Adamax, further="foreach * maximize differentiable capturable"): ...


class ASGD(_BuiltIn, rule=rules.ASGD, further="foreach maximize differentiable capturable"): ...


class Muon(_BuiltIn, rule=rules.Muon):
    _counts_steps = False


class NAdam(_BuiltIn, rule=rules.NAdam, further="* foreach maximize capturable differentiable"): ...


class RAdam(_BuiltIn, rule=rules.RAdam, further="* foreach maximize capturable differentiable"): ...


class RMSprop(_BuiltIn, rule=rules.RMSprop, further="capturable foreach maximize differentiable"): ...


class Rprop(_BuiltIn, rule=rules.Rprop, further="* capturable foreach maximize differentiable"): ...


class SparseAdam(_BuiltIn, rule=rules.SparseAdam, further="maximize"): ...


def _tensors(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_tensors, value))
    return wrap(value) if isinstance(value, Array) else value


class LBFGS(_BuiltIn, rule=rules.LBFGS):
    def _start(self, params: Any, settings: dict[str, Any]) -> None:
        if settings["max_eval"] is None:
            settings["max_eval"] = settings["max_iter"] * 5 // 4
        super()._start(params, settings)
        if len(self.param_groups) > 1:
            raise ValueError("LBFGS: it takes only one group of parameters")

    def step(self, closure: Any) -> Any:  # type: ignore[override]
        """Make up to `max_iter` moves, and return the first loss. `closure` is called for each."""
        (group,) = self.param_groups
        parameters = group["params"]
        for x in parameters:
            if not x.is_floating_point():
                raise TypeError(f"LBFGS: parameters of {x.dtype} are not supported")
        arrays, kept = array_of(parameters), self.state[parameters[0]]
        state = {name: array_of(value) for name, value in kept.items()}
        if isinstance(state.get("t"), Array):
            state["t"] = float(state["t"])

        def evaluate() -> tuple[Any, Any, list[Array | None]]:
            for array in arrays:
                sharing.push(array)
            loss = enable_grad()(closure)()
            for x, array in zip(parameters, arrays, strict=True):
                if x._array is not array:  # the closure has set `.data`
                    assign(array, x._array)
                    x._array = array
            return loss, _plain(loss), array_of([x.grad for x in parameters])

        loss = Descent(arrays, self._rule._checked(self._settings(group)), state, evaluate).run()
        for array in arrays:
            sharing.push(array)
        kept.update({name: _tensors(value) for name, value in state.items()})
        return loss

    def _check_loaded(self) -> None:
        pass
