"""A graph, lowered for one device and one set of input layouts."""

import hashlib
import weakref
from collections.abc import Mapping, Sequence

from ...._primitives import Graph
from ...._primitives import primitives as ir
from ..buffer import Buffer
from ..device import Device, Program, Texture, commands
from ..kernels.access import Value
from ..kernels.expression import Scalar
from ..kernels.launch import Launch, Method
from ..storage import Layout
from .lowering import lower
from .stream import Stream

# Results of fixed inputs, by content, so that plans for different shapes share laid-out weights.
_derived: weakref.WeakValueDictionary[bytes, Texture] = weakref.WeakValueDictionary()


class Plan:
    """With `fixed` set, launches that need only that many leading inputs run at `bind`, not each time."""

    def __init__(
        self,
        device: Device,
        graph: Graph,
        layouts: Sequence[Layout | None],
        tuned: Mapping[str, Method],
        fixed: int | None = None,
        carried: int = 0,
    ) -> None:
        self.device = device
        launches, inputs, outputs, self.sites = lower(
            graph, layouts, device.traits, tuned, fixed or 0, carried
        )
        self._constants = sum(type(step.op) is ir.Constant for step in graph.instructions)
        self._early = [] if fixed is None else [launch for launch in launches if launch.output.fixed]
        self._early_programs = [device.program(launch.shader) for launch in self._early]
        late = [launch for launch in launches if fixed is None or not launch.output.fixed]

        self._fixed_inputs = inputs[: fixed or 0]
        changing = {value: at for at, value in enumerate(inputs[fixed or 0 :]) if value is not None}
        drawn = {launch.output for launch in late}
        wanted = [*(value for launch in late for value in launch.inputs), *outputs]
        self._kept = [
            v for v in dict.fromkeys(wanted) if v is not None and v not in drawn and v not in changing
        ]
        self._used = list(changing.values())
        results = [value for value in dict.fromkeys(outputs) if value is not None and value in drawn]
        self._stream = Stream(device, late, self._constants, [*self._kept, *changing], results)

        place = {value: at for at, value in enumerate([*results, *changing, *self._kept])}
        self._outputs = [
            (-1, None, step.shape, step.dtype)
            if value is None
            else (place[value], value.layout, step.shape, step.dtype)
            for value, step in zip(outputs, (graph.instructions[at] for at in graph.outputs), strict=True)
        ]
        self._kept_textures: list[Texture] = []
        self._kept_names = b""

    @property
    def programs(self) -> list[Program]:
        return [*self._early_programs, *self._stream.programs]

    @property
    def run_programs(self) -> list[Program]:
        return self._stream.programs

    def bind(self, constants: bytes, fixed: Sequence[Buffer]) -> None:
        textures = {
            v: b.on(self.device) for v, b in zip(self._fixed_inputs, fixed, strict=True) if v is not None
        }
        contents: dict[Value, object] = {value: texture.content for value, texture in textures.items()}
        keys: dict[Value, bytes] = {}
        for launch, program in zip(self._early, self._early_programs, strict=True):
            uniforms = [
                constants[4 * u.slot : 4 * u.slot + 4] if isinstance(u, Scalar) else u
                for u in launch.uniforms
            ]
            recipe = (
                self.device.serial,
                program.name,
                uniforms,
                [contents[value] for value in launch.inputs],
            )
            contents[launch.output] = keys[launch.output] = hashlib.blake2b(repr(recipe).encode()).digest()

        needed, missing = set(self._kept), []
        for launch in reversed(self._early):
            if launch.output in needed:
                if (known := _derived.get(keys[launch.output])) is not None:
                    textures[launch.output] = known
                else:
                    missing.append(launch)
                    needed.update(launch.inputs)
        self._kept_textures = []  # what is out of date makes room for what replaces it
        if missing:
            self._derive(missing[::-1], constants, textures, keys)
        self._kept_textures = [textures[value] for value in self._kept]
        self._kept_names = commands.words([texture.name for texture in self._kept_textures])

    def _derive(
        self,
        launches: list[Launch],
        constants: bytes,
        textures: dict[Value, Texture],
        keys: dict[Value, bytes],
    ) -> None:
        self.device.link(self.programs)  # all at once, so that a driver can work on several
        results = [value for value in self._kept if value not in textures]
        stream = Stream(self.device, launches, self._constants, list(textures), results)
        names = commands.words([texture.name for texture in textures.values()])
        for value, texture in zip(results, stream.run(constants + names), strict=True):
            textures[value] = _derived[keys[value]] = texture

    def run(self, constants: bytes, inputs: Sequence[Buffer]) -> list[Buffer]:
        device = self.device
        given = [inputs[at].on(device) for at in self._used]
        table = constants + self._kept_names + commands.words([texture.name for texture in given])
        textures = [*self._stream.run(table), *given, *self._kept_textures, None]
        return [Buffer(textures[at], layout, shape, dtype) for at, layout, shape, dtype in self._outputs]
