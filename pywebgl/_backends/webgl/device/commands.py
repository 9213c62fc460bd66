"""The command stream: 32-bit words that Python writes and player.js carries out."""

import struct
from collections.abc import Sequence

from ..storage import Extent

_CREATE, _DELETE, _DELETE_PROGRAM, _POISON, _TABLE, _DRAW, _START_TIMER, _STOP_TIMER, _POINTS = range(9)


def words(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def create(texture: int, extent: Extent) -> bytes:
    return words((_CREATE, texture, *extent))


def delete(texture: int) -> bytes:
    return words((_DELETE, texture))


def delete_program(program: int) -> bytes:
    return words((_DELETE_PROGRAM, program))


def poison(texture: int) -> bytes:
    return words((_POISON, texture))


def table(length: int) -> bytes:
    """Announce `length` words. Later draws name textures and scalars by their slot among them."""
    return words((_TABLE, length))


def timed(stream: bytes) -> bytes:
    return words((_START_TIMER,)) + stream + words((_STOP_TIMER,))


def points(count: int, lane: int) -> bytes:
    """Make the next draw one of points, which writes only `lane` of each texel unless that is negative."""
    return words((_POINTS, count, lane))


def draw(
    program: int,
    target: int,
    page: int,
    columns: range,
    rows: range,
    submit: bool,
    samplers: Sequence[int],
    uniforms: Sequence[int],
    scalars: Sequence[int],
) -> bytes:
    """`target` and `samplers` are slots. `scalars` are pairs: a place in `uniforms`, and a slot.

    With `submit` the draw goes to the GPU at once. A phone would merge it with the next into one long job.
    """
    area = (columns.start, rows.start, len(columns), len(rows))
    head = (_DRAW, program, target, page, *area, submit, len(samplers), len(scalars), len(uniforms))
    return words((*head, *samplers, *scalars, *uniforms))
