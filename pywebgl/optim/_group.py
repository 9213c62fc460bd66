"""Parameters that share settings, and the state kept for them."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, Protocol

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._graph import record, state
from .._primitives.dtypes import FLOAT32


class Algorithm(Protocol):
    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]: ...

    @classmethod
    def _buffer_names(cls, settings: Mapping[str, Any]) -> list[str]: ...


class ParamGroup(MutableMapping[str, Any]):
    """One entry of `param_groups`: a dict of "params" and settings, whose changes reach compiled steps.

    The learning rate is mirrored in the array `rate`. The others are `fixed`, which a trace is keyed on.
    """

    def __init__(self, algorithm: type[Algorithm], parameters: list[Array], settings: dict[str, Any]) -> None:
        self._algorithm = algorithm
        self._notes: dict[str, Any] = {"params": tuple(parameters)}
        self.parameters = parameters
        self.buffers: list[dict[str, Array]] = [{} for _ in parameters]
        self.steps = self.uploaded(np.zeros(len(parameters), np.int32))  # one array, so one draw counts all
        self.rate = self.uploaded(np.zeros((), FLOAT32))
        self.configure(settings)

    def uploaded(self, host: np.ndarray) -> Array:
        """Never a lazy constant, which would take a shader to fill in."""
        return Array(record.upload(host, core.backend_of(self.parameters[0])))

    def configure(self, settings: dict[str, Any]) -> None:
        if state.trace is not None:
            raise RuntimeError(
                f"{self._algorithm.__name__}: make the optimiser, change its settings and step its scheduler "
                "outside the compiled function, because a replay runs no Python"
            )
        self.settings = self._algorithm._checked(settings)
        self.fixed = {name: value for name, value in self.settings.items() if name != "lr"}
        self.rate._rebind(self.uploaded(np.array(self.settings["lr"], FLOAT32))._node)
        for name in self._algorithm._buffer_names(self.settings):
            for parameter, buffers in zip(self.parameters, self.buffers, strict=True):
                if name not in buffers:  # these zeros take no memory while the parameter stays frozen
                    buffers[name] = core.constant(0.0, parameter.shape, FLOAT32, parameter)

    def __getitem__(self, key: str) -> Any:
        return self.settings[key] if key in self.settings else self._notes[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "params":
            raise TypeError(f"{self._algorithm.__name__}: add parameters with add_param_group")
        if key in self.settings:
            self.configure(self.settings | {key: value})
        else:
            self._notes[key] = value

    def __delitem__(self, key: str) -> None:
        if key == "params" or key in self.settings:
            raise TypeError(f"{self._algorithm.__name__}: a group needs its {key!r}")
        del self._notes[key]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._notes, *self.settings])

    def __len__(self) -> int:
        return len(self._notes) + len(self.settings)

    def __repr__(self) -> str:
        return repr({**self, "params": f"{len(self.parameters)} arrays"})
