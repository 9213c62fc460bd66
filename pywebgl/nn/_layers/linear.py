"""Dense layers and look-up tables."""

from typing import Any, Self

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .. import init
from .._module import Module
from .._parameter import Parameter
from ..functional._arguments import as_floats
from ..functional._linear import padding_row
from .base import Layer

__all__ = ["Embedding", "Identity", "Linear"]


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

    def forward(self, input: ArrayLike) -> Array:
        return F.linear(input, self.weight, self.bias)


class Embedding(Layer):
    """A learned vector for each integer. That of `padding_idx` starts as zeros and is not trained."""

    def __init__(self, num_embeddings: int, embedding_dim: int, padding_idx: int | None = None) -> None:
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = (
            None if padding_idx is None else padding_row("Embedding", padding_idx, num_embeddings)
        )
        self.weight = self._new_parameter(num_embeddings, embedding_dim)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new vectors."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            init.zeros_(self.weight[self.padding_idx])

    @classmethod
    def from_pretrained(
        cls, embeddings: ArrayLike, freeze: bool = True, padding_idx: int | None = None
    ) -> Self:
        """An embedding with the rows of a given matrix."""
        table = as_floats("Embedding", embeddings)
        if table.ndim != 2:
            raise ValueError(f"Embedding: the embeddings must be a matrix, not {table.shape}")
        layer = cls(table.shape[0], table.shape[1], padding_idx)
        layer.weight = Parameter(table, requires_grad=not freeze)
        return layer

    def forward(self, input: ArrayLike) -> Array:
        return F.embedding(input, self.weight, self.padding_idx)
