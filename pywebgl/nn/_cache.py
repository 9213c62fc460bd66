"""The keys and values of the tokens that a decoder has read."""

import operator
from typing import Any

import numpy as np

from .._arrays import Array, core
from .._arrays.convert import ArrayLike, as_array, from_host
from .._arrays.dtypes import as_dtype
from .._arrays.placement import assign
from .._ir import primitives as ir
from .._ir.dtypes import FLOAT16, FLOAT32, INT32
from .._lazy import state
from .._lazy.checks import Check
from .._lazy.record import combine_checks
from .._lazy.trace import guarded
from .functional._decoding import attention_at, narrow_floats

_OP = "KeyValueCache"


class _Slots(Array):
    """A call that fails leaves its writes here, since they lie beyond the position, which is put back.

    So nothing has to keep the old value, and every write can be made in place.
    """

    __slots__ = ()
    _undoable = False

    def write(self, part: Array, position: Array) -> None:
        node = core.apply(ir.Update((0, 0, 0, 0), 2), self, core.cast(part, self.dtype), position)._node
        node.checks = ()
        self._rebind(node)


class KeyValueCache:
    """Room for `capacity` positions of keys and values, in each of a decoder's layers.

    A step calls `attend` for each layer and then `advance`. `position` is on the GPU, so one compiled step
    serves every token. `heads` counts the keys' heads. `keys` and `values` have an array for each layer.
    """

    def __init__(
        self,
        layers: int,
        heads: int,
        head_dim: int,
        capacity: int = 256,
        batch: int = 1,
        dtype: Any = np.float32,
    ) -> None:
        shape = tuple(map(operator.index, (batch, heads, capacity, head_dim)))
        if min(layers, *shape) < 1:
            raise ValueError(f"{_OP}: every size must be positive, not {layers} layers of {shape}")
        if (dtype := as_dtype(_OP, dtype)) not in (FLOAT32, FLOAT16):
            raise TypeError(f"{_OP}: dtype must be float32 or float16, not {dtype}")
        self.position = from_host(_OP, 0, INT32)._mutable()
        self._capacity = shape[2]
        self.keys = [self._empty(shape, dtype) for _ in range(layers)]
        self.values = [self._empty(shape, dtype) for _ in range(layers)]

    def _empty(self, shape: tuple[int, ...], dtype: np.dtype) -> _Slots:
        return _Slots(core.constant(0.0, shape, dtype, self.position)._node)

    @property
    def capacity(self) -> int:
        """The positions that there is room for."""
        return int(guarded(self, "_capacity"))

    def positions(self, count: int) -> Array:
        """The int32 positions of the next `count` tokens."""
        return self.position + core.iota((operator.index(count),), 0, self.position)

    def attend(
        self,
        layer: int,
        query: ArrayLike,
        key: ArrayLike,
        value: ArrayLike,
        scale: float | None = None,
        window: int | None = None,
        attn_mask: ArrayLike = None,
    ) -> Array:
        """Write a layer's (B, heads, T, D) keys and values at `position`, and apply `cached_attention`."""
        keys, values = self.keys[layer], self.values[layer]
        q, k, v = (narrow_floats(_OP, x, keys) for x in (query, key, value))
        if q.ndim != 4 or not k.shape == v.shape == (*keys.shape[:2], q.shape[2], keys.shape[3]):
            raise ValueError(
                f"{_OP}: the query {q.shape}, key {k.shape} and value {v.shape} do not fit a cache of "
                f"shape {keys.shape}"
            )
        if k.shape[2] > self.capacity:
            raise IndexError(f"{_OP}: {k.shape[2]} positions do not fit in {self.capacity}; call reserve")
        if k.size:
            keys.write(k, self.position)
            values.write(v, self.position)
        # The later layers follow from the first, so its check serves for all.
        result = attention_at(_OP, q, keys, values, self.position, attn_mask, scale, window, layer == 0)
        node = result._node
        node.checks = combine_checks([node.checks, k._node.checks, v._node.checks])
        self._fail_with(node.checks)
        return result

    def _fail_with(self, checks: tuple[Check, ...]) -> None:
        """Tie the position to these, since a step that reads a prompt may return nothing."""
        old = self.position._node
        if new := [check for check in checks if check not in old.checks and check.notice() not in old.checks]:
            node = core.twin(old)
            node.checks = combine_checks([old.checks, new])
            self.position._rebind(node)

    def advance(self, count: ArrayLike) -> None:
        """Move on by `count` positions, which may be fewer than were written, and may be on the GPU."""
        if type(count) is not int:
            count = core.as_int32(self._integer("advance", count))
        assign(self.position, self.position + count)

    def seek(self, position: int) -> None:
        """Go back to an earlier position, and so forget the tokens from there on."""
        if not 0 <= operator.index(position) <= self.capacity:
            raise IndexError(f"{_OP}: the position {position} is outside a cache of {self.capacity}")
        assign(self.position, from_host(_OP, position, INT32, self.position))

    def reserve(self, total: int) -> None:
        """Make room for `total` positions, doubling the capacity as often as that takes."""
        capacity = self.capacity
        if operator.index(total) <= capacity:
            return
        if state.trace is not None:
            raise RuntimeError(f"{_OP}: a compiled function cannot grow the cache; call reserve before it")
        while capacity < total:
            capacity *= 2
        start, older = from_host(_OP, 0, INT32, self.position), [*self.keys, *self.values]
        grown = [self._empty((*old.shape[:2], capacity, old.shape[3]), old.dtype) for old in older]
        for old, new in zip(older, grown, strict=True):
            if not old._node.zeros:
                new.write(old, start)
                core.compute([new])
        self.keys, self.values = grown[: len(self.keys)], grown[len(self.keys) :]
        self._capacity = capacity
        for old in older:  # an earlier trace still holds the array, and should not hold its texture
            old._rebind(self._empty(old.shape, old.dtype)._node)

    def _integer(self, op: str, x: ArrayLike) -> Array:
        x = as_array(op, x, self.position)
        if x.dtype.kind not in "iu" or x.ndim:
            raise TypeError(f"{op}: expected one integer, not {x.dtype} {x.shape}")
        return x
