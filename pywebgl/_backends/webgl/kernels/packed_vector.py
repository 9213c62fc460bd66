"""One vector times a packed matrix, which is nearly all of a decoder's work.

A fragment sums a block's centred codes before it applies their scale. On a GPU it computes one texel, to
keep many lanes busy. A software driver spends most of its time on fetches, so there it computes four texels,
which share the vector's fetches, and the result is spread over four layers (see `Value`).
"""

import math
from typing import NamedTuple

from ...._ir.packing import Packing
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .accessors import SPREAD
from .expression import Expression, ExpressionForm
from .glsl import lines
from .launch import Launches, Method
from .map import reshaped
from .unpacking import PackedMatrix, Unpacking

_LONGEST_SPAN = 256
_LONGEST_NORM = 4096
# Mesa gives each core a square of 64 by 64 fragments, so a short result starts just before the edge of one.
# A texture of about that many positions is 8 wide, and is shaded in blocks of 4 by 2.
_EDGE, _TWO_ROWS = 64 * 8, 16


class Norm(NamedTuple):
    """What the vector is multiplied by: `gain`, and `factor` with the sum of its squares for a core."""

    gain: Access
    factor: Expression


class PackedVector(NamedTuple):
    matrix: Unpacking
    groups: int  # of four rows, one to each target
    words: int  # of each row, in a round of the inner loop
    x_tiled: bool
    ragged: bool  # the sum's length may be no multiple of a round's
    tail: ExpressionForm
    factor: ExpressionForm | None = None  # of a `Norm`
    gain_tiled: bool = False

    def glsl(self) -> str:
        groups, per_word = range(self.groups), self.matrix.per_word
        begin = finish = ""
        if self.factor is not None:
            begin = f"""ivec2 gain_row = gain_locate({address("gain", ["0"], self.gain_tiled)});
                vec4 squares = vec4(0);"""
            finish = f"""vec4 scale = factor(vec4(squares.x + squares.y + squares.z + squares.w), 0);
                {lines(f"sum{t} *= scale;" for t in groups)}"""
        return f"""{self.matrix.glsl()}

            {self.factor.glsl() if self.factor else ""}

            {self.tail.glsl()}

            void compute(int fragment, int target, int lane) {{
              fragment -= unused_fragments;
              if (fragment < 0) return;
              ivec2 x_row = x_locate({address("x", ["0", "0"], self.x_tiled)});
              {lines(f"int group{t} = fragment * {self.groups} + {t};" for t in groups)}
              {lines(f"vec4 sum{t} = vec4(0);" for t in groups)}
              {begin}
              for (int first = 0; first < depth; first += span) {{
                {lines(f"Scaling scaling{t} = scaling_at(group{t}, first);" for t in groups)}
                {lines(f"vec4 block{t} = vec4(0);" for t in groups)}
                int end = min(depth, first + span);
                for (int k = first; k < end; k += {self.words * per_word}) {{
                  {self._round()}
                }}
                {lines(f"sum{t} += block{t} * scaling{t}.scale;" for t in groups)}
              }}
              {finish}
              tail_begin(fragment, 0, 0);
              {lines(f"store{t}(tail(sum{t}, {t}));" for t in groups)}
            }}"""

    def _round(self) -> str:
        per_word, statements = self.matrix.per_word, []
        quads = range(self.words * per_word // 4)

        def fetched(name: str, q: int) -> str:
            value = f"{name}_fetch({name}_row.x + (k >> 2) + {q}, {name}_row.y)"
            if self.ragged:  # the matrix is padded with finite values
                return f"select(lessThan(k + {4 * q} + LANES, ivec4(end)), {value}, vec4(0))"
            return value

        for q in quads:
            statements.append(f"vec4 x{q} = {fetched('x', q)};")
            if self.factor is not None:
                statements += [f"squares += x{q} * x{q};", f"x{q} *= {fetched('gain', q)};"]
        for t in range(self.groups):
            statements += ["{", self.matrix.fetch_words(f"group{t}", "k", self.words)]
            for q in quads:
                places = [divmod(4 * q + j, per_word) for j in range(4)]
                levels = ", ".join(f"level(word{word}, {place}, scaling{t})" for word, place in places)
                statements.append(f"block{t} += mat4({levels}) * x{q};")
            statements.append("}")
        return lines(statements)


def _span(packing: Packing) -> int:
    """So many columns, from any multiple of that, share a scale."""
    return _LONGEST_SPAN if packing.blocks_in_row <= 1 else math.gcd(_LONGEST_SPAN, packing.block)


def suits(packing: Packing) -> bool:
    """Whether a block is made of whole words and whole texels of the vector."""
    return _span(packing) >= max(4, 32 // packing.bits)


def can_normalise(packing: Packing) -> bool:
    """Whether one fragment's plain sum is sound for a whole row."""
    return suits(packing) and packing.columns <= _LONGEST_NORM


def packed_vector(
    launches: Launches,
    method: Method,
    x: Access,
    matrix: PackedMatrix,
    tail: Expression,
    norm: Norm | None = None,
) -> Value:
    size, depth, per_word = matrix.packing.rows, x.shape[-1], matrix.form.per_word
    spread = method.algorithm == "spread" and not x.stored.fixed and tail.dtype.itemsize <= 4
    groups = SPREAD if spread else 1
    count = ceil_div(size, 4 * groups)
    unused = max(0, _EDGE - (count + _TWO_ROWS) // (2 * _TWO_ROWS) * _TWO_ROWS) if spread else 0
    words = min(4, _span(matrix.packing) // per_word)

    def by_fragment(access: Access) -> Access:
        return reshaped(launches, access, (size,)).narrow(0, 0, count * groups * 4).split((count, groups, 4))

    after = tail.viewed(by_fragment).bind("tail", 3, 2, 1 if spread else None)
    template = PackedVector(matrix.form, groups, words, x.tiled, depth % (words * per_word) > 0, after.form)
    inputs, uniforms, bound = {"x": x.stored, **matrix.inputs}, x.uniforms("x") | matrix.uniforms, [after]
    if norm is not None:
        bound.append(norm.factor.bind("factor", 1, 0))
        template = template._replace(factor=bound[1].form, gain_tiled=norm.gain.tiled)
        inputs["gain"], uniforms = norm.gain.stored, uniforms | norm.gain.uniforms("gain")
    value = launches.emit(
        template,
        Layout.packed((unused + count, groups, 4), -1, 1, groups),
        tail.dtype,
        inputs,
        uniforms | {"depth": depth, "span": _span(matrix.packing), "unused_fragments": unused},
        *bound,
        cost=depth * (4 + 24 * groups),
        multiply_adds=size * depth,
        sampled=method.sampled,
    )
    if spread:
        return Value(Layout.flat(size), value.dtype, spread_over=value, first_position=unused)
    value.layout = Layout.flat(size)
    return value
