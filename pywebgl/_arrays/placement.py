"""Putting one array inside another, and so writing through views."""

from collections.abc import Sequence

from .._ir import primitives as ir
from .._ir.shapes import inverse_order
from .._lazy.node import Part, joined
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


def written(base: Array, part: Array, starts: Sequence[int], steps: Sequence[int]) -> Array:
    """As `place`, for a part that lies inside. It costs only the box around the part."""
    if part.size == 0:
        return core.snapshot(base)
    corner, box = tuple(starts), part.shape
    if any(step != 1 for step in steps):
        reaches = [(size - 1) * step for size, step in zip(part.shape, steps, strict=True)]
        corner = tuple([start + min(reach, 0) for start, reach in zip(starts, reaches, strict=True)])
        box = tuple([abs(reach) + 1 for reach in reaches])
        around = base if box == base.shape else core.window(base, corner, box)
        part = place(part, [max(-reach, 0) for reach in reaches], steps, around)
    return part if box == base.shape else core.apply(ir.Update(corner), base, part)


def is_same_view(a: Array, b: Array) -> bool:
    return (
        a._root is not None
        and a._root is b._root
        and [x.op for x in a._steps()] == [x.op for x in b._steps()]
    )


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
            case Part(which):
                real, imaginary = source.inputs
                value = Array(joined(real, value._node) if which else joined(value._node, imaginary))
            case ir.Slice(starts, steps):
                value = written(Array(source), value, starts, steps)
    root._rebind(value._node)
