"""Launches as a ready-made command stream, with textures given out by lifetime."""

import itertools
import struct
from collections.abc import Sequence

import numpy as np

from ...._ir import Graph, Scalar
from ...._ir import primitives as ir
from ..device import Device, Texture, commands
from ..kernels.access import Value
from ..kernels.launch import Launch
from ..kernels.shader import LANE_UNIFORM, WHOLE_TEXELS
from ..kernels.work import rectangles
from ..storage import Extent, ceil_div, extent_for
from ..traits import Traits

_ONE_WORD = {"f": "f", "i": "i", "u": "I", "b": "I"}
_TWO_WORDS = {"f": "d", "i": "q", "u": "Q"}


def constants_format(graph: Graph) -> str:
    dtypes = [step.dtype for step in graph.instructions if type(step.op) is ir.Constant]
    return "<" + "".join([(_TWO_WORDS if x.itemsize == 8 else _ONE_WORD)[x.kind] for x in dtypes])


def constant_places(graph: Graph) -> list[int]:
    """Where the first word of each constant is in a stream's table."""
    words = [1 + (code in _TWO_WORDS.values()) for code in constants_format(graph)[1:]]
    return [0, *itertools.accumulate(words)]


def pack_constants(format: str, constants: Sequence[Scalar]) -> bytes:
    """The start of a stream's table: the words of each of the graph's constants."""
    try:
        return struct.pack(format, *constants)
    except OverflowError:  # struct refuses to round a double to infinity
        with np.errstate(over="ignore"):
            codes = zip(format[1:], constants, strict=True)
            return struct.pack(format, *(np.float32(c) if code == "f" else c for code, c in codes))


class Stream:
    """Its table holds the constants, then the inputs' textures, then those that it draws to."""

    def __init__(
        self,
        device: Device,
        launches: Sequence[Launch],
        constants: int,
        inputs: Sequence[Value],
        outputs: Sequence[Value],
    ) -> None:
        self._device, self._launches = device, launches
        shaders = {id(launch.shader): launch.shader for launch in launches}  # hashing one is slow
        programs = {key: device.program(shader) for key, shader in shaders.items()}
        self.programs = [programs[id(launch.shader)] for launch in launches]
        self._drawn = False
        self._extents: list[Extent] = []
        first = constants + len(inputs)
        slots = {value: slot for slot, value in enumerate(inputs, constants)}
        last_use = {value: at for at, launch in enumerate(launches) for value in launch.inputs}
        last_use |= dict.fromkeys([*outputs, *[launch.into for launch in launches if launch.into]], -1)
        spare: dict[Extent, list[int]] = {}
        known: dict[tuple[int, ...], tuple[Extent, list[commands.Pass]]] = {}
        self._draws: list[list[bytes]] = []
        for at, (launch, program) in enumerate(zip(launches, self.programs, strict=True)):
            output = launch.output
            # Launches that a pattern fills in share their tuples wherever a network repeats its layers.
            key = (
                id(launch.shader),
                id(launch.uniforms),
                id(output.layout),
                launch.cost,
                launch.points,
                launch.lanes,
            )
            extent, passes = known.get(key) or known.setdefault(key, _passes(launch, device.traits))
            if launch.into is not None:
                slots[output] = slots[launch.into]
            elif spare.get(extent):
                slots[output] = spare[extent].pop()
            else:
                slots[output] = first + len(self._extents)
                self._extents.append(extent)
            target, samplers = slots[output], [slots[value] for value in launch.inputs]
            self._draws.append(
                [commands.draw(program.name, target, samplers, launch.scalars, x) for x in passes]
            )
            for value in dict.fromkeys(launch.inputs):
                if last_use[value] == at and slots[value] >= first:
                    spare.setdefault(self._extents[slots[value] - first], []).append(slots[value])
        self._words = b"".join([draw for draws in self._draws for draw in draws])
        self._draw_count = sum(map(len, self._draws))
        self._header = commands.table(first + len(self._extents))
        self._bytes = sum([extent.bytes for extent in self._extents])
        # These count from the first texture that is drawn to, so that an input's is negative.
        self._outputs = [slots[value] - first for value in outputs]
        self._overwritten = {slots[x.into] - first for x in launches if x.into and slots[x.into] < first}
        self._scratch = sorted(set(range(len(self._extents))).difference(self._outputs))

    def run(self, constants: bytes, inputs: Sequence[Texture]) -> list[Texture]:
        """Queue the draws. An input that is drawn to is used up, but only once nothing else can fail."""
        device, pool, extents = self._device, self._device.pool, self._extents
        if not self._drawn:
            device.link(self.programs)
        names = pool.take(extents, self._bytes)
        table = self._header + constants + commands.words([texture.name for texture in inputs] + names)
        taken = {at: pool.take_over(inputs[at]) for at in self._overwritten}
        results = [Texture(pool, names[at], extents[at]) if at >= 0 else taken[at] for at in self._outputs]
        pool.returned += [(names[at], extents[at]) for at in self._scratch]
        if device.stopwatch is None:
            device.enqueue(table + self._words, self._draw_count)
        else:
            for launch, draws in zip(self._launches, self._draws, strict=True):
                device.stopwatch(launch, table + b"".join(draws), len(draws))
        if not self._drawn:
            self._drawn = True
            for program in self.programs:
                program.drawn = True
        return results


def _passes(launch: Launch, traits: Traits) -> tuple[Extent, list[commands.Pass]]:
    """The size of the launch's texture, and the draws that cover it."""
    positions = launch.output.layout.positions
    extent = extent_for(positions, launch.output.layout.targets, launch.output.dtype.itemsize, traits)
    uniforms = [*launch.uniforms, *[0] * (-len(launch.uniforms) % 4)]
    passes = []
    apart = launch.shader.output.words_apart
    for page in range(extent.pages):
        rows_before = (page >> apart) * extent.height
        uniforms[0] = rows_before * extent.width
        if apart:
            uniforms[launch.shader.uniforms.index("output_high")] = page & 1
        if launch.points:
            most, whole = (
                max(1, traits.safe_cost // launch.cost),
                (range(extent.width), range(extent.height)),
            )
            lanes = [-1] if launch.lanes == WHOLE_TEXELS else [n for n in range(4) if launch.lanes >> n & 1]
            for start, lane in itertools.product(range(0, launch.points, most), lanes):
                uniforms[LANE_UNIFORM : LANE_UNIFORM + 2] = lane, start
                points = commands.points(min(most, launch.points - start), lane)
                passes.append(commands.draw_pass(page, *whole, launch.points > most, uniforms, points))
        else:
            rows = min(extent.height, ceil_div(positions, extent.width) - rows_before)
            areas = rectangles(extent.width, rows, traits.safe_cost // launch.cost)
            submit = len(areas) > 1 or extent.pages > 1 + apart
            passes += [commands.draw_pass(page, *area, submit, uniforms) for area in areas]
    return extent, passes
