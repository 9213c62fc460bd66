"""From a model's file to its protobuf message, and to the weight files beside it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ._schema import DecodeError, ModelProto

MAX_FILE_BYTES = 2**31 - 1  # protobuf's own limit, and the most that a 32-bit heap hands out at once
MAX_NESTING = 24  # of subgraphs and function calls

Bytes = bytes | bytearray | memoryview
# From (location, offset, length) to at most that many bytes.
ExternalReader = Callable[[str, int, int], Bytes]

_LFS_POINTER = b"version https://git-lfs"
_LOOKALIKES = {
    _LFS_POINTER: "is a Git LFS pointer, not the model: fetch the file with `git lfs pull`",
    b"<": "is an HTML or XML page, not an ONNX model: check the address that it came from",
    b"{": "is JSON, not an ONNX model: check the address that it came from",
    b"PK\x03\x04": "is a zip archive, such as a PyTorch checkpoint, not an ONNX model",
    b"\x1f\x8b": "is compressed with gzip: unpack it first",
}


def check_size(size: int, what: str) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{what} has {size} bytes, and the limit for one file is {MAX_FILE_BYTES}")


def read_file(path: Path) -> bytes:
    check_size(path.stat().st_size, repr(str(path)))
    return path.read_bytes()


def parse(data: Bytes, what: str) -> Any:
    check_size(len(data), what)
    model = ModelProto()
    try:
        model.ParseFromString(data)
    except (DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ValueError(f"{what} {_diagnosis(data, error)}") from None
    if not model.HasField("graph"):
        raise ValueError(f"{what} {_diagnosis(data, None)}")
    if not model.opset_import:
        raise ValueError(f"{what} names no opset: it is truncated, or older than ONNX 1.0")
    return model


def check_weights(location: str, head: Bytes) -> None:
    """Refuse what a failed download leaves in place of a weight file."""
    if bytes(head[:64]).lower().startswith((_LFS_POINTER, b"<!doctype html", b"<html")):
        raise ValueError(f"the external data file {location!r} is an HTML page or a Git LFS pointer")


def _diagnosis(data: Bytes, error: Exception | None) -> str:
    if not data:
        return "is empty"
    head = bytes(data[:256]).removeprefix(b"\xef\xbb\xbf").lstrip()
    for start, cause in _LOOKALIKES.items():
        if head.startswith(start):
            return cause
    if bytes(data[4:8]) == b"ORTM":
        return "is in onnxruntime's .ort format: use the .onnx file that it was made from"
    if any(word in str(error).lower() for word in ("depth", "nest")):
        return f"is nested too deeply: the limit is {MAX_NESTING} levels of subgraphs"
    if data[0] == 8:  # every writer starts with the field ir_version
        return f"is truncated or damaged: its {len(data)} bytes are not a whole ONNX model"
    return "is not an ONNX model"


def checked_location(location: str) -> str:
    """An external file's name as a relative path that cannot leave the model's folder."""
    if not isinstance(location, str):  # protobuf gives bytes for what is not UTF-8
        raise ValueError(f"the name of the external data file {location!r} is not text")
    parts = [part for part in location.replace("\\", "/").split("/") if part != "."]
    if not parts or "" in parts or ".." in parts or ":" in location or "\0" in location:
        raise ValueError(f"the external data file {location!r} is not inside the model's own folder")
    return "/".join(parts)


def folder_reader(*folders: Path) -> ExternalReader:
    """Read external data from the first folder. A link may lead into any of them, as a hub's cache has it."""

    def read(location: str, offset: int, length: int) -> Bytes:
        path = (folders[0] / location).resolve()
        if not any(path.is_relative_to(folder.resolve()) for folder in folders):
            raise ValueError(f"the external data file {location!r} links out of the model's own folder")
        if not os.path.isfile(path):
            raise FileNotFoundError(f"the external data file {location!r} is not in {str(folders[0])!r}")
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_weights(location, file.read(64))
            file.seek(min(offset, size))
            return file.read(min(length, size))

    return read


def no_external_data(location: str, offset: int, length: int) -> Bytes:
    raise ValueError(
        f"the model keeps weights in the external data file {location!r}, which bytes give no way to find: "
        "load it from its path or with from_url"
    )


def external_locations(model: Any) -> list[str]:
    tensors = [*_graph_tensors(model.graph)]
    for function in model.functions:
        tensors += _attribute_tensors(function.attribute_proto)
        tensors += [tensor for node in function.node for tensor in _attribute_tensors(node.attribute)]
    entries = [entry for tensor in tensors if tensor.data_location for entry in tensor.external_data]
    return sorted({checked_location(entry.value) for entry in entries if entry.key == "location"})


def _graph_tensors(graph: Any) -> Iterator[Any]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    for node in graph.node:
        yield from _attribute_tensors(node.attribute)


def _attribute_tensors(attributes: Any) -> Iterator[Any]:
    for attribute in attributes:
        yield from (attribute.sparse_tensor.values, attribute.sparse_tensor.indices)
        if attribute.HasField("t"):
            yield attribute.t
        if attribute.HasField("g"):
            yield from _graph_tensors(attribute.g)
