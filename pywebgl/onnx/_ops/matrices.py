"""Weights that stay packed. `_weights` finds them, and hands one to an operator in place of an array."""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, core
from ..._arrays.indexing import as_index
from ..._ir import primitives as ir
from ..._ir.dtypes import FLOAT32, INT32
from ..._ir.packing import Packing
from .registry import Value


class Form(NamedTuple):
    packing: Packing
    transposed: bool  # the weight is the transpose of what is packed
    dtype: np.dtype = FLOAT32  # integers are packed less their zero point
    digit_bits: int = 0  # float32 holds its product with integers of so many bits exactly


class Matrix:
    ndim = 2

    def __init__(self, form: Form, parts: list[Array]) -> None:
        self._form, self._parts, self.dtype = form, parts, form.dtype
        self.shape = (form.packing.rows, form.packing.columns)[:: -1 if form.transposed else 1]

    @property
    def mT(self) -> "Matrix":
        return Matrix(self._form._replace(transposed=not self._form.transposed), self._parts)

    def rows(self, indices: Value) -> Array:
        index = as_index("Gather", indices, self.shape[0], self._parts[0])
        shape = (*index.shape, self.shape[1])
        if index.size == 0:
            return core.constant(0.0, shape, FLOAT32, index)
        line = core.reshape(index, (index.size,))
        return core.reshape(core.apply(ir.PackedRows(self._form.packing), line, *self._parts), shape)

    def product(self, x: Array) -> Array:
        """`x @ self`, for float32."""
        if x.shape[-1:] != self.shape[:1]:
            raise ValueError(f"the shapes {x.shape} and {self.shape} do not match")
        shape = (*x.shape[:-1], self.shape[1])
        if x.size == 0:
            return core.filled(0, x, shape)
        op = ir.PackedMatmul(self._form.packing, self._form.transposed)
        rows = core.reshape(x, (math.prod(x.shape[:-1]), x.shape[-1]))
        return core.reshape(core.apply(op, rows, *self._parts), shape)

    def exact_product(self, x: Array, bits: int) -> Array:
        """`x @ self`, for int32 of at most that many bits and a sign. One digit nearly always holds them."""
        step = self._form.digit_bits
        if bits <= step:
            return core.cast(self.product(core.cast(x, FLOAT32)), INT32)
        return (self.exact_product(x >> step, bits - step) << step) + self.exact_product(
            x & (2**step - 1), step
        )


def product(a: Array, b: Array | Matrix) -> Array:
    return b.product(a) if isinstance(b, Matrix) else a @ b
