"""A graph's launches for one set of sizes, ready to queue."""

import hashlib
import struct
import weakref
from collections.abc import Sequence

from ..buffer import Buffer
from ..device import Device, Program, Texture
from ..kernels.access import Value
from .lowering import Lowered, Request
from .stream import Stream, constants_format

# Results of fixed inputs, by content, so that plans for different shapes share laid-out weights.
_derived: weakref.WeakValueDictionary[bytes, Texture] = weakref.WeakValueDictionary()


class Plan:
    """It holds no texture, so any caller may share it. Launches that need only fixed inputs run apart."""

    def __init__(self, device: Device, request: Request, lowered: Lowered) -> None:
        self.device = device
        launches, inputs, outputs, _ = lowered
        graph, fixed = request.graph, request.fixed or 0
        self.constants_format = constants_format(graph)
        self._early = [launch for launch in launches if launch.output.fixed]
        self._early_programs = [device.program(launch.shader) for launch in self._early]
        late = [launch for launch in launches if not launch.output.fixed]

        self._fixed_inputs = inputs[:fixed]
        changing = {value: at for at, value in enumerate(inputs[fixed:]) if value is not None}
        wanted = [*[value for launch in late for value in launch.inputs], *outputs]
        self._kept = [value for value in dict.fromkeys(wanted) if value is not None and value.fixed]
        self._used = list(changing.values())
        results = [v for v in dict.fromkeys(outputs) if v is not None and not v.fixed and v not in changing]
        words = struct.calcsize(self.constants_format) // 4
        self._stream = Stream(device, late, words, [*self._kept, *changing], results)
        self.run_programs = self._stream.programs

        place = {value: at for at, value in enumerate([*results, *self._kept, *changing])}
        self._outputs = [
            (-1, None, step.shape, step.dtype)
            if value is None
            else (place[value], value.layout, step.shape, step.dtype)
            for value, step in zip(outputs, (graph.instructions[at] for at in graph.outputs), strict=True)
        ]

    @property
    def programs(self) -> list[Program]:
        return [*self._early_programs, *self.run_programs]

    def derive(self, constants: bytes, fixed: Sequence[Buffer], outdated: list[Texture]) -> list[Texture]:
        """The textures that `run` needs of the fixed inputs. `outdated` is emptied, to make room for them."""
        textures = {
            v: b.on(self.device) for v, b in zip(self._fixed_inputs, fixed, strict=True) if v is not None
        }
        contents: dict[Value, object] = {value: texture.content for value, texture in textures.items()}
        keys: dict[Value, bytes] = {}
        for launch, program in zip(self._early, self._early_programs, strict=True):
            scalars = [constants[4 * slot : 4 * slot + 4] for slot in launch.scalars[1::2]]
            sources = [contents[value] for value in launch.inputs]
            recipe = (self.device.serial, program.name, launch.uniforms, scalars, sources)
            contents[launch.output] = keys[launch.output] = hashlib.blake2b(repr(recipe).encode()).digest()

        needed, missing = set(self._kept), []
        for launch in reversed(self._early):
            if launch.output in needed:
                if (known := _derived.get(keys[launch.output])) is not None:
                    textures[launch.output] = known
                else:
                    missing.append(launch)
                    needed.update(launch.inputs)
        outdated.clear()
        if missing:
            self.device.link(self.programs)  # all at once, so that a driver can work on several
            results = [value for value in self._kept if value not in textures]
            stream = Stream(self.device, missing[::-1], len(constants) // 4, list(textures), results)
            for value, texture in zip(results, stream.run(constants, list(textures.values())), strict=True):
                textures[value] = _derived[keys[value]] = texture
        return [textures[value] for value in self._kept]

    def run(self, constants: bytes, inputs: Sequence[Buffer], kept: Sequence[Texture] = ()) -> list[Buffer]:
        device = self.device
        given = [*kept, *[inputs[at].on(device) for at in self._used]]
        textures = [*self._stream.run(constants, given), *given, None]
        return [Buffer(textures[at], layout, shape, dtype) for at, layout, shape, dtype in self._outputs]
