"""Finding the fastest method for each heavy kernel by timing it on the device."""

import contextlib
import json
import math
import time
from collections.abc import Iterator, Mapping

from ..._version import __version__
from .device import Device
from .device.shelf import Shelf
from .kernels.launch import Choice, Launches, Method, permitted
from .planning.stream import Stream

_FORMAT = 1
_REPEATS = 6
_SHORTEST_TIMING = 0.004  # well above the grain of a browser's clock
_CLEAR_GAIN = 0.93  # anything closer is noise, and the usual method shares more programs
_SLIGHT = 0.01  # of a graph's cost: not worth a trial


class Tuning:
    """The methods found so far. With a `shelf`, it keeps them for later visits and takes earlier ones'."""

    def __init__(self, shelf: Shelf | None = None) -> None:
        self.methods: dict[str, Method] = {}
        self.revision = 0
        self._shelf = shelf
        self._too_short: dict[str, float] = {}  # the budget that ran out before a search was over
        self._recalled: tuple[int, bool] | None = None  # for which device, and whether the shelf was complete

    def recall(self, device: Device) -> None:
        """Take what has arrived from earlier visits. This visit's own choices stay."""
        if self._shelf is None or self._recalled == (device.serial, True):
            return
        before, self._recalled = self._recalled, (device.serial, self._shelf.is_complete)
        if before == self._recalled:
            return
        for key, entry in self._shelf.read(_shelf_name(device)).items():
            with contextlib.suppress(ValueError, TypeError, KeyError, OverflowError):
                method, too_short = Method(**entry["method"]), float(entry.get("too_short", math.inf))
                if key not in self.methods:
                    self.methods[key], self._too_short[key] = method, too_short
                    self.revision += 1

    async def settle(self) -> None:
        if self._shelf is not None:
            await self._shelf.settle()

    def trials(
        self, device: Device, choices: Mapping[str, Choice], constants: bytes, budget: float
    ) -> Iterator[None]:
        """Settle the choices that are open, pausing after each trial.

        Every choice gets its likeliest alternative tried before any gets its next, heaviest first. One
        that the budget does not cover is settled too, until a larger budget comes.
        """
        deadline = time.perf_counter() + budget
        slight = _SLIGHT * sum(choice.cost for choice in choices.values())
        unsettled = {
            key: choice
            for key, choice in choices.items()
            if choice.cost >= slight
            and (key not in self.methods or self._too_short.get(key, math.inf) < budget)
        }
        for key, choice in unsettled.items():
            self.methods.setdefault(key, choice.methods[0])
            self._too_short[key] = 0  # in case this search is interrupted
        queue = [(rank, -x.cost, key) for key, x in unsettled.items() for rank in range(1, len(x.methods))]
        untried = set()
        for rank, _, key in sorted(queue):
            if time.perf_counter() > deadline:
                untried.add(key)
            else:
                self._challenge(device, key, choices[key], rank, constants)
                yield
        self._too_short |= {key: budget if key in untried else math.inf for key in unsettled}
        if unsettled and self._shelf is not None:
            self._shelf.add(_shelf_name(device), {key: self._entry(key) for key in unsettled})

    def _challenge(self, device: Device, key: str, choice: Choice, rank: int, constants: bytes) -> None:
        holder = permitted(self.methods[key], choice.methods)
        rival = _with_changes(holder, choice.methods[0], choice.methods[rank])
        with contextlib.suppress(MemoryError):
            if _draws(device, choice, rival) != _draws(device, choice, holder) and _is_faster(
                Trial(device, choice, rival, constants), Trial(device, choice, holder, constants)
            ):
                self.methods[key] = rival
                self.revision += 1

    def _entry(self, key: str) -> dict[str, object]:
        entry: dict[str, object] = {"method": self.methods[key]._asdict()}
        return entry if self._too_short[key] == math.inf else entry | {"too_short": self._too_short[key]}

    def export(self, device: Device) -> str:
        self.recall(device)
        return json.dumps(
            {**_origin(device), "methods": {key: m._asdict() for key, m in self.methods.items()}}
        )

    def load(self, device: Device, text: str | bytes) -> bool:
        try:
            stored, origin = json.loads(text), _origin(device)
            if {name: stored[name] for name in origin} != origin:
                return False
            methods = {key: Method(**fields) for key, fields in stored["methods"].items()}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ValueError(f"load_tuning: this is not what export_tuning wrote ({error!r})") from None
        self.methods |= methods
        self._too_short |= dict.fromkeys(methods, math.inf)
        self.revision += 1
        return True


def _origin(device: Device) -> dict[str, object]:
    return {"format": _FORMAT, "version": __version__, "renderer": device.description["renderer"]}


def _shelf_name(device: Device) -> str:
    return " ".join(map(str, _origin(device).values()))


def _draws(device: Device, choice: Choice, method: Method) -> list[object]:
    """Methods can come to the same, as a sum that is not cut does under `split` 0 and 1."""
    launches = Launches(device.traits)
    choice.lower(launches, method)
    return [(launch.shader, launch.uniforms) for launch in launches.emitted]


def _with_changes(best: Method, usual: Method, alternative: Method) -> Method:
    """`best`, changed in the way that `alternative` differs from `usual`."""
    return Method._make(
        kept if new == old else new for kept, old, new in zip(best, usual, alternative, strict=True)
    )


class Trial:
    """One choice's launches under one method, on textures of arbitrary content."""

    def __init__(self, device: Device, choice: Choice, method: Method, constants: bytes) -> None:
        launches = Launches(device.traits)
        result = choice.lower(launches, method).drawn
        timed = [launch for launch in launches.emitted if result.fixed or not launch.output.fixed]
        drawn = {launch.output for launch in timed}
        inputs = list(
            dict.fromkeys(value for launch in timed for value in launch.inputs if value not in drawn)
        )
        self._device = device
        self._textures = [device.pool.texture(launches.extent(value)) for value in inputs]
        self._constants = constants
        self._stream = Stream(device, timed, len(constants) // 4, inputs, [result])
        self._runs = 1
        self.seconds()  # the driver finishes compiling
        while self.seconds() * self._runs < _SHORTEST_TIMING:
            self._runs *= 4

    def seconds(self) -> float:
        start = time.perf_counter()
        for _ in range(self._runs):
            self._result = self._stream.run(
                self._constants, self._textures
            )  # held, because `wait` reads a texel of it
        self._device.wait()
        return (time.perf_counter() - start) / self._runs


def _is_faster(rival: Trial, holder: Trial) -> bool:
    """They take turns, so that a change in the machine's load falls on both.

    The rival must win all turns but one, because a choice made by chance would be kept for later visits.
    """
    turns = []
    for _ in range(_REPEATS):
        turns.append((rival.seconds(), holder.seconds()))
        if sum(new >= old for new, old in turns) > 1 or turns[-1][0] > 1.3 * turns[-1][1]:
            return False
    rival_times, holder_times = zip(*turns, strict=True)
    return bool(min(rival_times) < _CLEAR_GAIN * min(holder_times))
