"""Making a module's parameter a function of other parameters."""

import contextlib
from collections.abc import Iterator
from typing import Any, TypeVar

from ..._arrays import core
from ..._arrays.placement import assign
from .._layers.containers import ModuleDict, ModuleList
from .._module import Module

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
    "type_before_parametrizations",
]

M = TypeVar("M", bound=Module)

_caches: list[dict[int, Any]] = []


def _form(x: Any) -> str:
    return f"{x.dtype} {tuple(x.shape)}"


class ParametrizationList(ModuleList):
    """The modules that compute one parameter, and what they start from: `original`, or `original0`..."""

    def _start_from(self, member: Any, is_parameter: bool) -> None:
        values = self._inverted(member)
        is_one = not isinstance(values, (tuple, list))
        self._originals = ["original"] if is_one else [f"original{at}" for at in range(len(values))]
        for name, value in zip(self._originals, [values] if is_one else values, strict=True):
            if is_one and value.shape == member.shape:  # so that an optimiser which has it goes on working
                self._on_values(assign, member, value)
                value = member
            elif is_parameter:
                value = self._parameter_type(self._on_values(core.snapshot, value), member.requires_grad)
            (self.register_parameter if is_parameter else self.register_buffer)(name, value)

    def _inverted(self, value: Any) -> Any:
        value = self._on_values(core.snapshot, value)
        for module in reversed(self):
            with contextlib.suppress(NotImplementedError):
                value = module.right_inverse(value) if hasattr(module, "right_inverse") else value
        return value

    def right_inverse(self, value: Any) -> None:
        """Set the originals so that they give `value`."""
        if not all(hasattr(module, "right_inverse") for module in self):
            raise RuntimeError("a parametrization without a right_inverse method cannot be assigned to")
        values = self._inverted(value)
        for name, part in zip(
            self._originals, [values] if self._originals == ["original"] else values, strict=True
        ):
            original = getattr(self, name)
            if _form(part) != _form(original):
                raise ValueError(f"right_inverse: {name} is {_form(original)}, not {_form(part)}")
            self._on_values(assign, original, part)

    def forward(self) -> Any:
        values = [getattr(self, name) for name in self._originals]
        for module in self:
            values = [module(*values)]
        return values[0]


def _computed(name: str) -> property:
    def get(module: Module) -> Any:
        chain = module.parametrizations[name]
        if not _caches:
            return chain()
        if id(chain) not in _caches[0]:
            _caches[0][id(chain)] = chain, chain()
        return _caches[0][id(chain)][1]

    return property(get, lambda module, value: module.parametrizations[name].right_inverse(value))


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Within this block, each parametrized value is computed only once."""
    _caches.append({})
    try:
        yield
    finally:
        _caches.pop()


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether the module has a parametrization, or one of this name."""
    chains = module._modules.get("parametrizations")
    return isinstance(chains, ModuleDict) and (
        len(chains) > 0 if tensor_name is None else tensor_name in chains
    )


def type_before_parametrizations(module: Module) -> type:
    """The class that the module was made from."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def _give_class(module: Module, base: type, names: list[str]) -> None:
    """Always a new class, since copies of the module share the old one."""
    members = {name: _computed(name) for name in names} | {"__module__": base.__module__}
    module.__class__ = type(f"Parametrized{base.__name__}", (base,), members) if names else base


def register_parametrization(
    module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> M:
    """From now on, reading the parameter or buffer gives `parametrization(original)`.

    If that has a method `right_inverse`, it finds the original. Unless `unsafe`, shape and type must stay.
    """
    op, name = "register_parametrization", tensor_name
    if not is_parametrized(module, name) and module._kind_of(name) not in ("_parameters", "_buffers"):
        raise ValueError(f"{op}: {type(module).__name__} has no parameter or buffer {name!r}")
    member = getattr(module, name)
    parametrization.train(module.training)
    if is_parametrized(module, name):
        _check(unsafe or parametrization(member), member)
        module.parametrizations[name].append(parametrization)
        return module
    chain, base = module._own(ParametrizationList)([parametrization]), type_before_parametrizations(module)
    chain._start_from(member, module._kind_of(name) == "_parameters")
    _check(unsafe or chain(), member)
    delattr(module, name)
    if not is_parametrized(module):
        module.parametrizations = module._own(ModuleDict)()
    module.parametrizations[name] = chain
    _give_class(module, base, list(module.parametrizations))
    return module


def _check(new: Any, old: Any) -> None:
    if new is not True and _form(new) != _form(old):
        raise ValueError(
            f"register_parametrization: it turns {_form(old)} into {_form(new)}; "
            "pass unsafe=True if that is meant"
        )


def remove_parametrizations(module: M, tensor_name: str, leave_parametrized: bool = True) -> M:
    """Make it a plain parameter again, with its computed value, or else with the original's."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"remove_parametrizations: {tensor_name!r} has no parametrization")
    chain, base = module.parametrizations[tensor_name], type_before_parametrizations(module)
    member = getattr(chain, chain._originals[0])
    is_parameter = isinstance(member, module._parameter_type)
    if leave_parametrized:
        value = module._on_values(core.snapshot, chain())
        if len(chain._originals) == 1 and value.shape == member.shape:
            module._on_values(assign, member, value)
        else:
            member = module._parameter_type(value, member.requires_grad) if is_parameter else value
    elif len(chain._originals) > 1:
        raise ValueError(
            f"remove_parametrizations: {tensor_name!r} has several originals, so none can be left"
        )
    del module.parametrizations[tensor_name]
    _give_class(module, base, list(module.parametrizations))
    if not module.parametrizations:
        del module.parametrizations
    (module.register_parameter if is_parameter else module.register_buffer)(tensor_name, member)
    return module
