"""Finding the fastest method for each heavy kernel by timing it on the device."""

import json
import time
from collections.abc import Iterator, Mapping

from ..._version import __version__
from .device import Device
from .kernels.launch import Choice, Launches, Method
from .planning.stream import Stream

_FORMAT = 1
_REPEATS = 3
_SHORTEST_TIMING = 0.004  # well above the grain of a browser's clock
_CLEAR_GAIN = 0.93  # anything closer is noise, and the usual method shares more programs
_SLIGHT = 0.01  # of a graph's cost: not worth a trial


class Tuning:
    def __init__(self) -> None:
        self.methods: dict[str, Method] = {}
        self.revision = 0

    def trials(
        self, device: Device, choices: Mapping[str, Choice], constants: bytes, budget: float
    ) -> Iterator[None]:
        """Settle the choices that have no method yet, pausing after each trial.

        Every choice gets its likeliest alternative tried before any gets its next, heaviest first.
        """
        deadline = time.perf_counter() + budget
        slight = _SLIGHT * sum(choice.cost for choice in choices.values())
        queue = [
            (rank, -choice.cost, key)
            for key, choice in choices.items()
            if key not in self.methods and choice.cost >= slight
            for rank in range(1, len(choice.methods))
        ]
        for rank, _, key in sorted(queue):
            if time.perf_counter() > deadline:
                return
            choice = choices[key]
            best = self.methods.setdefault(key, choice.methods[0])
            rival = _with_changes(best, choice.methods[0], choice.methods[rank])
            try:
                wins = _is_faster(
                    Trial(device, choice, rival, constants), Trial(device, choice, best, constants)
                )
            except MemoryError:
                wins = False
            if wins:
                self.methods[key] = rival
                self.revision += 1
            yield

    def export(self, device: Device) -> str:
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
        self.revision += 1
        return True


def _origin(device: Device) -> dict[str, object]:
    return {"format": _FORMAT, "version": __version__, "renderer": device.description["renderer"]}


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
    """They take turns, so that a change in the machine's load falls on both."""
    turns = []
    for _ in range(_REPEATS):
        turns.append((rival.seconds(), holder.seconds()))
        if turns[-1][0] > 1.3 * turns[-1][1]:
            break
    rival_times, holder_times = zip(*turns, strict=True)
    return bool(min(rival_times) < _CLEAR_GAIN * min(holder_times))
