"""What the built-in layers share."""

import dataclasses
import inspect
import math
from typing import TypeVar, dataclass_transform

import pywebgl as pw

from ..._arrays.shapes import as_shape
from .. import init
from .._module import Module
from .._parameter import Parameter

L = TypeVar("L", bound="Layer")


class Layer(Module):
    """A module that keeps its constructor's arguments under their own names."""

    def extra_repr(self) -> str:
        """The required arguments, and those that are not at their default."""
        shown = []
        for name, argument in inspect.signature(type(self).__init__).parameters.items():
            value = vars(self).get(name, argument.default)
            if name == "bias" and name in self._parameters:
                value = self.bias is not None
            same = set(value) == {argument.default} if isinstance(value, tuple) else value == argument.default
            if isinstance(value, (int, float, str, tuple, list, type(None))) and not same:
                shown.append(f"{name}={value!r}")
        return ", ".join(shown)

    def _new_parameter(self, *shape: int) -> Parameter:
        """Zeros, which take no memory, for `reset_parameters` to fill."""
        return self._parameter_type(self._on_values(pw.zeros, as_shape(type(self).__name__, shape)))  # type: ignore[no-any-return]

    def _fill_uniformly(self, fan: int) -> None:
        """PyTorch's default for weights and biases alike."""
        bound = 1 / math.sqrt(fan) if fan else 0.0
        for parameter in self._parameters.values():
            if parameter is not None:
                self._on_values(init.uniform_, parameter, -bound, bound)


@dataclass_transform(eq_default=False)
def settings(layer: type[L]) -> type[L]:
    """Make a constructor from the annotated attributes of a layer that has no parameters."""
    return dataclasses.dataclass(eq=False, repr=False, match_args=False)(layer)
