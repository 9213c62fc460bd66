"""Matrices that stay packed on the GPU, and are unpacked inside the kernels that read them."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from .._arrays import Array, core
from .._arrays.convert import from_host
from .._ir import primitives as ir
from .._ir.packing import BAND, Packing
from . import _quantising
from ._module import Module

_FORMATS = {  # the encoding and the block
    "float32": ("float32", 0),
    "float16": ("float16", 0),
    "bfloat16": ("bfloat16", 0),
    "q8": ("uint8", 64),
    "q4": ("uint4", 32),
}
_AT_A_TIME = 2**17  # values, so that the temporaries stay in the processor's cache
_BFLOAT16_OVERFLOWS = 2.0**128 - 2.0**119
_MOST_COLUMNS = 2**21  # shaders find a column's block by dividing floats


class PackedWeight(Module):
    """An (out, in) matrix for `linear` and `embedding`, in "float32", "float16", "bfloat16", "q8" or "q4".

    `rows` is a NumPy matrix, or an iterable of pieces of one, each some whole rows. They hold floats, or
    uint16 for the bits of bfloat16. It cannot be trained, but gradients pass through it.
    """

    _packing: Packing

    def __init__(self, shape: Sequence[int], rows: np.ndarray | Iterable[np.ndarray], format: str) -> None:
        packer = WeightPacker(shape, format)
        for piece in [np.asarray(rows)] if hasattr(rows, "__array__") else rows:
            packer.add(piece)
        self._hold(*packer._finished())

    def _hold(self, packing: Packing, parts: Sequence[np.ndarray]) -> Self:
        self._packing = packing
        # Named by encoding, so that a checkpoint of another format does not load.
        for name, part in zip((packing.encoding, "scales", "zero_points"), parts, strict=False):
            self.register_buffer(name, from_host("PackedWeight", part, part.dtype))
        return self

    @classmethod
    def from_codes(
        cls,
        codes: np.ndarray,
        scales: np.ndarray,
        zero_points: np.ndarray | None = None,
        *,
        bits: int,
        block_size: int,
        columns: int | None = None,
    ) -> Self:
        """A matrix that is quantised already. Each value is `(code - zero_point) * scale`.

        `codes` is a uint8 matrix, with `8 // bits` codes in each byte, the first in the low bits. `scales`
        and `zero_points` have a number for each `block_size` columns of each row. The zero points default
        to `2 ** (bits - 1)`. Give `columns` if the rows of `codes` end in padding.
        """
        op, codes = "PackedWeight.from_codes", np.asarray(codes)
        if bits not in (2, 4, 8) or operator.index(block_size) < 1:
            raise ValueError(
                f"{op}: bits must be 2, 4 or 8 and block_size positive, not {bits}, {block_size}"
            )
        if codes.dtype != np.uint8 or codes.ndim != 2:
            raise TypeError(f"{op}: the codes must be a uint8 matrix, not {codes.dtype} {codes.shape}")
        room = codes.shape[1] * 8 // bits
        rows, columns = _matrix_shape(op, (len(codes), room if columns is None else columns))
        if columns > room:
            raise ValueError(f"{op}: rows of {codes.shape[1]} bytes do not hold {columns} codes")
        packing = Packing(f"uint{bits}", rows, columns, min(int(block_size), columns))
        scaling = [np.asarray(scales, np.float32)]
        if zero_points is not None:
            zeros = np.asarray(zero_points)
            scaling.append(zeros if zeros.dtype == np.uint8 else zeros.astype(np.float32))
        for name, part in zip(("scales", "zero points"), scaling, strict=False):
            if part.shape != (needed := (rows, packing.blocks_in_row)):
                raise ValueError(f"{op}: the {name} have the shape {part.shape}, but {needed} is needed")
        pieces = [_as_words(codes[:, : -(-columns * bits // 8)], packing), *scaling]
        parts = _room_for(pieces, packing)
        _interleave(parts, pieces, 0)
        return cls.__new__(cls)._hold(packing, parts)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self._packing.rows, self._packing.columns

    @property
    def format(self) -> str:
        """How it is packed. Codes of `n` bits are "qn"."""
        return self._packing.encoding.replace("uint", "q")

    @property
    def nbytes(self) -> int:
        """The bytes of the values, scales and zero points."""
        return sum(part.nbytes for part in self._parts)

    def unpack(self) -> Array:
        """The float32 matrix that it stands for."""
        return self._rows(core.iota(self.shape[:1], 0, self._parts[0]))

    def extra_repr(self) -> str:
        """The shape and the format."""
        return f"shape={self.shape}, format={self.format!r}"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        raise TypeError("PackedWeight: only linear and embedding take one; `unpack()` gives an array")

    @property
    def _parts(self) -> list[Array]:
        return list(self._members("_buffers").values())

    def _rows(self, index: Array) -> Array:
        """The rows that an int32 index names."""
        shape = (*index.shape, self._packing.columns)
        if index.size == 0:
            return core.constant(0.0, shape, np.dtype(np.float32), index)
        line = core.reshape(index, (index.size,))
        return core.reshape(core.apply(ir.PackedRows(self._packing), line, *self._parts), shape)

    def _product(self, x: Array, transposed: bool = True) -> Array:
        """`x @ self.T`, or else `x @ self`, for floats of at most 32 bits."""
        shape = (*x.shape[:-1], self.shape[not transposed])
        if x.size == 0:
            return core.filled(0, x, shape)
        rows = core.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))
        return core.reshape(core.apply(ir.PackedMatmul(self._packing, transposed), rows, *self._parts), shape)


class WeightPacker:
    """Makes a `PackedWeight` from pieces as they arrive. It holds only their packed form."""

    def __init__(self, shape: Sequence[int], format: str) -> None:
        if format not in _FORMATS:
            choices = ", ".join(map(repr, _FORMATS))
            raise ValueError(f"PackedWeight: format must be one of {choices}, not {format!r}")
        encoding, block = _FORMATS[format]
        self._packing = Packing(encoding, *_matrix_shape("PackedWeight", shape), block)
        self._parts: list[np.ndarray] = []
        self._count = 0

    def add(self, rows: np.ndarray) -> None:
        """Pack the next rows."""
        rows, packing = np.asarray(rows), self._packing
        if rows.dtype.kind != "f" and rows.dtype != np.uint16:
            raise TypeError(f"PackedWeight: rows must be floats, or uint16 for bfloat16, not {rows.dtype}")
        if rows.shape[1:] != (packing.columns,) or self._count + len(rows) > packing.rows:
            raise ValueError(
                f"PackedWeight: a piece of shape {rows.shape} does not fit after row {self._count} "
                f"of a matrix of shape {(packing.rows, packing.columns)}"
            )
        step = max(1, _AT_A_TIME // packing.columns)
        for first in range(0, len(rows), step):
            with np.errstate(over="ignore"):
                pieces = self._encoded(rows[first : first + step])
            self._parts = self._parts or _room_for(pieces, packing)
            _interleave(self._parts, pieces, self._count + first)
        self._count += len(rows)

    def finish(self) -> PackedWeight:
        """Upload the matrix, once all its rows are in. The packer then starts afresh."""
        return PackedWeight.__new__(PackedWeight)._hold(*self._finished())

    def _finished(self) -> tuple[Packing, list[np.ndarray]]:
        if self._count != self._packing.rows:
            raise ValueError(f"PackedWeight: only {self._count} of the {self._packing.rows} rows were given")
        parts, self._parts, self._count = self._parts, [], 0
        return self._packing, parts

    def _encoded(self, rows: np.ndarray) -> list[np.ndarray]:
        packing, values = self._packing, _quantising.as_float32(rows)
        if packing.encoding == "float16":
            values = values.astype(np.float16)
        limit = _BFLOAT16_OVERFLOWS if packing.encoding == "bfloat16" else np.inf
        if not np.abs(values).max() < limit:
            raise ValueError(f"PackedWeight: a value is NaN, infinite or too large for {packing.encoding}")
        if packing.encoding == "bfloat16":
            values = rows if rows.dtype == np.uint16 else _quantising.bfloat16_bits(values)
        if not packing.block:
            return [_as_words(values, packing)]
        quantise = _quantising.eight_bits if packing.bits == 8 else _quantising.four_bits
        codes, *scaling = quantise(_quantising.in_blocks(values, packing.block))
        codes = codes.reshape(len(rows), -1)[:, : packing.columns]
        return [_as_words(_quantising.squeezed(codes, packing.bits), packing), *scaling]


def _matrix_shape(op: str, shape: Sequence[int]) -> tuple[int, int]:
    sizes = tuple(map(operator.index, shape))
    if len(sizes) != 2 or min(sizes) < 1 or sizes[1] > _MOST_COLUMNS:
        raise ValueError(f"{op}: {sizes} is not the shape of a matrix with 1 to {_MOST_COLUMNS} columns")
    return sizes[0], sizes[1]


def _as_words(rows: np.ndarray, packing: Packing) -> np.ndarray:
    raw = np.ascontiguousarray(rows).view(np.uint8)
    return _quantising.in_blocks(raw, 4 * packing.words_in_row)[:, 0].view(np.uint32)


def _room_for(pieces: Sequence[np.ndarray], packing: Packing) -> list[np.ndarray]:
    turns = [4, 1, 1]  # the words or scales that a group has before the next
    return [
        np.zeros((packing.bands, piece.shape[1] // turn, 4, turn, 4), piece.dtype)
        for piece, turn in zip(pieces, turns, strict=False)
    ]


def _interleave(parts: Sequence[np.ndarray], pieces: Sequence[np.ndarray], first: int) -> None:
    """Write rows, from the row `first` on, each into its lane of its group."""
    for part, piece in zip(parts, pieces, strict=True):
        piece = piece.reshape(len(piece), part.shape[1], -1)
        for at in range(min(BAND, len(piece))):
            (band, row), rows = divmod(first + at, BAND), piece[at::BAND]
            part[band : band + len(rows), :, row // 4, :, row % 4] = rows
