"""What a backend must be able to compute. Everything else is composed from these and the elementwise rows.

A primitive is a frozen value with named fields. Its `result` is the one rule from its inputs' shapes and
types to those of its result. The array layer has already validated the arguments, and dealt with empty
inputs. Sums of float16 run in float32, and integer arithmetic wraps.

They are named tuples because graphs are hashed on every read, and a tuple hashes in C. Tuples of different
classes compare equal, so each ends in its `name`.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np

from .custom import CustomKernel
from .dtypes import FLOAT32, INT32
from .elementwise import Elementwise
from .packing import Packing
from .shapes import Shape, Spec, Typed, reduced_shape
from .window import Window


class Input(NamedTuple):
    """An existing value. Like the other two sources it has no inputs, so its shape and type are given."""

    slot: int
    name: str = "input"


class Constant(NamedTuple):
    """One scalar, repeated to the shape."""

    slot: int
    name: str = "constant"


class Iota(NamedTuple):
    """Each element's int32 coordinate along `axis`."""

    axis: int
    name: str = "iota"


class Reshape(NamedTuple):
    shape: Shape
    name: str = "reshape"

    def result(self, x: Typed) -> Spec:
        return self.shape, x.dtype


class Broadcast(NamedTuple):
    shape: Shape
    name: str = "broadcast"

    def result(self, x: Typed) -> Spec:
        return self.shape, x.dtype


class Transpose(NamedTuple):
    order: tuple[int, ...]
    name: str = "transpose"

    def result(self, x: Typed) -> Spec:
        return tuple(map(x.shape.__getitem__, self.order)), x.dtype


class Slice(NamedTuple):
    """`x[starts + i * steps]` for each `i` in `shape`. It is unspecified where that is outside `x`."""

    starts: tuple[int, ...]
    steps: tuple[int, ...]
    shape: Shape
    name: str = "slice"

    def result(self, x: Typed) -> Spec:
        return self.shape, x.dtype


class Update(NamedTuple):
    """`base` with `part`, of the same rank, written at `starts`.

    An int32 scalar `offset` moves the part along `axis`. If it then overhangs, nothing is written.
    """

    starts: tuple[int, ...]
    axis: int | None = None
    name: str = "update"

    def result(self, base: Typed, part: Typed, offset: Typed | None = None) -> Spec:
        return base.shape, base.dtype


class Cast(NamedTuple):
    """As `astype`; see `saturating_cast`."""

    dtype: np.dtype
    name: str = "cast"

    def result(self, x: Typed) -> Spec:
        return x.shape, self.dtype


class Bitcast(NamedTuple):
    """The same bits, as another type of the same width."""

    dtype: np.dtype
    name: str = "bitcast"

    def result(self, x: Typed) -> Spec:
        return x.shape, self.dtype


class Gather(NamedTuple):
    """`x.flat[index]`. An index outside `x` is clamped."""

    name: str = "gather"

    def result(self, x: Typed, index: Typed) -> Spec:
        return index.shape, x.dtype


class Reduce(NamedTuple):
    kind: str  # "sum", "prod", "max" or "min"
    axes: tuple[int, ...]
    keepdims: bool
    name: str = "reduce"

    def result(self, x: Typed) -> Spec:
        return reduced_shape(x.shape, self.axes, self.keepdims), x.dtype


class Matmul(NamedTuple):
    """The operands have equal ranks of at least 2, and their batch axes broadcast.

    As for `Conv`, the second may be float16 beside a float32 first, so that weights need not be widened.
    """

    name: str = "matmul"

    def result(self, a: Typed, b: Typed) -> Spec:
        batch = [m if n == 1 else n for m, n in zip(a.shape[:-2], b.shape, strict=False)]
        return (*batch, a.shape[-2], b.shape[-1]), a.dtype


class PackedMatmul(NamedTuple):
    """The matrix `x` times a packed one, or times its transpose. See `packing` for the parts."""

    packing: Packing
    transposed: bool
    name: str = "packed_matmul"

    def result(self, x: Typed, *parts: Typed) -> Spec:
        return (x.shape[0], self.packing.rows if self.transposed else self.packing.columns), x.dtype


class PackedRows(NamedTuple):
    """The rows of a packed matrix that an int32 vector names. An index outside it is clamped."""

    packing: Packing
    name: str = "packed_rows"

    def result(self, index: Typed, *parts: Typed) -> Spec:
        return (index.shape[0], self.packing.columns), FLOAT32


class Attend(NamedTuple):
    """Attention of (B, H, T, D) queries to (B, G, S, D) keys and (B, G, S, V) values, where G divides H.

    If `causal`, query `i` sees only the keys up to `position + i`, or the last `window` of those, and the
    result is NaN unless all T positions are inside S. `position` is int32 (B,). A float32 (B, H, T, S) bias
    may follow, which is added to the scores.
    """

    scale: float
    causal: bool
    window: int  # 0 for none
    name: str = "attend"

    def result(self, query: Typed, keys: Typed, values: Typed, position: Typed, *bias: Typed) -> Spec:
        return (*query.shape[:3], values.shape[3]), query.dtype


class Conv(NamedTuple):
    """The cross-correlation of (N, C, ...) with (O, C / groups, ...), at `space` positions."""

    window: Window
    groups: int
    space: Shape
    name: str = "conv"

    def result(self, x: Typed, weight: Typed) -> Spec:
        return (x.shape[0], weight.shape[0], *self.space), x.dtype


class ConvWeightGrad(NamedTuple):
    """The gradient of `Conv` by its weight."""

    window: Window
    groups: int
    name: str = "conv_weight_grad"

    def result(self, x: Typed, grad: Typed) -> Spec:
        return (grad.shape[1], x.shape[1] // self.groups, *self.window.size), grad.dtype


class Pool(NamedTuple):
    """One value of each window, at `space` positions, padding ignored. "argmax" is flat over the space."""

    kind: Literal["max", "sum", "argmax"]
    window: Window
    space: Shape
    name: str = "pool"

    def result(self, x: Typed) -> Spec:
        return (*x.shape[:2], *self.space), INT32 if self.kind == "argmax" else x.dtype


class Unpool(NamedTuple):
    """The gradient of a sum pool over `space`, or with `argmax` that of a max pool."""

    window: Window
    space: Shape
    name: str = "unpool"

    def result(self, grad: Typed, argmax: Typed | None = None) -> Spec:
        return (*grad.shape[:2], *self.space), grad.dtype


class Scan(NamedTuple):
    """The running sum or product, each element included in its own."""

    kind: str  # "sum" or "prod"
    axis: int
    name: str = "scan"

    def result(self, x: Typed) -> Spec:
        return x.shape, x.dtype


class Argsort(NamedTuple):
    """The first `length` places in the stable order of the last axis. NaN is the largest value."""

    descending: bool
    length: int
    name: str = "argsort"

    def result(self, x: Typed) -> Spec:
        return (*x.shape[:-1], self.length), INT32


class Scatter(NamedTuple):
    """The matrix `x`, with row `index[i]` combined with `updates[i]`. Rows outside `x` are dropped."""

    kind: str  # as in `Reduce`, or "set", where the last wins
    name: str = "scatter"

    def result(self, x: Typed, index: Typed, updates: Typed) -> Spec:
        return x.shape, x.dtype


class Fourier(NamedTuple):
    """The discrete Fourier transform along the first axis, whose length is the product of `radices`.

    The result has its real and its imaginary part along a new first axis. `roots` has the cosine and the
    sine of `-2 * pi * k / length` in row `k`.
    """

    radices: tuple[int, ...]
    name: str = "fourier"

    def result(self, real: Typed, imaginary: Typed, roots: Typed) -> Spec:
        return (2, *real.shape), real.dtype


class UserKernel(NamedTuple):
    """A user's GLSL, run for each element of `shape`."""

    kernel: CustomKernel
    shape: Shape
    dtype: np.dtype
    name: str = "kernel"

    def result(self, *inputs: Typed) -> Spec:
        return self.shape, self.dtype


Source = Input | Constant | Iota
Movement = Reshape | Broadcast | Transpose | Slice
Pointwise = Elementwise | Cast | Bitcast | Gather
Windowed = Conv | ConvWeightGrad | Pool | Unpool
Decoding = PackedMatmul | PackedRows | Attend
Primitive = (
    Movement
    | Pointwise
    | Windowed
    | Decoding
    | Update
    | Reduce
    | Matmul
    | Scan
    | Argsort
    | Scatter
    | Fourier
    | UserKernel
)

SOURCES = frozenset(get_args(Source))
MOVEMENTS = frozenset(get_args(Movement))
POINTWISE = frozenset(get_args(Pointwise))
PRIMITIVES = frozenset(get_args(Primitive))
