"""Parameters that share settings, and the state kept for them."""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import Any, Protocol

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.dtypes import working_type
from .._lazy import record, state
from .._lazy.trace import guarded


class Algorithm(Protocol):
    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]: ...

    @classmethod
    def _buffer_names(cls, settings: Mapping[str, Any]) -> list[str]: ...


class ParamGroup(MutableMapping[str, Any]):
    """One entry of `param_groups`: a dict of "params" and settings, whose changes reach compiled steps."""

    # The members serve `Optimizer`, and are hidden from users. The learning rate is mirrored in the array
    # `_rate`. The other settings are `_fixed`, which a trace is keyed on.

    _read_by_calls = ("_notes",)  # a user's own keys, which `compile` therefore watches

    def __init__(self, algorithm: type[Algorithm], parameters: list[Array], settings: dict[str, Any]) -> None:
        self._algorithm = algorithm
        self._notes: dict[str, Any] = {"params": tuple(parameters)}
        self._parameters = parameters
        self._buffers: list[dict[str, Array]] = [{} for _ in parameters]
        self._steps = self._uploaded(np.zeros(len(parameters), np.int32))  # one array, so one draw counts all
        self._rate = self._uploaded(np.zeros((), working_type(*parameters)))
        configure([(self, settings)])

    def _uploaded(self, host: np.ndarray) -> Array:
        """Never a lazy constant, which would take a shader to fill in."""
        return Array(record.upload(host, core.backend_of(self._parameters[0])))

    def _adopt(self, settings: dict[str, Any], rate: Array) -> None:
        self._settings = settings
        self._fixed = {name: value for name, value in settings.items() if name != "lr"}
        self._rate._rebind(rate._node)
        for name in self._algorithm._buffer_names(self._settings):
            for parameter, buffers in zip(self._parameters, self._buffers, strict=True):
                if name not in buffers:  # these zeros take no memory while the parameter stays frozen
                    buffers[name] = core.constant(
                        0.0, parameter.shape, working_type(parameter), parameter
                    )._mutable()

    def __getitem__(self, key: str) -> Any:
        if key not in self._settings:
            return self._notes[key]
        return guarded(self, "_settings" if key == "lr" else "_fixed")[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "params":
            raise TypeError(f"{self._algorithm.__name__}: add parameters with add_param_group")
        if key in self._settings:
            configure([(self, self._settings | {key: value})])
        else:
            self._notes[key] = value

    def __delitem__(self, key: str) -> None:
        if key == "params" or key in self._settings:
            raise TypeError(f"{self._algorithm.__name__}: a group needs its {key!r}")
        del self._notes[key]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._notes, *self._settings])

    def __len__(self) -> int:
        return len(self._notes) + len(self._settings)

    def __repr__(self) -> str:
        return repr({**self, "params": f"{len(self._parameters)} arrays"})


def configure(changes: Sequence[tuple[ParamGroup, dict[str, Any]]]) -> None:
    """Give each group its new settings. If any are refused, or there is no memory, none of them changes."""
    ready = []
    for group, given in changes:
        if state.trace is not None:
            raise RuntimeError(
                f"{group._algorithm.__name__}: make the optimiser, change its settings and step its "
                "scheduler outside the compiled function, because a replay runs no Python"
            )
        settings = group._algorithm._checked(given)
        ready.append((group, settings, group._uploaded(np.array(settings["lr"], group._rate.dtype))))
    for group, settings, rate in ready:
        group._adopt(settings, rate)
