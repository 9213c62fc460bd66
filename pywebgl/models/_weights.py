"""Layers whose weights come from safetensors files, a slice at a time.

A model asks for its layers before anything large is downloaded. `load` then fills them.
"""

import io
import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

import pywebgl as pw

from .. import nn
from .._safetensors import Entry, read_entries
from ._files.sources import Source
from ._files.stores import File

DTYPES = ("auto", "float32", "float16", "bfloat16", "q8", "q4")

L = TypeVar("L", bound=nn.Module)

_SLICE = 1 << 19  # elements
_HEADER_BYTES = 100_000_000
_SINGLE, _INDEX = "model.safetensors", "model.safetensors.index.json"
_FORMATS = {"F32": ("float32", "<f4"), "F16": ("float16", "<f2"), "BF16": ("bfloat16", "<u2")}


class _Tensor(NamedTuple):
    file: File
    start: int
    entry: Entry

    async def rows(self, whole: bool = False) -> AsyncIterator[np.ndarray]:
        """Slices along the first axis. bfloat16 comes as its bits."""
        count, *rest = self.entry.shape
        size = (self.entry.end - self.entry.start) // count
        step = count if whole else max(_SLICE // int(np.prod(rest)), 1)
        for row in range(0, count, step):
            data = await self.file.read(self.start + row * size, self.start + min(row + step, count) * size)
            yield np.frombuffer(data, _FORMATS[self.entry.code][1]).reshape(-1, *rest)


class _Wanted(NamedTuple):
    """Tensors that lie one below another in one attribute of a layer. The name None stands for zeros."""

    layer: nn.Module
    attribute: str
    parts: Sequence[tuple[str | None, tuple[int, ...]]]
    format: str = ""  # of a packed matrix
    transposed: bool = False


class Weights:
    def __init__(self, dtype: str) -> None:
        self.dtype = dtype
        self._wanted: list[_Wanted] = []

    def linear(
        self, name: str, inputs: int, outputs: int, bias: bool = True, transposed: bool = False
    ) -> nn.Linear:
        return self.stacked({name: outputs}, inputs, [name] * bias, transposed)

    def stacked(
        self, outputs: dict[str, int], inputs: int, biased: Sequence[str], transposed: bool = False
    ) -> nn.Linear:
        """Several layers with one input as one, which takes fewer draws."""
        total = sum(outputs.values())
        layer = nn.Linear.from_pretrained(pw.zeros((total, inputs)), pw.zeros(total) if biased else None)
        parts = [(f"{name}.weight", (size, inputs)) for name, size in outputs.items()]
        self._wanted.append(_Wanted(layer, "weight", parts, self.dtype, transposed))
        if biased:
            biases = [(f"{name}.bias" if name in biased else None, (n,)) for name, n in outputs.items()]
            self._wanted.append(_Wanted(layer, "bias", biases))
        return layer

    def table(self, name: str, rows: int, width: int, exact: bool = False) -> nn.Embedding:
        """Four bits cost a table of tokens too much accuracy. An `exact` one is small, and not rounded."""
        layer = nn.Embedding.from_pretrained(pw.zeros((rows, width)))
        format = "auto" if exact else "q8" if self.dtype == "q4" else self.dtype
        self._wanted.append(_Wanted(layer, "weight", [(f"{name}.weight", (rows, width))], format))
        return layer

    def plain(self, name: str, layer: L) -> L:
        """A layer whose parameters stay float32, such as a norm."""
        for attribute, parameter in layer.named_parameters():
            self._wanted.append(_Wanted(layer, attribute, [(f"{name}.{attribute}", parameter.shape)]))
        return layer

    async def load(self, source: Source, rename: Callable[[str], str], unused: str) -> None:
        """`rename` gives a tensor the name that it was asked for by, and `unused` matches spare ones."""
        tensors = {rename(name): tensor for name, tensor in (await _tensors(source)).items()}
        self._check(source.name, tensors, unused)
        for wanted in self._wanted:
            setattr(
                wanted.layer, wanted.attribute, await (_packed if wanted.format else _dense)(wanted, tensors)
            )

    def _check(self, source: str, tensors: dict[str, _Tensor], unused: str) -> None:
        shapes = {
            name: shape[::-1] if wanted.transposed else shape
            for wanted in self._wanted
            for name, shape in wanted.parts
            if name
        }
        spare = [name for name in tensors if name not in shapes and not re.fullmatch(unused, name)]
        for fault, names in (
            ("lack", [name for name in shapes if name not in tensors]),
            ("also hold", spare),
        ):
            if names:
                listed = ", ".join(names[:4]) + f" and {len(names) - 4} more" * (len(names) > 4)
                raise ValueError(f"the weights of {source} do not fit its config.json: they {fault} {listed}")
        for name, shape in shapes.items():
            entry = tensors[name].entry
            if entry.code not in _FORMATS:
                raise NotImplementedError(
                    f"{name} of {source} has the type {entry.code}, not F32, F16 or BF16"
                )
            if entry.shape != shape:
                raise ValueError(f"{name} of {source} has the shape {entry.shape}; config.json says {shape}")


async def _packed(wanted: _Wanted, tensors: dict[str, _Tensor]) -> nn.Module:
    parts, shapes = [tensors[name] for name, _ in wanted.parts if name], [shape for _, shape in wanted.parts]
    stored = {_FORMATS[part.entry.code][0] for part in parts}
    format = wanted.format if wanted.format != "auto" else stored.pop() if len(stored) == 1 else "float32"
    packer = nn.WeightPacker((sum(shape[0] for shape in shapes), shapes[0][1]), format)
    for part in parts:
        async for rows in part.rows(whole=wanted.transposed):
            packer.add(rows.T if wanted.transposed else rows)
    return packer.finish()


async def _dense(wanted: _Wanted, tensors: dict[str, _Tensor]) -> nn.Parameter:
    pieces = []
    for name, shape in wanted.parts:
        for x in [rows async for rows in tensors[name].rows()] if name else [np.zeros(shape)]:
            pieces.append((x.astype(np.uint32) << 16).view(np.float32) if x.dtype.kind == "u" else x)
    return nn.Parameter(np.concatenate(pieces, dtype=np.float32), requires_grad=False)


async def _tensors(source: Source) -> dict[str, _Tensor]:
    if (tensors := await _in_file(source, _SINGLE)) is not None:
        return tensors
    shards = (await source.json(_INDEX, needed=False)).get("weight_map")
    if not isinstance(shards, dict):
        raise FileNotFoundError(f"{source.missing(_SINGLE)}. No other format of weights is supported")
    tensors = {}
    for name in sorted(set(map(str, shards.values()))):
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise ValueError(f"{_INDEX} of {source.name} names {name!r}, which is not a file beside it")
        if (shard := await _in_file(source, name)) is None:
            raise source.missing(name)
        tensors |= shard
    return tensors


async def _in_file(source: Source, name: str) -> dict[str, _Tensor] | None:
    async def read(file: File) -> dict[str, _Tensor]:
        length = int.from_bytes(await file.read(0, 8), "little")
        head = await file.read(0, 8 + length if length <= _HEADER_BYTES else 32)
        entries = read_entries(f"{name} of {source.name}", io.BytesIO(head), file.size)
        return {entry.name: _Tensor(file, len(head) + entry.start, entry) for entry in entries}

    file = await source.find(name, read)
    return None if file is None else await read(file)
