"""Look-up tables."""

from typing import Any, Self

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .. import init
from ..functional._arguments import require_choice
from ..functional._bags import MODES
from ..functional._linear import padding_row
from .base import Layer
from .linear import given_matrix

__all__ = ["Embedding", "EmbeddingBag"]


class _Table(Layer):
    def _create(self, rows: int, width: int, padding_idx: int | None, given: ArrayLike, freeze: bool) -> None:
        op = type(self).__name__
        self.num_embeddings, self.embedding_dim = rows, width
        self.padding_idx = None if padding_idx is None else padding_row(op, padding_idx, rows)
        if given is None:
            self.weight = self._new_parameter(rows, width).requires_grad_(not freeze)
            self.reset_parameters()
        else:
            self.weight = self._hold(given, freeze)
            if tuple(self.weight.shape) != (rows, width):
                raise ValueError(f"{op}: the weight {self.weight.shape} is not {rows} rows of {width}")

    @classmethod
    def _hold(cls, embeddings: ArrayLike, freeze: bool) -> Any:
        return given_matrix(cls.__name__, "the embeddings", embeddings, freeze)

    def reset_parameters(self) -> None:
        """Draw new vectors."""
        self._on_values(init.normal_, self.weight)
        if self.padding_idx is not None:
            self._on_values(init.zeros_, self.weight[self.padding_idx])


class Embedding(_Table):
    """A learned vector for each integer. That of `padding_idx` starts as zeros and is not trained."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: ArrayLike = None,
        _freeze: bool = False,
    ) -> None:
        self.max_norm, self.norm_type = max_norm, norm_type
        self.scale_grad_by_freq, self.sparse = scale_grad_by_freq, sparse
        self._create(num_embeddings, embedding_dim, padding_idx, _weight, _freeze)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: ArrayLike,
        freeze: bool = True,
        padding_idx: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Self:
        """An embedding with the rows of a given matrix, which may be a `PackedWeight`."""
        table = cls._hold(embeddings, freeze)
        kwargs.update(_weight=table, _freeze=freeze)
        return cls(table.shape[0], table.shape[1], padding_idx, *args, **kwargs)

    def forward(self, input: ArrayLike) -> Array:
        return self._on_arrays(
            F.embedding,
            input,
            self.weight,
            self.padding_idx,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
        )


class EmbeddingBag(_Table):
    """`F.embedding_bag` with a learned table."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: ArrayLike = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> None:
        require_choice("EmbeddingBag", "mode", mode, MODES)
        self.max_norm, self.norm_type, self.scale_grad_by_freq = max_norm, norm_type, scale_grad_by_freq
        self.mode, self.sparse, self.include_last_offset = mode, sparse, include_last_offset
        self._create(num_embeddings, embedding_dim, padding_idx, _weight, False)

    @classmethod
    def from_pretrained(cls, embeddings: ArrayLike, freeze: bool = True, *args: Any, **kwargs: Any) -> Self:
        """Bags of the rows of a given matrix. The further arguments are the constructor's."""
        table = cls._hold(embeddings, freeze)
        kwargs.update(_weight=table)
        return cls(table.shape[0], table.shape[1], *args, **kwargs).requires_grad_(not freeze)

    def forward(
        self, input: ArrayLike, offsets: ArrayLike = None, per_sample_weights: ArrayLike = None
    ) -> Array:
        return self._on_arrays(
            F.embedding_bag,
            input,
            self.weight,
            offsets,
            self.max_norm,
            self.norm_type,
            self.scale_grad_by_freq,
            self.mode,
            self.sparse,
            per_sample_weights,
            self.include_last_offset,
            self.padding_idx,
        )
