"""Data sets, and ways to join and split them."""

import itertools
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from ..._core.tensor import Tensor
from .sampler import as_indices, host_generator

T_co = TypeVar("T_co", covariant=True)


class Dataset(Generic[T_co]):
    """A subclass gives `__getitem__` and `__len__`, and may give `__getitems__` for a list of indices."""

    def __getitem__(self, index: Any) -> T_co:
        raise NotImplementedError("Subclasses of Dataset should implement __getitem__.")

    def __add__(self, other: Any) -> "Dataset[Any]":
        return ConcatDataset([self, other])


class IterableDataset(Dataset[T_co], Iterable[T_co]):
    """A subclass gives `__iter__`."""

    def __add__(self, other: Any) -> Dataset[Any]:
        return ChainDataset([self, other])


def items_of(dataset: Any, indices: Any) -> Any:
    if getattr(dataset, "__getitems__", None):
        return dataset.__getitems__(indices)
    return [dataset[index] for index in indices]


def _common_length(op: str, parts: Iterable[Any]) -> int:
    if len(lengths := set(map(len, parts))) != 1:
        raise ValueError(f"{op}: Size mismatch between its parts, whose lengths are {sorted(lengths)}")
    return lengths.pop()


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Each item is a row of each of the tensors."""

    def __init__(self, *tensors: Tensor) -> None:
        for x in tensors:
            if not isinstance(x, Tensor):
                raise TypeError(f"TensorDataset: expected tensors, not a {type(x).__name__}")
        _common_length("TensorDataset", tensors)
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple([x[index] for x in self.tensors])

    def __len__(self) -> int:
        return len(self.tensors[0])


class StackDataset(Dataset[Any]):
    """Each item is a tuple of the data sets' items, or a dict if they are named."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if bool(args) == bool(kwargs):
            raise ValueError("StackDataset: give it data sets either by position or by name")
        self.datasets: Any = args or kwargs
        self._length = _common_length("StackDataset", args or kwargs.values())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(self.datasets, dict):
            return {name: part[index] for name, part in self.datasets.items()}
        return tuple([part[index] for part in self.datasets])

    def __len__(self) -> int:
        return self._length


class ConcatDataset(Dataset[T_co]):
    """One data set after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(isinstance(part, IterableDataset) for part in self.datasets):
            raise ValueError(
                "ConcatDataset: it needs at least one data set, and none may be an IterableDataset"
            )
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, idx: Any) -> Any:
        idx = range(len(self))[idx]
        part = bisect_right(self.cumulative_sizes, idx)
        return self.datasets[part][idx - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[Any]):
    """One iterable data set after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


class Subset(Dataset[T_co]):
    """The items of `dataset` at `indices`."""

    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> Any:
        return self.dataset[self._outer(idx) if isinstance(idx, list) else self.indices[idx]]

    def __getitems__(self, indices: list[int]) -> Any:
        if type(self).__getitem__ is not Subset.__getitem__:
            return [self[index] for index in indices]
        return items_of(self.dataset, self._outer(indices))

    def _outer(self, indices: list[int]) -> list[int]:
        if isinstance(self.indices, Tensor):
            return as_indices(self.indices[np.array(indices, np.int64)])  # type: ignore[no-any-return]
        return [self.indices[index] for index in indices]

    def __len__(self) -> int:
        return len(self.indices)


def random_split(dataset: Any, lengths: Sequence[float], generator: Any = None) -> list[Subset[Any]]:
    """Random parts that do not overlap. `lengths` holds their sizes, or shares that add up to 1."""
    total, sizes = len(dataset), [math.floor(length) for length in lengths]
    if math.isclose(sum(lengths), 1):
        sizes = [math.floor(total * share) for share in lengths]
        for extra in range(total - sum(sizes)):
            sizes[extra % len(sizes)] += 1
    if sum(sizes) != total or min(sizes) < 0:
        raise ValueError("Sum of input lengths does not equal the length of the input dataset!")
    order, ends = host_generator(generator).permutation(total).tolist(), itertools.accumulate(sizes)
    return [Subset(dataset, order[end - size : end]) for size, end in zip(sizes, ends, strict=True)]
