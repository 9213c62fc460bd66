"""The frame around every kernel: uniforms, output coordinates and stores.

A template defines `void compute(int i0, int i1, ...)`, which is called with the coordinates, in the output
layout's shape, of the fragment's first lane and first target. It calls `store0(value)`, `store1(value)`...
It reads its inputs through `accessors`.
"""

import re
from typing import NamedTuple, Protocol

import numpy as np

from . import library
from .accessors import InputForm
from .glsl import encoded, indented, lines, names, vector_type

_UNIFORM_VECTOR = re.compile(r"\bu\[(\d+)\]")
_MOST_RELAYED = 28  # SwiftShader has 31 varyings
LANE_UNIFORM = 4  # where each draw of points is told its lane, and after that its first point
WHOLE_TEXELS = 0  # the `lanes` of points that mask none


class Template(Protocol):
    def glsl(self) -> str: ...


def _stores(dtype: np.dtype, targets: int, words_apart: bool) -> str:
    if dtype.itemsize < 8:
        words = [encoded("value", dtype)]
    else:
        words = ["output_high == 0 ? value.low : value.high"] if words_apart else ["value.low", "value.high"]

    def store(t: int) -> str:
        places = range(t, len(words) * targets, targets)
        writes = " ".join(f"target{at} = {word};" for at, word in zip(places, words, strict=True))
        declared = [f"layout(location = {at}) out uvec4 target{at};" for at in places]
        return lines([*declared, f"void store{t}({vector_type(dtype)} value) {{ {writes} }}"])

    return lines(map(store, range(targets)))


class OutputForm(NamedTuple):
    dtype: np.dtype
    order: tuple[int, ...]
    tile: int | None
    targets: int
    words_apart: bool = False  # see `storage`

    def stores(self) -> str:
        return _stores(self.dtype, self.targets, self.words_apart)

    def main(self) -> str:
        def coordinate(axis: int) -> str:
            count = "index" if axis == self.order[0] else f"take_coordinate(index, output_count{axis})"
            step = 4 if axis == self.order[-1] else self.targets if axis == self.tile else 1
            return f"int i{axis} = {count}{f' * {step}' if step > 1 else ''};"

        return f"""void main() {{
            int index = output_first + (int(gl_FragCoord.y) << output_shift) + int(gl_FragCoord.x);
            if (index < output_positions) {{
              {lines(map(coordinate, reversed(self.order)))}
              compute({", ".join(names("i", len(self.order)))});
            }}
          }}"""


class PointsForm(NamedTuple):
    """The output of a kernel that draws a point for each texel or element that it changes.

    Its template defines `int destination(int point)`, an element of the flat output or -1, and
    `content(int point)`, which returns `bits_of` a vector. One text serves both stages, and
    `destination` may read only the first input, if that is called `offset`.
    """

    dtype: np.dtype
    words_apart: bool = False

    def stores(self) -> str:
        if self.dtype.itemsize == 8:
            return "wide4 bits_of(wide4 value) { return value; }"
        return f"uvec4 bits_of({vector_type(self.dtype)} value) {{ return {encoded('value', self.dtype)}; }}"

    def main(self) -> str:
        fragment = "layout(location = 0) out uvec4 target0;\nvoid main() { target0 = content(point); }"
        if self.dtype.itemsize == 8:
            fragment = (
                f"{_stores(self.dtype, 1, self.words_apart)}\nvoid main() {{ store0(content(point)); }}"
            )
        return f"""#ifdef VERTEX_STAGE
          flat out int point;
          void main() {{
            point = output_first_point + gl_VertexID;
            int element = destination(point), position = (element >> 2) - output_first;
            bool drawn = element >= 0 && position >= 0 && (output_lane < 0 || (element & 3) == output_lane);
            vec2 centre = vec2(position & output_mask, position >> output_shift) + 0.5;
            vec2 size = vec2(output_mask + 1, output_height);
            gl_Position = vec4(drawn ? centre / size * 2.0 - 1.0 : vec2(-4), 0, 1);
            gl_PointSize = 1.0;
          }}
          #else
          flat in int point;
          {fragment}
          #endif"""


class Shader(NamedTuple):
    """All that a program's text depends on, and so its key."""

    kind: type  # of the template, since tuples of two types can be equal
    template: Template
    inputs: tuple[InputForm, ...]
    output: OutputForm | PointsForm
    uniforms: tuple[str, ...]
    relayed: bool  # the uniforms come by way of the vertex shader, as far as they fit

    def samplers(self) -> list[str]:
        return [f"{form.name}_texture" for form in self.inputs]

    def source(self) -> str:
        local = {
            name: f"#define {name} u[{at // 4}].{'xyzw'[at % 4]}" for at, name in enumerate(self.uniforms)
        }
        for form in self.inputs:
            local |= form.accessors()
        body = f"{self.output.stores()}\n\n{self.template.glsl()}\n\n{self.output.main()}"
        definitions = library.needed_by(body, local)
        if self.relayed:
            definitions = _relayed(definitions)
        return indented(f"""#version 300 es
            precision highp float;
            precision highp int;
            precision highp usampler2DArray;

            uniform ivec4 u[{(len(self.uniforms) + 3) // 4}];
            {lines(f"uniform usampler2DArray {name};" for name in self.samplers())}

            {definitions}

            {body}""")


def _relayed(definitions: str) -> str:
    """The definitions, reading `u[3]` from `flat in ivec4 relayed3`, which the vertex shader fills.

    SwiftShader spends some fifty instructions on each read of a uniform and Mesa thirty, even in a loop.
    A flat varying takes five or fewer.
    """
    vectors = sorted(set(_UNIFORM_VECTOR.findall(definitions)), key=int)[:_MOST_RELAYED]
    renamed = _UNIFORM_VECTOR.sub(lambda u: f"relayed{u[1]}" if u[1] in vectors else u[0], definitions)
    return lines([*(f"flat in ivec4 relayed{at};" for at in vectors), "", renamed])
