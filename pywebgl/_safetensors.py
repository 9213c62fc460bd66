"""The safetensors format: the length of a JSON header, the header, and then each array's bytes."""

import io
import json
import math
import os
import re
import uuid
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple, overload

import numpy as np

from ._arrays import Array, core
from ._arrays.convert import from_host
from ._arrays.shapes import MAX_SIZE, as_shape

__all__ = ["load_safetensors", "save_safetensors"]

_MOST_HEADER_BYTES = 100_000_000  # the format's own limit
_MOST_NESTING = 128  # as in the safetensors library
_METADATA = "__metadata__"
_CODES = {np.dtype(bool): "BOOL"} | {
    np.dtype(f"<{kind}{size}"): f"{kind.upper()}{8 * size}"
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)), ("c", (8,)))
    for size in sizes
}
_STORED_AS = {code: dtype for dtype, code in _CODES.items()} | {"BF16": np.dtype("<u2")}

FilePath = str | os.PathLike[str]


class Entry(NamedTuple):
    start: int
    end: int
    name: str
    code: str
    shape: tuple[int, ...]


def load_safetensors(source: FilePath | bytes | bytearray | memoryview | IO[bytes], /) -> dict[str, Array]:
    """The arrays in a safetensors file, given by path, as bytes or as a binary file object.

    Each keeps its type, except that bfloat16 becomes float32. A damaged file raises `ValueError`.
    """
    if isinstance(source, (str, os.PathLike)):
        with open(source, "rb") as file:
            return _load(f"load_safetensors: {os.fspath(source)}", file)
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"load_safetensors: expected a path or bytes, not {type(data).__name__}")
    return _load("load_safetensors", io.BytesIO(data))


def _load(op: str, file: IO[bytes]) -> dict[str, Array]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    entries, arrays = read_entries(op, file, size), {}
    for start, end, name, code, shape in sorted(entries):
        host = np.frombuffer(file.read(end - start), _STORED_AS[code]).reshape(shape)
        if code == "BF16":
            host = (host.astype(np.uint32) << 16).view(np.float32)
        elif code == "BOOL":
            host = host.view(np.uint8) != 0
        arrays[name] = from_host(f"{op}: {name!r}", host, host.dtype)
    return {entry.name: arrays[entry.name] for entry in entries}


def read_entries(op: str, file: IO[bytes], size: int) -> list[Entry]:
    """The checked header of a file of `size` bytes. Nothing after the header is read."""
    header = _read_header(op, file, size)
    entries = [_entry(f"{op}: {name!r}", name, header[name]) for name in header if name != _METADATA]
    _check_coverage(op, sorted(entries), size - file.tell())
    return entries


def _read_header(op: str, file: IO[bytes], size: int) -> dict[str, Any]:
    opening = file.read(8)
    length = int.from_bytes(opening, "little")
    if size < 8 or length > _MOST_HEADER_BYTES:
        raise ValueError(f"{op}: this is not a safetensors file; it starts with {opening + file.read(24)!r}")
    if 8 + length > size:
        raise ValueError(f"{op}: the file is cut short: it has {size} bytes, and its header takes {length}")
    try:
        header = json.loads(shallow_json(file.read(length).decode()), object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise ValueError(f"{op}: the header is damaged: {error}") from None
    if not isinstance(header, dict):
        raise ValueError(f"{op}: the header is damaged: it is not a JSON object")
    return header


def shallow_json(text: str) -> str:
    """JSON's parser recurses in C, and overflowing a browser's stack ends Pyodide for good."""
    depth = 0
    for token in re.finditer(r'"(?:[^"\\]++|\\.)*+"?|([{[])|([]}])', text):  # a string, or a bracket
        depth += bool(token[1]) - bool(token[2])
        if depth > _MOST_NESTING:
            raise ValueError(f"it nests deeper than {_MOST_NESTING} levels")
    return text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]!r} comes twice")
    return result


def _entry(op: str, name: str, fields: Any) -> Entry:
    match fields:
        case {"dtype": str(code), "shape": [*shape], "data_offsets": [start, end]} if all(
            type(number) is int and 0 <= number < 2**63 for number in (*shape, start, end)
        ):
            if code not in _STORED_AS:
                raise ValueError(f"{op}: the type {code} is not supported")
            needed = math.prod(shape) * _STORED_AS[code].itemsize
            if end - start != needed:
                raise ValueError(f"{op}: {code} {shape} takes {needed} bytes, but {end - start} are given")
            if math.prod(filter(None, shape)) > MAX_SIZE:
                raise ValueError(f"{op}: the shape {shape} passes the limit of {MAX_SIZE} elements")
            return Entry(start, end, name, code, as_shape(op, shape))
    raise ValueError(f"{op}: the entry is damaged: it needs a dtype, a shape and two data_offsets")


def _check_coverage(op: str, entries: list[Entry], size: int) -> None:
    """The arrays must fill the rest of the file exactly."""
    reached = 0
    for entry in entries:
        if entry.start != reached:
            raise ValueError(f"{op}: {entry.name!r} starts at byte {entry.start} of the data, not {reached}")
        if entry.end > size:
            raise ValueError(f"{op}: the file is cut short in {entry.name!r}")
        reached = entry.end
    if reached < size:
        raise ValueError(f"{op}: {size - reached} bytes follow the last array")


@overload
def save_safetensors(arrays: Any, path: None = None, metadata: Mapping[str, str] | None = None) -> bytes: ...
@overload
def save_safetensors(arrays: Any, path: FilePath, metadata: Mapping[str, str] | None = None) -> None: ...
def save_safetensors(
    arrays: Any, path: FilePath | None = None, metadata: Mapping[str, str] | None = None
) -> bytes | None:
    """Write a dict of arrays, or a module's or optimiser's `state_dict()`, to `path`; or return the bytes.

    A file already at `path` is replaced only once the new one is complete.
    """
    arrays = arrays.state_dict() if hasattr(arrays, "state_dict") else arrays
    if not isinstance(arrays, Mapping):
        raise TypeError(f"save_safetensors: expected a dict of arrays first, not {type(arrays).__name__}")
    if metadata and not all(isinstance(text, str) for pair in metadata.items() for text in pair):
        raise TypeError("save_safetensors: the keys and values of metadata must be strings")
    # Wide types go first, so that every array is aligned.
    hosts = dict(sorted(_on_host(arrays).items(), key=lambda item: -item[1].itemsize))
    header: dict[str, Any] = {_METADATA: dict(metadata)} if metadata else {}
    end = 0
    for name, host in hosts.items():
        start, end = end, end + host.nbytes
        header[name] = {"dtype": _CODES[host.dtype], "shape": host.shape, "data_offsets": (start, end)}
    text = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > _MOST_HEADER_BYTES:
        raise ValueError(f"save_safetensors: the names and metadata take over {_MOST_HEADER_BYTES} bytes")
    pieces = [len(text).to_bytes(8, "little"), text, *(host.ravel().data for host in hosts.values())]
    if path is None:
        return b"".join(pieces)  # type: ignore[arg-type]
    _replace(Path(path).resolve(), pieces)
    return None


def _on_host(arrays: Mapping[str, Any]) -> dict[str, np.ndarray]:
    values = dict(arrays)
    for device in {x.device for x in values.values() if isinstance(x, Array)}:
        held = {name: x for name, x in values.items() if isinstance(x, Array) and x.device == device}
        values.update(zip(held, core.read(list(held.values())), strict=True))
    for name, value in values.items():
        if not isinstance(name, str) or name == _METADATA:
            raise ValueError(f"save_safetensors: {name!r} cannot be the name of an array")
        host = np.asarray(value)
        dtype = host.dtype.newbyteorder("<")
        if dtype.kind == "c" and dtype not in _CODES:
            raise TypeError(f"save_safetensors: the format has no {dtype}; save the parts of {name!r} apart")
        if dtype not in _CODES:
            raise TypeError(
                f"save_safetensors: {name!r} is a {type(value).__name__}, not an array of numbers"
            )
        values[name] = host.astype(dtype, copy=False)
    return values


def _replace(path: Path, pieces: list[Any]) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"save_safetensors: there is no folder {path.parent}")
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            file.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
