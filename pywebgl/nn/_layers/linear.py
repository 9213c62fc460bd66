"""Dense layers."""

from typing import Any, Self

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .._module import Module
from .._packed import PackedWeight
from .._parameter import Parameter
from ..functional._arguments import as_floats, with_shape
from .base import Layer

__all__ = ["Identity", "Linear"]


def given_matrix(op: str, name: str, matrix: ArrayLike, freeze: bool) -> Any:
    """What a layer holds for a matrix that it is given."""
    if isinstance(matrix, PackedWeight):
        if not freeze:
            raise ValueError(f"{op}: a packed weight cannot be trained, so it needs freeze=True")
        return matrix
    matrix = as_floats(op, matrix)
    if matrix.ndim != 2:
        raise ValueError(f"{op}: {name} must be a matrix, not {matrix.shape}")
    return Parameter(matrix, requires_grad=not freeze)


class Identity(Module):
    """Returns its input. It accepts any arguments, so that it can stand in for another layer."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def forward(self, input: Any) -> Any:
        return input


class Linear(Layer):
    """`input @ weight.T + bias`."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = self._new_parameter(out_features, in_features)
        self.register_parameter("bias", self._new_parameter(out_features) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights and biases."""
        self._fill_uniformly(self.in_features)

    @classmethod
    def from_pretrained(cls, weight: ArrayLike, bias: ArrayLike = None, freeze: bool = True) -> Self:
        """A layer with a given (out, in) matrix, which may be a `PackedWeight`."""
        layer = cls.__new__(cls)
        layer.weight = given_matrix("Linear", "the weight", weight, freeze)
        layer.out_features, layer.in_features = layer.weight.shape
        if bias is not None:
            bias = as_floats("Linear", bias)
            bias = Parameter(with_shape("Linear", "the bias", bias, (layer.out_features,), bias), not freeze)
        layer.register_parameter("bias", bias)
        return layer

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(F.linear, input, self.weight, self.bias)
