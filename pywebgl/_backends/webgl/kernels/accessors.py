"""The functions by which a kernel reads an input.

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

from typing import NamedTuple

import numpy as np

from .arithmetic import arithmetic
from .glsl import decoded, scalar_type, vector_type

SPREAD = 4  # the layers of a value that is spread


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
