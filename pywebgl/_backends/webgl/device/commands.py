"""The command stream: 32-bit words that Python writes and player.js carries out."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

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


class Pass(NamedTuple):
    """All of a draw but its program, textures and scalars."""

    before: bytes  # nothing, or `points`
    place: tuple[int, ...]
    uniforms: bytes


def draw_pass(
    page: int, columns: range, rows: range, submit: bool, uniforms: Sequence[int], before: bytes = b""
) -> Pass:
    """With `submit` it goes to the GPU at once. A phone would merge it with the next into one long job."""
    return Pass(before, (page, columns.start, rows.start, len(columns), len(rows), submit), words(uniforms))


def draw(program: int, target: int, samplers: Sequence[int], scalars: Sequence[int], part: Pass) -> bytes:
    """`target` and `samplers` are slots. `scalars` are pairs: a place among the uniforms, and a slot."""
    before, place, uniforms = part
    counts = (len(samplers), len(scalars), len(uniforms) // 4)
    return before + words((_DRAW, program, target, *place, *counts, *samplers, *scalars)) + uniforms
