"""`pywebgl.nn.utils.rnn` for tensors."""

import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ....nn.utils import rnn as _rnn
from ..._core.calls import run
from ..._core.conversion import tensor
from ..._core.tensor import Tensor

__all__ = list(_rnn.__all__)


class PackedSequence(_rnn.PackedSequence):
    """All its fields are tensors."""

    def __new__(
        cls, data: Any, batch_sizes: Any, sorted_indices: Any = None, unsorted_indices: Any = None
    ) -> Self:
        if unsorted_indices is None and sorted_indices is not None:
            unsorted_indices = sorted_indices.argsort()
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        return self._replace(data=self.data.to(*args, **kwargs))

    def cpu(self) -> Self:
        return self

    def cuda(self, device: Any = None) -> Self:
        return self

    def float(self) -> Self:
        return self._replace(data=self.data.float())

    def double(self) -> Self:
        return self._replace(data=self.data.double())


def _on_tensors(formula: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(formula)
    def function(*args: Any, **kwargs: Any) -> Any:
        result = run(formula.__name__, formula, args, kwargs)
        if not isinstance(result, tuple):
            return result
        parts: list[Tensor] = [tensor(x) if isinstance(x, np.ndarray) else x for x in result]
        return PackedSequence(*parts) if isinstance(result, _rnn.PackedSequence) else tuple(parts)

    return function


globals().update({name: _on_tensors(getattr(_rnn, name)) for name in __all__ if name != "PackedSequence"})
