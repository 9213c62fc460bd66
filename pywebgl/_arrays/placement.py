"""Putting one array inside another, and so writing through views."""

from collections.abc import Sequence

from .._primitives import primitives as ir
from .._primitives.shapes import inverse_order
from . import core
from .array import Array
from .elementwise import where


def place(part: Array, starts: Sequence[int], steps: Sequence[int], background: Array) -> Array:
    """`background` with `part` at `starts + i * steps`: the inverse of a slice. `part` may overhang."""
    if part.size == 0:
        return core.snapshot(background)
    inside, origins = None, []
    for axis, (start, step, size) in enumerate(zip(starts, steps, part.shape, strict=True)):
        if size == 1:
            step = 1
        if step < 0:
            start, step = start + (size - 1) * step, -step
            part = core.flip(part, [axis])
        end = start + (size - 1) * step + 1
        at = core.coordinate(background, axis)
        tests = [at >= start] if start > 0 else []
        tests += [at < end] if end < background.shape[axis] else []
        if step > 1:
            part = core.repeat(part, axis, step)
            tests.append(at % step == start % step)
        for test in tests:
            inside = test if inside is None else inside & test
        origins.append(-start)
    if any(origins) or part.shape != background.shape:
        part = core.window(part, origins, background.shape)
    return core.snapshot(part) if inside is None else where(inside, part, background)


def assign(target: Array, value: Array) -> None:
    """Write `value`, which has the target's shape and type, into it and into the array it is a view of."""
    if core.backend_of(value) is not core.backend_of(target):
        raise ValueError(f"cannot write a {value.device} array into a {target.device} one")
    root = target._root
    if root is None:
        target._rebind(value._node)
        return
    sources = target._path(root._node)[:-1]
    for step, source in zip(reversed(target._steps()), reversed(sources), strict=True):
        match step.op:
            case ir.Reshape():
                value = core.reshape(value, source.shape)
            case ir.Transpose(order):
                value = core.transpose(value, inverse_order(order))
            case ir.Broadcast():
                raise ValueError("cannot write to a broadcast array, which is read-only; write to a copy")
            case ir.Slice(starts, steps):
                value = place(value, starts, steps, Array(source))
    root._rebind(value._node)
