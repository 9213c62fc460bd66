"""The frame around every kernel: uniforms, input accessors, output coordinates and stores.

A template defines `void compute(int i0, int i1, ...)`, which is called with the coordinates, in the output
layout's shape, of the fragment's first lane and first target. It calls `store0(value)`, `store1(value)`...

An input named `a` is addressed by an element index and a tile coordinate (see `Access`):

    ivec2 a_locate(int element, int tile)   the position and layer of that element's texel
    T     a_fetch(int position, int layer)  a texel, decoded; four elements on is the next position
    T     a_texel(int element, int tile)    the texel that holds an element
    T     a_run(int element, int tile)      four elements from there on, however aligned
    t     a_value(int element, int tile)    one element

A loop that is bound by its fetches keeps a place, which is an address in the form that is cheapest to move:

    a_place a_place_of(ivec2 located)
    a_place a_moved(a_place place, int positions)
    T       a_load(a_place place)
    T       a_of_four(a_place place, int which)   the texel `which` after a multiple of 4

An address outside the input gives an unspecified value, which must be selected away.
"""

import re
from typing import NamedTuple, Protocol

import numpy as np

from . import library
from .arithmetic import arithmetic
from .glsl import decoded, encoded, indented, lines, names, scalar_type, vector_type

_UNIFORM_VECTOR = re.compile(r"\bu\[(\d+)\]")
_MOST_RELAYED = 28  # SwiftShader has 31 varyings
SPREAD = 4  # the layers of a value that is spread
LANE_UNIFORM = 4  # where each draw of points is told its lane, and after that its first point
WHOLE_TEXELS = 0  # the `lanes` of points that mask none


class Template(Protocol):
    def glsl(self) -> str: ...


class InputForm(NamedTuple):
    name: str
    dtype: np.dtype
    tiled: bool
    tile_shift: int | None  # for a tile axis too long to divide as floats
    paged: bool
    sampled: bool  # through texture() and float addresses, which software drivers run faster
    linear: bool  # sampled, at coordinates in proportion to the position: see `Traits`
    spread: bool = False  # see `Value`

    @property
    def _targets(self) -> str:
        return f"{self.name}_targets" if self.tiled else "1"

    def _decoded(self, bits: str, layer: str) -> str:
        """The vector from `bits`, which reads the layer `@`."""
        low = bits.replace("@", layer)
        if self.dtype.itemsize < 8:
            return decoded(low, self.dtype)
        return f"wide4({low}, {bits.replace('@', f'{layer} + {self._targets}')})"

    def _fetch(self, further: str = "") -> str:
        """The GLSL that returns the bits at `position`, or `further` texels along the texture's row."""
        a = self.name
        if self.spread:
            return f"""layer = {further or f"position & {SPREAD - 1}"};
                position = (position >> {SPREAD.bit_length() - 1}) + {a}_first;
                {self._replace(spread=False, tiled=True)._fetch()}"""
        if self.linear:
            position = f"float(position + {further})" if further else "float(position)"
            return f"return {self._sample(f'{position} + 0.5', 'layer')};"
        if self.sampled:
            across = f" + float({further}) * intBitsToFloat({a}_scale_x)" if further else ""
            return f"""float along = (float(position) + 0.5) * intBitsToFloat({a}_scale_x);
                float row = floor(along);
                vec2 at = vec2(along - row{across}, (row + 0.5) * intBitsToFloat({a}_scale_y));
                return texture({a}_texture, vec3(at, layer));"""
        column = f"(position & {a}_mask) + {further}" if further else f"position & {a}_mask"
        if not self.paged:
            return f"return texelFetch({a}_texture, ivec3({column}, position >> {a}_shift, layer), 0);"
        targets = self._targets if self.dtype.itemsize < 8 else f"2 * {self._targets}"
        return f"""int row = position >> {a}_shift;
            int page = row >> {a}_page_shift;
            ivec2 at = ivec2({column}, row - (page << {a}_page_shift));
            return texelFetch({a}_texture, ivec3(at, page * {targets} + layer), 0);"""

    def _sample(self, centre: str, layer: str) -> str:
        """The bits at a position and a half. Across, the texture repeats; down, the fraction is dropped."""
        a = self.name
        scale = f"intBitsToFloat(ivec2({a}_scale_x, {a}_scale_y))"
        return f"texture({a}_texture, vec3(({centre}) * {scale}, {layer}))"

    def _places(self) -> tuple[str, list[tuple[str, str, str, str]]]:
        """The type of a place, and its functions."""
        a, vector = self.name, vector_type(self.dtype)
        if self.linear and not self.spread and self.dtype.itemsize < 8:
            place, located = "vec2", "vec2(float(located.x) + 0.5, located.y)"
            at = decoded(self._sample("place.x", "place.y"), self.dtype)
            of_four = f"{a}_load({a}_moved(place, which))"
        else:
            place, located, at = "ivec2", "located", f"{a}_fetch(place.x, place.y)"
            of_four = self._decoded(f"{a}_bits_of_four(place.x, @, which)", "place.y")
        moved = f"{place}(place.x + {'int' if place == 'ivec2' else 'float'}(positions), place.y)"
        return place, [
            (place, "place_of", "ivec2 located", f"return {located};"),
            (place, "moved", f"{place} place, int positions", f"return {moved};"),
            (vector, "load", f"{place} place", f"return {at};"),
            (vector, "of_four", f"{place} place, int which", f"return {of_four};"),
        ]

    def accessors(self) -> dict[str, str]:
        a, vector = self.name, vector_type(self.dtype)
        locate = "return ivec2(element >> 2, 0);"
        if self.tiled:
            block = f"tile >> {self.tile_shift}"
            if self.tile_shift is None:  # exact up to `LONGEST_ODD_TILE`, and the same text for every tile
                block = f"int((float(tile) + 0.5) * intBitsToFloat({a}_tile_scale))"
            locate = f"""int block = {block};
                return ivec2((element >> 2) + block * {a}_tile_stride, tile - block * {a}_targets);"""
        located = f"ivec2 at = {a}_locate(element, tile);"
        run = self._decoded(f"shifted_lanes({a}_bits(at.x, @), {a}_bits(at.x + 1, @), element)", "at.y")
        value = arithmetic(self.dtype).element(f"{a}_texel(element, tile)", "element & 3")
        by_position, by_element = "int position, int layer", "int element, int tile"
        place, of_places = self._places()
        functions = [
            ("uvec4", "bits", by_position, self._fetch()),
            ("uvec4", "bits_of_four", f"{by_position}, int which", self._fetch("which")),
            ("ivec2", "locate", by_element, locate),
            (vector, "fetch", by_position, f"return {self._decoded(f'{a}_bits(position, @)', 'layer')};"),
            (vector, "texel", by_element, f"{located}\nreturn {a}_fetch(at.x, at.y);"),
            (vector, "run", by_element, f"{located}\nreturn {run};"),
            (scalar_type(self.dtype), "value", by_element, f"return {value};"),
            *of_places,
        ]
        return {f"{a}_place": f"#define {a}_place {place}"} | {
            f"{a}_{name}": f"{result} {a}_{name}({arguments}) {{\n{body}\n}}\n"
            for result, name, arguments, body in functions
        }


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
