"""Every primitive in plain NumPy: the reference, and what runs outside a browser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._ir import Graph, Scalar
from ..._ir import primitives as ir
from . import basic, decoding, windows

PRIMITIVES = basic.PRIMITIVES | windows.PRIMITIVES | decoding.PRIMITIVES


class NumpyBackend:
    name = "numpy"

    def upload(self, host: np.ndarray) -> np.ndarray:
        return host.copy()

    def read(self, values: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [value.copy() for value in values]

    async def read_async(self, values: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self.read(values)

    def holds(self, values: Sequence[np.ndarray]) -> bool:
        return True

    def run(
        self,
        graph: Graph,
        constants: Sequence[Scalar],
        inputs: Sequence[np.ndarray],
        spent: Sequence[int] = (),
    ) -> list[np.ndarray]:
        last_use = {source: at for at, step in enumerate(graph.instructions) for source in step.inputs}
        last_use.update(dict.fromkeys(graph.outputs, -1))
        values: dict[int, np.ndarray] = {}
        with np.errstate(all="ignore"):
            for at, step in enumerate(graph.instructions):
                if type(step.op) is ir.Input:
                    result = inputs[step.op.slot]
                elif type(step.op) is ir.Constant:
                    result = np.broadcast_to(np.array(constants[step.op.slot], step.dtype), step.shape)
                else:
                    result = PRIMITIVES[type(step.op)](step, *(values[source] for source in step.inputs))
                values[at] = np.asarray(result).astype(step.dtype, copy=False)
                for source in step.inputs:
                    if last_use[source] == at:
                        values.pop(source, None)
        return [values[output] for output in graph.outputs]

    def compile(
        self, graph: Graph, constants: Sequence[Scalar], fixed: int, carried: int, tune: float
    ) -> "_Executable":
        return _Executable(self, graph, constants)

    def info(self) -> dict[str, Any]:
        return {"backend": self.name, "renderer": f"NumPy {np.__version__}", "limits": {}}


class _Executable:
    def __init__(self, backend: NumpyBackend, graph: Graph, constants: Sequence[Scalar]) -> None:
        self._backend, self._graph, self._constants = backend, graph, constants
        self._fixed: Sequence[np.ndarray] = ()

    def bind(self, fixed: Sequence[np.ndarray]) -> None:
        self._fixed = fixed

    def run(self, inputs: Sequence[np.ndarray], spent: Sequence[int] = ()) -> list[np.ndarray]:
        return self._backend.run(self._graph, self._constants, [*self._fixed, *inputs])

    async def warm_up(self, inputs: Sequence[np.ndarray]) -> None:
        """There is nothing to link."""

    def sources(self, inputs: Sequence[np.ndarray]) -> list[str]:
        return []
