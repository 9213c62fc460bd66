"""Batches from a data set. They are made in this process, when they are asked for."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from ...._lazy import state
from ..._core import mode
from .collation import default_collate, default_convert
from .dataset import IterableDataset, Subset, TensorDataset, items_of
from .sampler import BatchSampler, RandomSampler, SequentialSampler, as_indices

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]

T_co = TypeVar("T_co", covariant=True)


def get_worker_info() -> None:
    """Always None, since there are no worker processes."""


@contextlib.contextmanager
def _postponing_uploads() -> Iterator[None]:
    before, state.postpones_uploads = state.postpones_uploads, True
    try:
        yield
    finally:
        state.postpones_uploads = before


def _rows(dataset: Any, indices: Any) -> list[Any] | None:
    """The batch of a plain `TensorDataset`, with no Python for each item."""
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, dataset._outer(indices)
    if type(dataset) is not TensorDataset or (index := np.array(as_indices(indices))).dtype.kind != "i":
        return None
    return [x[index] for x in dataset.tensors]


class DataLoader(Generic[T_co]):
    """An iterable of batches. The arguments for workers and pinned memory change nothing."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Any = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        is_ordered = shuffle or sampler is not None
        if isinstance(dataset, IterableDataset) and (is_ordered or batch_sampler is not None):
            raise ValueError("DataLoader: an IterableDataset takes no shuffle, sampler or batch_sampler")
        if sampler is not None and shuffle:
            raise ValueError("sampler option is mutually exclusive with shuffle")
        if batch_sampler is not None and (batch_size != 1 or is_ordered or drop_last):
            raise ValueError(
                "batch_sampler option is mutually exclusive with batch_size, shuffle, sampler, and drop_last"
            )
        if batch_size is None and drop_last:
            raise ValueError(
                "batch_size=None option disables auto-batching and is mutually exclusive with drop_last"
            )
        if sampler is None:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.collate_fn = collate_fn or (default_convert if batch_sampler is None else default_collate)
        self.num_workers, self.pin_memory, self.timeout = num_workers, pin_memory, timeout
        self.worker_init_fn, self.multiprocessing_context = worker_init_fn, multiprocessing_context
        self.prefetch_factor, self.persistent_workers = prefetch_factor, persistent_workers
        self.generator, self.pin_memory_device, self.in_order = generator, pin_memory_device, in_order
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler = sampler, batch_sampler

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("dataset", "batch_size", "drop_last", "sampler", "batch_sampler") and name in vars(self):
            raise ValueError(f"{name} attribute should not be set after DataLoader is initialized")
        super().__setattr__(name, value)

    def __len__(self) -> int:
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        return _Batches(self)


class _Batches:
    def __init__(self, loader: DataLoader[Any]) -> None:
        self._loader, self._is_batched = loader, loader.batch_sampler is not None
        self._is_stream = isinstance(loader.dataset, IterableDataset)
        source = loader.batch_sampler if self._is_batched else as_indices(loader.sampler)
        if self._is_stream:
            source = loader.dataset
            source = (
                BatchSampler(source, loader.batch_size, loader.drop_last) if loader.batch_size else source
            )
        self._rest = iter(source)

    def __iter__(self) -> "_Batches":
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        mode.not_replayable("takes a batch from a DataLoader")
        dataset, collate = self._loader.dataset, self._loader.collate_fn
        with _postponing_uploads():
            found = next(self._rest)
            if self._is_stream:
                return collate(found)
            if not self._is_batched:
                return collate(dataset[found])
            found = as_indices(found)
            rows = _rows(dataset, found) if collate is default_collate else None
            return rows or collate(items_of(dataset, found))
