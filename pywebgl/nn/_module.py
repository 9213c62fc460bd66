"""The base of every layer: a tree of parameters, buffers and other modules."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, ParamSpec, Self, TypeVar

from .._arrays import Array, core
from .._arrays.convert import ArrayLike, as_array, asarray, from_host
from .._arrays.placement import assign
from .._lazy import state
from .._lazy.node import TRACED
from .._lazy.trace import guarded
from .._lazy.transaction import atomically
from .._transforms.gradients.ownership import listed_by
from ._parameter import Parameter

P = ParamSpec("P")
R = TypeVar("R")
M = TypeVar("M", bound="Module")

_KINDS = ("_parameters", "_buffers", "_modules")


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class Module:
    """Subclass this, assign parameters and other modules as attributes, and write `forward`."""

    _parameters: dict[str, Parameter | None]
    _buffers: dict[str, Array | None]
    _modules: dict[str, Module | None]
    _unsaved: set[str]
    _training: bool
    _read_by_calls = (*_KINDS, "forward")  # which `compile` therefore watches
    _parameter_type: ClassVar[Any] = Parameter

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        vars(self).update({kind: {} for kind in _KINDS}, _unsaved=set(), _training=True)
        self._born = state.trace
        return self

    def __init__(self) -> None:
        pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return atomically(self.forward, *args, **kwargs)

    def _no_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__}: this module has no forward method")

    forward: Callable[..., Any] = _no_forward

    # `pywebgl.torch` runs the same layers on tensors, by replacing the next four methods.

    @staticmethod
    def _on_arrays(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Call a function of arrays. A layer computes with its inputs and members in no other way."""
        return function(*args, **kwargs)

    @staticmethod
    def _on_values(function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """`_on_arrays`, for work that has no gradient, such as filling a parameter."""
        return function(*args, **kwargs)

    @staticmethod
    def _own(layer: type[M]) -> type[M]:
        """The class to make a built-in child from."""
        return layer

    @staticmethod
    def _resize(member: Any, like: Any) -> None:
        """Give a lazy layer's parameter or buffer the shape and values of another, in its own type."""
        if state.tapes or state.trace is not None:
            raise RuntimeError("a lazy layer must be called once before it is differentiated or compiled")
        member._value = core.cast(like, member.dtype)._node

    def _watched(self, attribute: str) -> Any:
        """Read an attribute into a trace's signature, unless the traced function itself made the module."""
        return vars(self)[attribute] if self._born is state.trace else guarded(self, attribute)

    def _members(self, kind: str) -> dict[str, Any]:
        members: dict[str, Any] = vars(self)[kind]
        return members

    def _kind_of(self, name: str) -> str | None:
        return next((kind for kind in _KINDS if name in vars(self)[kind]), None)

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for kind in _KINDS:
            if name in own[kind]:
                return own[kind][name]
        return object.__getattribute__(self, name)  # raises, with the real cause if a property failed

    def __setattr__(self, name: str, value: Any) -> None:
        kind = self._kind_of(name)
        if isinstance(value, self._parameter_type) or (
            kind == "_parameters" and not isinstance(value, Module)
        ):
            self.register_parameter(name, value)
        elif isinstance(value, Module) or kind == "_modules":
            self.add_module(name, value)
        elif kind == "_buffers":
            self.register_buffer(name, value, name not in self._unsaved)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        kind = self._kind_of(name)
        if kind is None:
            object.__delattr__(self, name)
        else:
            del vars(self)[kind][name]
            self._unsaved.discard(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for kind in _KINDS for name in vars(self)[kind])]

    def _register_member(self, kind: str, name: str, value: Any, expected: type) -> None:
        owner = type(self).__name__
        if value is not None and not isinstance(value, expected):
            raise TypeError(
                f"{owner}: {name!r} must be a {expected.__name__} or None, not {type(value).__name__}"
            )
        if not isinstance(name, str) or not name or "." in name or hasattr(type(self), name):
            raise ValueError(f"{owner}: {name!r} cannot name a member: it is empty, has a dot or is taken")
        if name in vars(self)[kind] and vars(self)[kind][name] is value:
            return  # as after `self.count += 1`
        if isinstance(value, Array) and value._value.depth >= TRACED and self._born is not state.trace:
            raise RuntimeError(
                f"{owner}: a compiled function cannot replace {name!r}; write into it with "
                f"`self.{name}[...] = value`"
            )
        if self._kind_of(name) not in (kind, None):
            delattr(self, name)
        vars(self).pop(name, None)
        vars(self)[kind][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, as assigning one to an attribute does."""
        self._register_member("_parameters", name, param, self._parameter_type)

    def register_buffer(self, name: str, tensor: ArrayLike, persistent: bool = True) -> None:
        """Add an array that is state but is not trained. A persistent one is in `state_dict`."""
        buffer = None if tensor is None else asarray(as_array("register_buffer", tensor))  # never a scalar
        self._register_member("_buffers", name, buffer, Array)
        self._unsaved.discard(name)
        if not persistent:
            self._unsaved.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a child, as assigning one to an attribute does."""
        self._register_member("_modules", name, module, Module)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The modules directly inside this one, each once."""
        return _distinct(iter(self._members("_modules").items()))

    def children(self) -> Iterator[Module]:
        """The values of `named_children`."""
        return (child for _, child in self.named_children())

    def _walk_modules(self, prefix: str) -> Iterator[tuple[str, Module]]:
        yield prefix, self
        for name, child in list(self._members("_modules").items()):
            if child is not None:
                yield from child._walk_modules(_joined(prefix, name))

    def named_modules(
        self, *, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all those inside it, with their dotted names."""
        return _distinct(self._walk_modules(prefix), remove_duplicate)

    def modules(self) -> Iterator[Module]:
        """The values of `named_modules`."""
        return (module for _, module in self.named_modules())

    def get_submodule(self, target: str) -> Module:
        """The module with this dotted name."""
        found = dict(self._walk_modules("")).get(target)
        if found is None:
            raise AttributeError(f"get_submodule: {type(self).__name__} has no module {target!r}")
        return found

    def _named_of_kind(self, kind: str, prefix: str, recurse: bool) -> Iterator[tuple[str, Any]]:
        for path, module in self._walk_modules(prefix) if recurse else [(prefix, self)]:
            for name, member in list(module._members(kind).items()):
                yield _joined(path, name), member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters with their dotted names. A tied one comes once, under its first name."""
        return listed_by(
            self, _distinct(self._named_of_kind("_parameters", prefix, recurse), remove_duplicate)
        )

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """The values of `named_parameters`."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Array]]:
        """The buffers with their dotted names."""
        return _distinct(self._named_of_kind("_buffers", prefix, recurse), remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Array]:
        """The values of `named_buffers`."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def state_dict(self, *, prefix: str = "") -> dict[str, Array]:
        """Parameters and persistent buffers by name. They are live: `copy.deepcopy` takes a snapshot."""
        return {
            prefix + _joined(path, name): array
            for path, module in self._walk_modules("")
            for name, array in [*module._members("_parameters").items(), *module._members("_buffers").items()]
            if array is not None and name not in module._unsaved
        }

    def load_state_dict(self, state_dict: Mapping[str, ArrayLike], strict: bool = True) -> IncompatibleKeys:
        """Copy values into the existing arrays, converted to their types. After an error, none has changed.

        With `strict=False`, missing and unexpected keys are returned instead of raising `ValueError`.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"load_state_dict: expected a dict of arrays, not {type(state_dict).__name__}")
        for path, module in self._walk_modules(""):
            module._prepare_to_load(state_dict, f"{path}." if path else "")
        targets = self.state_dict()
        values = {
            name: _value_for(name, state_dict[name], target)
            for name, target in targets.items()
            if name in state_dict
        }
        # Files hold a tied weight once, and older ones lack batch norm's counter.
        filled = {id(targets[name]) for name in values}
        missing = [
            name
            for name, target in targets.items()
            if id(target) not in filled and name.rpartition(".")[2] != "num_batches_tracked"
        ]
        unexpected = [name for name in state_dict if name not in targets]
        faults = [
            f"{name!r} has the shape {value.shape}, but the module's is {targets[name].shape}"
            for name, value in values.items()
            if value.shape != targets[name].shape
        ]
        if strict:
            groups = {"missing": missing, "unexpected": unexpected}
            faults += [f"{kind} keys {names}" for kind, names in groups.items() if names]
        if faults:
            raise ValueError(f"load_state_dict: {'; '.join(faults)}")
        for name, value in values.items():
            assign(targets[name], value)
        return IncompatibleKeys(missing, unexpected)

    def _prepare_to_load(self, state_dict: Mapping[str, Any], prefix: str) -> None:
        """A lazy layer takes its sizes from the arrays."""

    @property
    def training(self) -> bool:
        """Whether dropout and batch norm act as in training. This is part of a compiled signature."""
        return bool(self._watched("_training"))

    @training.setter
    def training(self, mode: bool) -> None:
        self._watched("_training")  # a trace depends on the value that it found, not the one it set
        self._training = bool(mode)

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in every module inside."""
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """`train(False)`."""
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze or unfreeze every parameter."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad and parameter.dtype.kind == "f"
        return self

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        """Call `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def __repr__(self) -> str:
        settings = self.extra_repr()
        if not self._modules:
            return f"{type(self).__name__}({settings})"
        lines = [*settings.splitlines(), *(f"({name}): {child!r}" for name, child in self._modules.items())]
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{type(self).__name__}(\n{body}\n)"


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _distinct(items: Iterator[tuple[str, Any]], remove_duplicate: bool = True) -> Iterator[tuple[str, Any]]:
    seen = {}
    for name, item in items:
        if item is not None and not (remove_duplicate and id(item) in seen):
            seen[id(item)] = item
            yield name, item


def _value_for(name: str, source: ArrayLike, target: Array) -> Array:
    """A copy of `source` with the target's type, on its backend."""
    if isinstance(source, Array) and source.device == target.device:
        return core.cast(source, target.dtype)
    return from_host(f"load_state_dict: {name!r}", source, target.dtype, target)
