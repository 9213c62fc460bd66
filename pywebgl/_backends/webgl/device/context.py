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
from ..storage import Traits
from . import commands
from .textures import Pool, Texture

_MOST_PROGRAMS = 512  # besides those that live plans hold
_MOST_QUEUED_BYTES = 2**16
_TARGET_COUNTS = (8, 4, 2, 1)
_MOST_SIDE = 8192
_SOFTWARE = re.compile("swiftshader|llvmpipe|softpipe|software|basic render", re.IGNORECASE)
_serials = itertools.count()


class Shader(Protocol):
    """A small, hashable key from which a fragment shader can be written."""

    def source(self) -> str: ...

    def samplers(self) -> list[str]: ...


class Program:
    __slots__ = ("__weakref__", "_dropped", "linked", "name", "shader", "started")

    def __init__(self, name: int, shader: Shader, dropped: list[int]) -> None:
        self.name, self.shader, self._dropped = name, shader, dropped
        self.started = self.linked = False

    def __del__(self) -> None:
        self._dropped.append(self.name)


class Device:
    def __init__(self, counters: dict[str, int]) -> None:
        self.player = _script("player.js")(_script("pictures.js"), _script("self_check.js"))
        if isinstance(self.player, str):
            _raise_unavailable(self.player)
        self.description = json.loads(self.player.describe())
        limits = self.description["limits"]
        limits["targets"] = self._proven_targets(limits["targets"] or 1)
        self.traits = Traits(
            side=min(_MOST_SIDE, 1 << limits["texture_side"].bit_length() - 1),
            layers=limits["layers"],
            targets=limits["targets"],
            software=bool(_SOFTWARE.search(self.description["renderer"])),
            slow_uniforms="SwiftShader" in self.description["renderer"],
        )
        self.serial = next(_serials)
        self.counters = counters
        self.failure = ""  # once set, nothing that the context holds can be trusted
        self.seconds_outside = 0.0  # of Python: in the player, or waiting for it
        # While profiling, takes each launch with its commands and their number of draws, and queues them.
        self.stopwatch: Callable[[Any, bytes, int], None] | None = None
        self._queue = bytearray()
        self.pool = Pool(self._queue)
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
            self._check(fault)
        _raise_unavailable(f"{self.description['renderer']} failed the self-check: {fault}")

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
        self._check(await self._cross_async("finish", self._take_queue()))

    async def timings(self) -> list[float]:
        """The seconds that each stretch of `commands.timed` took; NaN where the driver lost count."""
        await self.finish()
        return [float(number) / 1e9 for number in json.loads(await self._cross_async("timings"))]

    def call(self, entry: str, *arguments: Any) -> None:
        """Play the queue and then one entry point of the player, in a single crossing."""
        self._check(self._cross(entry, self._take_queue(), *arguments))

    def attempt(self, entry: str, *arguments: Any) -> str:
        """`call` an entry point that may refuse its arguments, and return its reason or ""."""
        status: str = self._cross(entry, self._take_queue(), *arguments)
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
        return parts

    async def read_async(self, requests: Sequence[tuple[Texture, int]]) -> list[np.ndarray]:
        listing, words, parts = self._prepare_read(requests)
        self._check(await self._cross_async("readLater", self._take_queue(), listing, words))
        return parts

    def _prepare_read(
        self, requests: Sequence[tuple[Texture, int]]
    ) -> tuple[str, np.ndarray, list[np.ndarray]]:
        sizes = [texture.extent.targets * texture.extent.width * rows * 4 for texture, rows in requests]
        words = np.empty(sum(sizes), np.uint32)
        self.counters["read_bytes"] += words.nbytes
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
        waiting = {program.name: program for program in programs if not program.linked}
        if not waiting:
            return
        status = self._cross("link", self._link_requests(programs), str(list(waiting)))
        if refused := re.match(r"shader (\d+) (.*)", status, re.DOTALL):
            _raise_shader_error(refused[2], waiting[int(refused[1])].shader.source())
        self._check(status)
        for program in waiting.values():
            program.linked = True

    async def link_async(self, programs: Sequence[Program]) -> None:
        self._check(await self._cross_async("startLinking", self._link_requests(programs)))
        self.link(programs)

    def _link_requests(self, programs: Sequence[Program]) -> str:
        fresh = [program for program in dict.fromkeys(programs) if not program.started]
        requests = json.dumps([(p.name, p.shader.source(), p.shader.samplers()) for p in fresh])
        for program in fresh:
            program.started = True
        self.counters["programs"] += len(fresh)
        return requests

    def _take_queue(self) -> bytes:
        self.pool.trim()
        while self._dropped_programs:
            self._queue += commands.delete_program(self._dropped_programs.pop())
        stream = bytes(self._queue)
        self._queue.clear()
        return stream

    def _cross(self, entry: str, *arguments: Any) -> Any:
        self._check(self.failure)
        self.counters["crossings"] += 1
        start = time.perf_counter()
        result = getattr(self.player, entry)(*arguments)
        self.seconds_outside += time.perf_counter() - start
        return result

    async def _cross_async(self, entry: str, *arguments: Any) -> Any:
        promise = self._cross(entry, *arguments)
        start = time.perf_counter()
        result = await promise
        self.seconds_outside += time.perf_counter() - start
        return result

    def _check(self, status: str) -> None:
        if not status:
            return
        self.failure = status
        if status == "memory":
            raise MemoryError("the GPU ran out of memory, and the arrays on it are gone")
        cause = "was lost" if status == "lost" else f"failed ({status})"
        raise ContextLostError(f"the WebGL context {cause}, and its arrays with it. New arrays will work")


def _script(name: str) -> Any:
    return run_script(resources.files(__package__).joinpath(name).read_text("utf-8"))


def _raise_unavailable(cause: str) -> NoReturn:
    raise WebGLUnavailableError(
        f'WebGL2 is not available: {cause}. pw.set_backend("numpy") runs without it, on the CPU'
    )


def _raise_shader_error(log: str, source: str) -> NoReturn:
    numbered = "\n".join(f"{number:4} {line}" for number, line in enumerate(source.splitlines(), 1))
    raise ShaderError(f"the driver refused a shader:\n{log.rstrip(chr(0)).strip()}\n\n{numbered}")
