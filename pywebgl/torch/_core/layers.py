"""Running the methods of a `pywebgl.nn` layer on a module that holds tensors."""

from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from .calls import array_of, call


class AsArrays:
    """`self` for a method of `layer`: the module's attributes, with arrays in place of its tensors.

    A tensor becomes an input of the running operator when it is read. A child module is given as it is if
    it has no `_layer`, the class of `pywebgl.nn` whose methods serve it.
    """

    def __init__(self, module: Any, layer: type) -> None:
        vars(self).update(_module=module, _layer=layer)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._layer  # type: ignore[no-any-return]  # so that `super()` works in its methods

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._layer, name, None)
        if isinstance(member, FunctionType):
            is_static = any(isinstance(vars(base).get(name), staticmethod) for base in self._layer.__mro__)
            return member if is_static else MethodType(member, self)
        if hasattr(self._module, name):
            value = getattr(self._module, name)
            return AsArrays(value, value._layer) if hasattr(type(value), "_layer") else array_of(value)
        return member.__get__(self) if isinstance(member, property) else getattr(self._layer, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)


def forward_of(layer: Any) -> Callable[..., Any]:
    """A `forward` for a module of tensors, which runs that of the `pywebgl.nn` class as one operator."""

    def forward(self: Any, *args: Any, **kwargs: Any) -> Any:
        return call(AsArrays(self, layer).forward, *args, **kwargs)

    return forward
