"""Orders in which to visit a data set. They are made on the host, where the indices are needed."""

import itertools
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import numpy as np

from ..._ops.generators import stream_of

T_co = TypeVar("T_co", covariant=True)


def host_generator(generator: Any) -> np.random.Generator:
    """One that is seeded from a `torch.Generator`, or for None from the default one."""
    return np.random.default_rng(stream_of(generator).bits((4,)).numpy())


def _positive(name: str, value: Any) -> int:
    if not isinstance(value, (int, np.integer)) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"{name} should be a positive integer value, but got {name}={value}")
    return int(value)


class Sampler(Generic[T_co]):
    """A subclass gives `__iter__`, and usually `__len__`."""

    def __init__(self, data_source: Any = None) -> None:
        pass

    def __iter__(self) -> Iterator[T_co]:
        raise NotImplementedError


class SequentialSampler(Sampler[int]):
    """Every index in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """The indices in a new order every time, or with `replacement` drawn independently."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Any = None,
    ) -> None:
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        _positive("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        rng, size, wanted = host_generator(self.generator), len(self.data_source), self.num_samples
        for start in range(0, wanted, size):
            order = rng.integers(size, size=size) if self.replacement else rng.permutation(size)
            yield from order[: wanted - start].tolist()

    def __len__(self) -> int:
        return self.num_samples


def as_indices(indices: Any) -> Any:
    """A tensor is read once, and not once for each item."""
    return indices.tolist() if hasattr(indices, "requires_grad") else indices


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in a new order every time."""

    def __init__(self, indices: Sequence[int], generator: Any = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        order = host_generator(self.generator).permutation(len(self)).tolist()
        return map(as_indices(self.indices).__getitem__, order)

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """Indices that are drawn in proportion to their weights."""

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        self.weights, self.num_samples = weights, _positive("num_samples", num_samples)
        self.replacement, self.generator = replacement, generator
        self._shares()

    def _shares(self) -> np.ndarray:
        weights = np.array(as_indices(self.weights), np.float64)
        if weights.ndim != 1 or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
            raise ValueError("weights should be a 1d sequence of finite numbers from 0, not all of them 0")
        return weights / weights.sum()  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[int]:
        shares, rng = self._shares(), host_generator(self.generator)
        return iter(rng.choice(len(shares), self.num_samples, self.replacement, shares).tolist())

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[int]]):
    """Lists of `batch_size` of another sampler's indices."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        self.sampler, self.batch_size, self.drop_last = (
            sampler,
            _positive("batch_size", batch_size),
            drop_last,
        )

    def __iter__(self) -> Iterator[list[int]]:
        rest = iter(as_indices(self.sampler))
        while batch := list(itertools.islice(rest, self.batch_size)):
            if len(batch) < self.batch_size and self.drop_last:
                return
            yield batch

    def __len__(self) -> int:
        whole, rest = divmod(len(self.sampler), self.batch_size)  # type: ignore[arg-type]
        return whole + bool(rest and not self.drop_last)
