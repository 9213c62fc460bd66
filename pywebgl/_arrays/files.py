"""Arrays in NumPy's files, in text and in bytes. NumPy does the reading and writing, and never pickles."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .array import Array
from .convert import ArrayLike, from_host

__all__ = [
    "frombuffer",
    "fromfile",
    "fromiter",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]


def _stored(op: str, host: np.ndarray) -> Array:
    """A file names its type, so that is kept."""
    return from_host(op, host, host.dtype)


class _Archive(Mapping[str, Array]):
    """The arrays of an .npz file, each uploaded when it is asked for."""

    def __init__(self, archive: Any) -> None:
        self._archive, self.files, self.close = archive, archive.files, archive.close

    def __getitem__(self, name: str) -> Array:
        return _stored("load", self._archive[name])

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> "_Archive":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def load(file: Any, *, allow_pickle: bool = False) -> Any:
    """The array in an .npy file, or a mapping of those in an .npz file, in their stored types.

    Differs: arrays of objects do not exist here, so no pickle is ever run, whatever `allow_pickle` says.
    """
    found = np.load(file, allow_pickle=False)
    return _stored("load", found) if isinstance(found, np.ndarray) else _Archive(found)


def _host(op: str, x: ArrayLike) -> np.ndarray:
    """Found before the file is opened, so that a failure leaves an old file whole."""
    host = np.asarray(x)
    if host.dtype.hasobject:
        raise TypeError(f"{op}: a {type(x).__name__} is not an array of numbers")
    return host


def save(file: Any, arr: ArrayLike, allow_pickle: bool = False) -> None:
    """Write an .npy file. This waits for the GPU."""
    np.save(file, _host("save", arr), allow_pickle=False)


def _save_all(op: str, file: Any, args: Sequence[ArrayLike], named: dict[str, ArrayLike]) -> None:
    getattr(np, op)(file, *[_host(op, x) for x in args], **{name: _host(op, x) for name, x in named.items()})


def savez(file: Any, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike) -> None:
    """Write several arrays to an .npz file, under their keywords or as "arr_0", "arr_1"..."""
    _save_all("savez", file, args, kwds)


def savez_compressed(file: Any, *args: ArrayLike, allow_pickle: bool = False, **kwds: ArrayLike) -> None:
    """`savez`, with compression."""
    _save_all("savez_compressed", file, args, kwds)


def savetxt(fname: Any, X: ArrayLike, *args: Any, **options: Any) -> None:
    """Write a vector or matrix as text, with NumPy's options."""
    np.savetxt(fname, _host("savetxt", X), *args, **options)


def _parsed(op: str, source: Any, dtype: Any, *args: Any, **options: Any) -> Array:
    return from_host(op, getattr(np, op)(source, float if dtype is None else dtype, *args, **options), dtype)


def loadtxt(fname: Any, dtype: Any = None, *args: Any, **options: Any) -> Array:
    """A table of numbers from text, with NumPy's options."""
    return _parsed("loadtxt", fname, dtype, *args, **options)


def genfromtxt(fname: Any, dtype: Any = None, *args: Any, **options: Any) -> Array:
    """A table of numbers from text in which some may be missing, with NumPy's options."""
    return _parsed("genfromtxt", fname, dtype, *args, **options)


def fromstring(string: str, dtype: Any = None, count: int = -1, *, sep: str) -> Array:
    """A vector from numbers in text, with `sep` between them."""
    return _parsed("fromstring", string, dtype, count, sep=sep)


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1) -> Array:
    """A vector of the numbers that an iterable gives."""
    return _parsed("fromiter", iter, dtype, count)


def frombuffer(buffer: Any, dtype: Any = np.float64, count: int = -1, offset: int = 0) -> Array:
    """A vector from raw bytes.

    Differs: it is a copy.
    """
    return _stored("frombuffer", np.frombuffer(buffer, dtype, count, offset))


def fromfile(file: Any, dtype: Any = np.float64, count: int = -1, sep: str = "", offset: int = 0) -> Array:
    """A vector from a file of raw bytes, or with `sep` of text."""
    return _stored("fromfile", np.fromfile(file, dtype, count, sep, offset=offset))
