"""Making one batch of a list of items."""

import copy
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np

from ..._core import dtypes
from ..._core.calls import run
from ..._core.conversion import cast, tensor
from ..._core.tensor import Tensor
from .stacking import stacked


def _like(container: Any, items: Any) -> Any:
    """A container of the same kind, where one can be made. As in PyTorch, a plain tuple becomes a list."""
    if isinstance(container, MutableMapping):
        result = copy.copy(container)
        result.update(items)
        return result
    if isinstance(container, tuple):
        return type(container)(*items) if hasattr(container, "_fields") else items
    try:
        return type(container)(items)
    except TypeError:
        return items


def default_convert(data: Any) -> Any:
    """`data` with tensors for its NumPy arrays."""
    if isinstance(data, (np.ndarray, np.generic)) and data.dtype.kind in "biufc":
        return tensor(data)
    if isinstance(data, Mapping):
        return _like(data, {key: default_convert(data[key]) for key in data})
    if isinstance(data, Sequence) and not isinstance(data, (str, bytes)):
        return _like(data, list(map(default_convert, data)))
    return data


def _same_shapes(batch: Sequence[Any]) -> None:
    for at, x in enumerate(batch):
        if np.shape(x) != np.shape(batch[0]):
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(np.shape(batch[0]))} at "
                f"entry 0 and {list(np.shape(x))} at entry {at}"
            )


def _stacked(arrays: list[Any]) -> Any:
    dtype = dtypes.common_type([x[None] for x in {x.dtype: x for x in arrays}.values()])
    return stacked([x if x.dtype == dtype else cast(x, dtype) for x in arrays])


def default_collate(batch: Sequence[Any]) -> Any:
    """Tensors, arrays and numbers are stacked. Dicts and sequences are collated item by item."""
    first = batch[0]
    if isinstance(first, (str, bytes)):
        return batch
    if isinstance(first, Tensor):
        _same_shapes(batch)
        return run("stack", _stacked, (list(batch),))
    if isinstance(first, (np.ndarray, np.generic)) and first.dtype.kind in "biufc":
        _same_shapes(batch)
        return tensor(np.stack(batch))
    if isinstance(first, (int, float)):
        return tensor(list(batch), dtype=dtypes.BY_NAME["float64"] if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return _like(first, {key: default_collate([item[key] for item in batch]) for key in first})
    if isinstance(first, Sequence):
        if len(set(map(len, batch))) > 1:
            raise RuntimeError("each element in list of batch should be of equal size")
        return _like(first, list(map(default_collate, zip(*batch, strict=True))))
    raise TypeError(
        "default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; "
        f"found {getattr(first, 'dtype', type(first))}"
    )
