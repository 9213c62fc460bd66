"""Reading a checkpoint: a zip archive, or before PyTorch 1.6 a row of pickles and then the data."""

import io
import os
import zipfile
import zlib
from pickle import UnpicklingError
from typing import IO, Any

from .names import NAMES
from .storages import Storage
from .unpickling import Unpickler

_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_MOST_PICKLE_BYTES = 2**27
# What a file unpacks to, by compression or by overlapping tensors, is at most this.
_MOST_GROWTH, _FREE_BYTES = 16, 2**26
_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    EOFError,
    OverflowError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """What `torch.save` wrote to a path or a binary file: tensors, and plain data around them.

    Anything else raises `pickle.UnpicklingError`, whatever `weights_only` says, and a damaged file raises
    `RuntimeError`. Tensors of any device are loaded, and bfloat16 becomes float32.
    """
    if pickle_module is not None and getattr(pickle_module, "__name__", "") != "pickle":
        raise NotImplementedError("load: pickle_module is not supported, since no pickle's code is run")
    if isinstance(f, (str, os.PathLike)):
        if os.fspath(f).endswith(".safetensors"):
            from ..._safetensors import load_safetensors
            from .._core.tensor import wrap

            return {name: wrap(x) for name, x in load_safetensors(f).items()}
        with open(f, "rb") as file:
            return _load(f"load: {os.fspath(f)}", file)
    if not hasattr(f, "read") or isinstance(f, io.TextIOBase):
        raise TypeError(f"load: expected a path or a binary file such as io.BytesIO, not {type(f).__name__}")
    return _load("load", f if getattr(f, "seekable", bool)() else io.BytesIO(f.read()))


def _load(op: str, file: IO[bytes]) -> Any:
    try:
        return _Checkpoint(file).read_all()
    except UnpicklingError as error:
        raise UnpicklingError(f"{op}: {error}") from None
    except _DAMAGE as error:
        if type(error).__module__.startswith("pywebgl"):  # a fault of the GPU, and not of the file
            raise
        raise RuntimeError(f"{op}: the file is damaged, cut short or no checkpoint: {error}") from None


class _Limited:
    """A file from which no more is asked than it may hold, since `read` allocates first."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._left = file, size

    def read(self, count: int) -> bytes:
        if count > self._left:
            raise ValueError(
                f"its pickle passes the end of the file, or the limit of {_MOST_PICKLE_BYTES} bytes"
            )
        self._left -= count
        return self._file.read(count)

    def readline(self) -> bytes:
        return self._file.readline(1000)


class _Checkpoint:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, start = file, file.tell()
        self._size = file.seek(0, os.SEEK_END) - start
        file.seek(start)
        self._opening = file.read(32)
        file.seek(start)
        self._allowance = _MOST_GROWTH * self._size + _FREE_BYTES
        self._storages: dict[str, Storage] = {}

    def read_all(self) -> Any:
        if self._opening.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(self._file) as archive:
                return self._read_archive(archive)
        if not self._opening.startswith(b"\x80"):
            raise ValueError(f"it starts with {self._opening!r}")
        return self._read_row()

    def _spend(self, count: int) -> None:
        self._allowance -= count
        if self._allowance < 0:
            raise ValueError(f"it unpacks to more than the limit of {_MOST_GROWTH} times its size")

    def _unpickled(self, file: IO[bytes], size: int) -> Any:
        return Unpickler(NAMES, self._storage).load(_Limited(file, min(size, _MOST_PICKLE_BYTES)))

    def _storage(self, reference: Any) -> Storage:
        kind, dtype, key, _, count, *view = reference
        if kind != "storage" or type(key) is not str or any(view):
            raise UnpicklingError("it refers to something other than a whole storage, which is refused")
        return self._storages.setdefault(key, Storage(dtype, count))

    def _read_archive(self, archive: zipfile.ZipFile) -> Any:
        entries = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}

        def read(name: str, most: int) -> bytes:
            if (entry := entries.get(name)) is None:
                raise ValueError(f"the archive has no {name[:100]!r}")
            if entry.file_size > most or entry.compress_size > self._size or entry.header_offset < 0:
                raise ValueError(f"{name!r} has {entry.file_size} bytes, and at most {most} are expected")
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"{name!r} is compressed in an unknown way")
            self._spend(entry.file_size)
            with archive.open(entry) as member:
                return member.read(entry.file_size)

        if "constants.pkl" in entries:
            raise UnpicklingError(
                "it is a TorchScript program, which is refused; save a state_dict() instead"
            )
        order = ">" if "byteorder" in entries and read("byteorder", 16) == b"big" else "<"
        text = read("data.pkl", _MOST_PICKLE_BYTES)
        result = self._unpickled(io.BytesIO(text), len(text))
        for key, storage in self._storages.items():
            storage.fill(read(f"data/{key}", storage.nbytes), order, self._spend)
        return result

    def _read_row(self) -> Any:
        file = self._file
        if self._unpickled(file, self._size) != _MAGIC_NUMBER:
            raise ValueError("it is a pickle that torch.save did not write")
        _version, _system, result, keys = (self._unpickled(file, self._size) for _ in range(4))
        if type(keys) is not list or sorted(keys) != sorted(self._storages):
            raise ValueError("its list of storages does not match its tensors")
        for storage in map(self._storages.__getitem__, keys):
            size = int.from_bytes(file.read(8), "little") * storage.dtype.itemsize
            storage.fill(file.read(min(size, self._size)), "<", self._spend)
        return result
