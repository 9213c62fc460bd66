"""One WebGL2 context. Work is queued as words, and each method that needs the GPU crosses once."""

from __future__ import annotations

import itertools
import json
import re
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any, NoReturn, Protocol

import numpy as np

from ...._browser import run_script
from ...._errors import ContextLostError, ShaderError, WebGLUnavailableError
from ..traits import traits_of
from . import commands
from .textures import Pool, Texture

_MOST_PROGRAMS = 512  # besides those that live plans hold
_MOST_READ_BYTES = 2**31 - 32  # of a NumPy array in WebAssembly
_MOST_QUEUED_BYTES = 2**16
_CHECKED_HELPERS = "select is_nan greatest add_exactly with_error from_left from_right"
_TARGET_COUNTS = (8, 4, 2, 1)
_MOST_SIDE = 8192
_serials = itertools.count()


class Shader(Protocol):
    """A small, hashable key from which a fragment shader can be written."""

    def source(self) -> str: ...

    def samplers(self) -> list[str]: ...


class Program:
    __slots__ = ("__weakref__", "_dropped", "drawn", "linked", "name", "shader", "started")

    def __init__(self, name: int, shader: Shader, dropped: list[int]) -> None:
        self.name, self.shader, self._dropped = name, shader, dropped
        self.started = self.linked = self.drawn = False

    def __del__(self) -> None:
        self._dropped.append(self.name)


class Device:
    def __init__(self, counters: dict[str, int], definitions_of: Callable[[str], str]) -> None:
        """`definitions_of` gives the kernels' own GLSL for the functions that a text names."""
        self_check = _script("self_check.js")(definitions_of(_CHECKED_HELPERS))
        self.player = _script("player.js")(
            *map(_script, ("canvases.js", "waiting.js", "faults.js")),
            self_check,
            *map(_script, ("pictures.js", "picture_files.js")),
        )
        if isinstance(self.player, str):
            _raise_unavailable(self.player)
        self.description = json.loads(self.player.describe())
        limits = self.description["limits"]
        limits["targets"] = self._proven_targets(limits["targets"] or 1)
        found = json.loads(self.player.findings())
        self.description["cuts_loops"] = found.pop("cuts_loops")
        side = min(_MOST_SIDE, 1 << limits["texture_side"].bit_length() - 1)
        traits = traits_of(self.description["renderer"], side, limits["layers"], limits["targets"])
        self.traits = traits._replace(**{name: False for name, allowed in found.items() if not allowed})
        self.serial = next(_serials)  # changes with each fault, since what was derived may be gone
        self.counters = counters
        self._last_fault = ""
        self._streams = 0  # played since then
        self.seconds_outside = 0.0  # of Python: in the player, or waiting for it
        # While profiling, takes each launch with its commands and their number of draws, and queues them.
        self.stopwatch: Callable[[Any, bytes, int], None] | None = None
        self._queue = bytearray()
        self.pool = Pool(self._queue, self._allocate)
        self._program_names = itertools.count(1)
        self._programs: weakref.WeakValueDictionary[Shader, Program] = weakref.WeakValueDictionary()
        self._recent_programs: OrderedDict[int, Program] = OrderedDict()
        self._dropped_programs: list[int] = []

    def _proven_targets(self, claimed: int) -> int:
        """The most render targets with which a real draw gives the right answer."""
        for targets in (count for count in _TARGET_COUNTS if count <= claimed):
            if not (fault := self.player.check(targets)):
                return targets
        self.player.close()
        if fault == "lost":
            raise error_for(fault)
        _raise_unavailable(f"{self.description['renderer']} failed the self-check: {fault}")

    @property
    def failure(self) -> str:
        """Once this is set, the context is gone."""
        return self.pool.failure

    def poll(self) -> None:
        """Learn of a fault that the player knows of, without raising it."""
        if fault := self._cross("failure"):
            self._recover(fault)

    def enqueue(self, stream: bytes, draws: int) -> None:
        self._queue += stream
        self.counters["draws"] += draws
        if len(self._queue) > _MOST_QUEUED_BYTES:
            self.flush()

    def flush(self) -> None:
        self.call("flush")

    def wait(self) -> None:
        """Block until the GPU has done everything queued."""
        self.call("wait")

    async def finish(self) -> None:
        await self._settle("finish")

    async def timings(self) -> list[float]:
        """The seconds that each stretch of `commands.timed` took; NaN where the driver lost count."""
        await self.finish()
        listing = await self._awaited(self._cross("timings"))
        self._check(self._cross("failure"))
        return [float(number) / 1e9 for number in json.loads(listing)]

    def call(self, entry: str, *arguments: Any) -> None:
        """Play the queue and then one entry point of the player, in a single crossing."""
        self._check(self._play(entry, *arguments))

    def attempt(self, entry: str, *arguments: Any) -> str:
        """`call` an entry point that may refuse its arguments, and return its reason or ""."""
        status: str = self._play(entry, *arguments)
        if not status.startswith("refused "):
            self._check(status)
        return status.removeprefix("refused ")

    def ask(self, entry: str, *arguments: Any) -> Any:
        """The answer of an entry point that does not touch the context."""
        return self._cross(entry, *arguments)

    def upload(self, texture: Texture, elements: np.ndarray) -> None:
        self.call("upload", texture.name, elements)
        self.counters["uploaded_bytes"] += elements.nbytes

    def read(self, requests: Sequence[tuple[Texture, int]]) -> list[np.ndarray]:
        """The given number of rows of each texture, as (targets, positions, 4) words."""
        listing, words, parts = self._prepare_read(requests)
        self.call("read", listing, words)
        self.pool.prove(self.pool.clock)
        return parts

    async def read_async(self, requests: Sequence[tuple[Texture, int]]) -> list[np.ndarray]:
        listing, words, parts = self._prepare_read(requests)
        await self._settle("readLater", listing, words)
        return parts

    def _prepare_read(
        self, requests: Sequence[tuple[Texture, int]]
    ) -> tuple[str, np.ndarray, list[np.ndarray]]:
        sizes = [texture.extent.targets * texture.extent.width * rows * 4 for texture, rows in requests]
        if 4 * sum(sizes) > _MOST_READ_BYTES:
            raise MemoryError("one read takes at most 2 GiB, at 4 bytes for each element: read in slices")
        words = np.empty(sum(sizes) + 4, np.uint32)  # with room for the player's mark
        self.counters["read_bytes"] += 4 * sum(sizes)
        parts = [
            words[end - size : end].reshape(texture.extent.targets, -1, 4)
            for (texture, _), size, end in zip(requests, sizes, itertools.accumulate(sizes), strict=True)
        ]
        return str([number for texture, rows in requests for number in (texture.name, rows)]), words, parts

    def program(self, shader: Shader) -> Program:
        """The program for a shader. It must go through `link` before it draws."""
        program = self._programs.get(shader)
        if program is None:
            program = Program(next(self._program_names), shader, self._dropped_programs)
            self._programs[shader] = program
        self._recent_programs[program.name] = program
        self._recent_programs.move_to_end(program.name)
        if len(self._recent_programs) > _MOST_PROGRAMS:
            self._recent_programs.popitem(last=False)
        return program

    def link(self, programs: Sequence[Program]) -> None:
        waiting = _unlinked(programs)
        if not waiting:
            return
        status = self._start_linking("link", waiting)
        if refused := re.match(r"shader (\d+) (.*)", status, re.DOTALL):
            _raise_shader_error(refused[2], waiting[int(refused[1])].shader.source())
        self._check(status)
        for program in waiting.values():
            program.linked = True

    async def link_async(self, programs: Sequence[Program]) -> None:
        self._check(await self._awaited(self._start_linking("startLinking", _unlinked(programs))))
        self.link(programs)

    def _start_linking(self, entry: str, waiting: dict[int, Program]) -> Any:
        fresh = [program for program in waiting.values() if not program.started]
        requests = json.dumps([(p.name, p.shader.source(), p.shader.samplers()) for p in fresh])
        result = self._cross(entry, requests, str(list(waiting)))
        for program in fresh:
            program.started = True
        self.counters["programs"] += len(fresh)
        return result

    def _allocate(self, creations: bytes, flush: bool) -> bool:
        if flush:
            self.flush()
        status = self._cross("allocate", creations)
        if status != "refused":
            self._check(status)
        if not self._queue:
            self.pool.prove(self.pool.clock)
        return not status

    def _play(self, entry: str, *arguments: Any) -> Any:
        """Cross with the queue, which is played exactly once wherever a KeyboardInterrupt falls."""
        self.pool.trim()
        while self._dropped_programs:
            self._queue += commands.delete_program(self._dropped_programs.pop())
        streams = self._streams + 1
        try:
            result = self._cross(entry, bytes(self._queue), *arguments)
            self._queue.clear()
            self._streams = streams
        except BaseException:
            if self.player.streams() == streams:
                self._queue.clear()
                self._streams = streams
            raise
        return result

    async def _settle(self, entry: str, *arguments: Any) -> None:
        """`call` an entry point that waits for the GPU, and then asks it for errors."""
        clock = self.pool.clock
        self._check(await self._awaited(self._play(entry, *arguments)))
        self.pool.prove(clock)

    def _cross(self, entry: str, *arguments: Any) -> Any:
        if self.pool.failure:
            raise error_for(self.pool.failure)
        self.counters["crossings"] += 1
        start = time.perf_counter()
        result = getattr(self.player, entry)(*arguments)
        self.seconds_outside += time.perf_counter() - start
        return result

    async def _awaited(self, promise: Any) -> Any:
        serial, start = self.serial, time.perf_counter()
        result = await promise
        self.seconds_outside += time.perf_counter() - start
        if self.serial != serial:  # another task met a fault and cleared it, but it may be this one's too
            raise error_for(self._last_fault)
        return result

    def _check(self, status: str) -> None:
        if status:
            self._recover(status)
            raise error_for(self._last_fault)

    def _recover(self, fault: str) -> None:
        """Keep the values that the fault cannot have touched, and the context if it still works."""
        self.serial, self._last_fault = next(_serials), fault
        if fault != "lost":
            textures = self.pool.drop_unproven(fault)
            self._queue.clear()
            self._streams = 0
            programs = list(self._programs.values())
            for program in programs:
                program.started = program.linked
            if not self._cross("recover", str([textures, [p.name for p in programs if p.linked]])):
                return
        self.pool.failure = self._last_fault = "lost"
        self.player.close()


def error_for(fault: str) -> Exception:
    """The error for work that a fault has stopped, or for an array that it has destroyed."""
    if fault == "lost":
        return ContextLostError(
            "the WebGL context was lost, and its arrays with it. New arrays work: make these again, and "
            "reload models' weights"
        )
    if fault == "overwritten":
        return ContextLostError("a write to this array was interrupted, so it has no value; make it again")
    damage = "The arrays made or written since the read before that are gone; older and newer ones work"
    if fault == "memory":
        return MemoryError(f"the GPU ran out of memory. {damage}")
    return ContextLostError(f"WebGL failed ({fault}). {damage}")


def _unlinked(programs: Sequence[Program]) -> dict[int, Program]:
    return {program.name: program for program in programs if not program.linked}


def _script(name: str) -> Any:
    return run_script(resources.files(__package__).joinpath(name).read_text("utf-8"))


def _raise_unavailable(cause: str) -> NoReturn:
    raise WebGLUnavailableError(
        f'WebGL2 is not available: {cause}. pw.set_backend("numpy") runs without it, on the CPU'
    )


def _raise_shader_error(log: str, source: str) -> NoReturn:
    numbered = "\n".join(f"{number:4} {line}" for number, line in enumerate(source.splitlines(), 1))
    raise ShaderError(f"the driver refused a shader:\n{log.rstrip(chr(0)).strip()}\n\n{numbered}")
