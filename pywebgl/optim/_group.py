"""Parameters that share settings, and the state kept for them."""

import math
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.core import twin
from .._arrays.dtypes import working_type
from .._ir import Shape
from .._lazy import record, state
from .._lazy.trace import guarded

Forms = dict[str, tuple[Shape, float]]  # each buffer's shape and first value
_SCHEDULED = ("momentum", "betas", "weight_decay")  # of the betas, only the first
_MIRRORED = object()


class Factor(NamedTuple):
    """A setting, with what would lose digits if it were worked out in float32. Numbers, or scalar arrays."""

    value: Any
    rest: Any  # 1 - value
    log: Any

    @classmethod
    def of(cls, value: float) -> "Factor":
        return cls(value, 1 - value, math.log(value) if value else -math.inf)


class Algorithm(Protocol):
    @classmethod
    def _checked(cls, settings: dict[str, Any]) -> dict[str, Any]: ...

    @classmethod
    def _forms(cls, settings: Mapping[str, Any], shape: Shape) -> Forms: ...


class ParamGroup(MutableMapping[str, Any]):
    """One entry of `param_groups`: a dict of "params" and settings, whose changes reach compiled steps."""

    # The members serve `Optimizer`, and are hidden from users. The learning rate is mirrored in the array
    # `_rate`. So is a `_SCHEDULED` setting, in `_mirrors`, once it has changed. The other settings are
    # `_fixed`, which a trace is keyed on.

    _read_by_calls = ("_notes",)  # a user's own keys, which `compile` therefore watches

    def __init__(self, algorithm: type[Algorithm], parameters: list[Array], settings: dict[str, Any]) -> None:
        self._algorithm = algorithm
        self._notes: dict[str, Any] = {"params": tuple(parameters)}
        self._parameters = parameters
        self._buffers: list[dict[str, Array]] = [{} for _ in parameters]
        self._steps = self._uploaded(np.zeros(len(parameters), np.int32))  # one array, so one draw counts all
        self._rate = self._uploaded(np.zeros((), working_type(*parameters)))
        self._settings: dict[str, Any] = {}
        self._mirrors: dict[str, Array] = {}
        configure([(self, settings)])

    def _uploaded(self, host: np.ndarray) -> Array:
        """Never a lazy constant, which would take a shader to fill in."""
        return Array(record.upload(host, core.backend_of(self._parameters[0])))

    def _uploads(self, settings: dict[str, Any]) -> dict[str, Array]:
        """The new values of the arrays that mirror settings."""
        values = {"lr": settings["lr"]}
        for name in filter(self._settings.__contains__, _SCHEDULED):
            old, new = (x[name][0] if name == "betas" else x[name] for x in (self._settings, settings))
            if new and old != new and (old or name in self._mirrors):
                values[name] = Factor.of(new)
        return {name: self._uploaded(np.array(x, self._rate.dtype)) for name, x in values.items()}

    def _adopt(self, settings: dict[str, Any], uploads: dict[str, Array]) -> None:
        self._settings, before = settings, getattr(self, "_fixed", None)
        self._rate._rebind(uploads.pop("lr")._node)
        for name, x in uploads.items():
            self._mirrors.setdefault(name, x)._rebind(x._node)
        self._fixed = fixed = {name: value for name, value in settings.items() if name != "lr"}
        for name in self._mirrors:
            if name == "betas":
                fixed[name] = (fixed[name][0] and _MIRRORED, fixed[name][1])
            else:
                fixed[name] = fixed[name] and _MIRRORED
        for parameter, buffers in (
            zip(self._parameters, self._buffers, strict=True) if fixed != before else ()
        ):
            for name, (shape, value) in self._algorithm._forms(settings, parameter.shape).items():
                if name not in buffers:  # this takes no memory while the parameter stays frozen
                    buffers[name] = core.constant(value, shape, working_type(parameter), parameter)._mutable()

    def _for_formulas(self, dtype: np.dtype) -> dict[str, Any]:
        """The settings but the rate. Each beta is a `Factor`, as are momentum and decay unless they are 0."""

        def factor(name: str, value: Any) -> Factor:
            return Factor(*core.cast(self._mirrors[name], dtype)) if value is _MIRRORED else Factor.of(value)

        settings = dict(guarded(self, "_fixed"))
        for name in filter(settings.__contains__, _SCHEDULED):
            if name == "betas":
                settings[name] = [factor(name, beta) for beta in settings[name]]
            elif settings[name]:
                settings[name] = factor(name, settings[name])
        return settings

    def _rewrites(self) -> list[tuple[Array, Array]]:
        """A compiled step works out again all that follows from its read-only arrays when one changes.

        That may be a frozen layer's reordered weights. Writing the mirrors back keeps them out of those.
        """
        return [(x, Array(twin(x._node))) for x in (self._rate, *self._mirrors.values())]

    def __getitem__(self, key: str) -> Any:
        if key not in self._settings:
            return self._notes[key]
        return guarded(self, "_settings" if key == "lr" or key in _SCHEDULED else "_fixed")[key]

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


def refuse_while_tracing(op: str) -> None:
    if state.trace is not None:
        raise RuntimeError(
            f"{op}: make the optimiser, change its settings and step its scheduler outside the compiled "
            "function, because a replay runs no Python"
        )


def configure(changes: Sequence[tuple[ParamGroup, dict[str, Any]]]) -> None:
    """Give each group its new settings. If any are refused, or there is no memory, none of them changes."""
    ready = []
    for group, given in changes:
        refuse_while_tracing(group._algorithm.__name__)
        settings = group._algorithm._checked(given)
        ready.append((group, settings, group._uploads(settings)))
    for group, settings, uploads in ready:
        group._adopt(settings, uploads)
