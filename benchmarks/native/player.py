"""The entry points of player.js on native GL, so that the WebGL backend runs outside a browser.

It has no pictures and no self-check, and does not recover from a fault.
"""

import json
from collections.abc import Iterator, Sequence
from ctypes import byref, c_char_p, c_int, c_uint
from itertools import islice
from typing import NamedTuple

import numpy as np

from pywebgl._backends.webgl.device import commands
from pywebgl._backends.webgl.storage import Extent

from . import gl as GL
from .gl import Context, address, ints
from .stages import vertex_source

_FORMATS = {
    1: (GL.RGBA8UI, GL.UNSIGNED_BYTE),
    2: (GL.RGBA16UI, GL.UNSIGNED_SHORT),
    4: (GL.RGBA32UI, GL.UNSIGNED_INT),
}


class _Texture(NamedTuple):
    handle: int
    extent: Extent
    framebuffers: dict[int, int]  # by page

    def pages(self, rows: int) -> Iterator[tuple[int, int]]:
        """The pages that the first `rows` rows lie in, and how many of them are in each."""
        height = self.extent.height
        return ((row // height, min(height, rows - row)) for row in range(0, rows, height))


class _Program(NamedTuple):
    handle: int
    uniforms: int


class Player:
    """One device's textures and programs. Several players can share a context."""

    def __init__(self, context: Context, renderer: str) -> None:
        """`renderer` is the name that the backend plans by."""
        self._gl, self._renderer = context, renderer
        self._textures: dict[int, _Texture] = {}
        self._programs: dict[int, _Program] = {}
        self._queries: list[int] = []
        self._streams = 0
        self._on_llvmpipe = "llvmpipe" in context.renderer

    def describe(self) -> str:
        gl = self._gl
        return json.dumps({"renderer": self._renderer, "timer_queries": gl.has_timers, "limits": gl.limits})

    def check(self, targets: int) -> str:
        return ""

    def findings(self) -> str:
        """Nothing is probed, since every result is checked."""
        allowed = dict.fromkeys(("linear", "paired", "relayed"), True)
        return json.dumps({"cuts_loops": self._on_llvmpipe, **allowed})

    def failure(self) -> str:
        return ""

    def streams(self) -> int:
        return self._streams

    def close(self) -> None:
        for name in list(self._textures):
            self._delete(name)
        for name in list(self._programs):
            self._delete_program(name)

    def allocate(self, creations: bytes) -> str:
        self._perform(creations)
        return self._status()

    def flush(self, stream: bytes) -> str:
        self._play(stream)
        self._gl.Flush()
        return ""

    def wait(self, stream: bytes) -> str:
        self._play(stream)
        self._gl.Finish()
        return self._status()

    def upload(self, stream: bytes, name: int, elements: np.ndarray) -> str:
        self._play(stream)
        texture = self._textures[name]
        width, height, *_, itemsize = texture.extent
        if short := -elements.size % (4 * width):
            elements = np.concatenate([elements.ravel(), ~np.zeros(short, elements.dtype)])
        rows, form = elements.reshape(-1, 4 * width), (GL.RGBA_INTEGER, _FORMATS[itemsize][1])
        self._gl.BindTexture(GL.TEXTURE_2D_ARRAY, texture.handle)
        for page, count in texture.pages(len(rows)):
            source = address(rows[page * height :])
            self._gl.TexSubImage3D(GL.TEXTURE_2D_ARRAY, 0, 0, 0, page, width, count, 1, *form, source)
        return ""

    def read(self, stream: bytes, requests: str, words: np.ndarray) -> str:
        self.wait(stream)  # llvmpipe may read a texture before the draws to it are done
        numbers = json.loads(requests)
        for name, rows in zip(numbers[::2], numbers[1::2], strict=True):
            texture = self._textures[name]
            width = texture.extent.width
            for target in range(texture.extent.targets):
                for page, count in texture.pages(rows):
                    self._bind(texture, page)
                    self._gl.ReadBuffer(GL.COLOR_ATTACHMENT0 + target)
                    self._gl.ReadPixels(0, 0, width, count, GL.RGBA_INTEGER, GL.UNSIGNED_INT, address(words))
                    words = words[4 * width * count :]
        return self._status()

    def link(self, requests: str, names: str) -> str:
        for name, source, samplers in json.loads(requests):
            if log := self._link(name, source, samplers):
                return f"shader {name} {log}"
        return ""

    async def finish(self, stream: bytes) -> str:
        return self.wait(stream)

    async def readLater(self, stream: bytes, requests: str, words: np.ndarray) -> str:
        return self.read(stream, requests, words)

    async def startLinking(self, requests: str, names: str) -> str:
        return self.link(requests, names)

    async def timings(self) -> str:
        queries, self._queries = self._queries, []
        nanoseconds = [c_uint() for _ in queries]
        for query, result in zip(queries, nanoseconds, strict=True):
            self._gl.GetQueryObjectuiv(query, GL.QUERY_RESULT, byref(result))
        self._gl.DeleteQueries(len(queries), ints(queries))
        return json.dumps([result.value for result in nanoseconds])

    def _status(self) -> str:
        if error := self._gl.GetError():
            kind = MemoryError if error == GL.OUT_OF_MEMORY else RuntimeError
            raise kind(f"native GL reports error {error:#x}")
        return ""

    def _link(self, name: int, source: str, samplers: Sequence[str]) -> str:
        gl, linked = self._gl, c_int()
        program, log = gl.CreateProgram(), ""
        for stage, text in ((GL.VERTEX_SHADER, vertex_source(source)), (GL.FRAGMENT_SHADER, source)):
            shader = gl.CreateShader(stage)
            gl.ShaderSource(shader, 1, byref(c_char_p(text.encode())), None)
            gl.CompileShader(shader)
            log += gl.log("Shader", shader)
            gl.AttachShader(program, shader)
            gl.DeleteShader(shader)  # it lasts as long as its program
        gl.LinkProgram(program)
        gl.GetProgramiv(program, GL.LINK_STATUS, byref(linked))
        if not linked.value:
            log += gl.log("Program", program)
            gl.DeleteProgram(program)
            return log or "no log"
        gl.UseProgram(program)
        for unit, sampler in enumerate(samplers):
            gl.Uniform1i(gl.GetUniformLocation(program, sampler.encode()), unit)
        self._programs[name] = _Program(program, gl.GetUniformLocation(program, b"u"))
        return ""

    def _play(self, stream: bytes) -> None:
        self._streams += 1
        self._perform(stream)

    def _perform(self, stream: bytes) -> None:
        words, table = iter(np.frombuffer(stream, "<i4").tolist()), []
        for command in words:
            match command:
                case commands._DRAW:
                    self._draw_triangle(*self._prepare_draw(words, table))
                case commands._POINTS:
                    count, lane, _ = islice(words, 3)
                    if self._on_llvmpipe:  # its vertex stage does not wait for the draws to what it reads
                        self._gl.Finish()
                    self._gl.Viewport(*self._prepare_draw(words, table))
                    self._gl.ColorMask(*[lane < 0 or lane == each for each in range(4)])
                    self._gl.DrawArrays(GL.POINTS, 0, count)
                    self._gl.ColorMask(True, True, True, True)
                case commands._TABLE:
                    table = list(islice(words, next(words)))
                case commands._CREATE:
                    self._create(next(words), Extent(*islice(words, len(Extent._fields))))
                case commands._DELETE:
                    self._delete(next(words))
                case commands._DELETE_PROGRAM:
                    self._delete_program(next(words))
                case commands._POISON:
                    self._poison(self._textures[next(words)])
                case commands._START_TIMER:
                    self._queries.append(self._gl.new("Queries"))
                    self._gl.BeginQuery(GL.TIME_ELAPSED, self._queries[-1])
                case commands._STOP_TIMER:
                    self._gl.EndQuery(GL.TIME_ELAPSED)
                case _:
                    raise ValueError(f"the native player has no command {command}")

    def _create(self, name: int, extent: Extent) -> None:
        gl, (width, height, pages, targets, itemsize) = self._gl, extent
        texture = self._textures[name] = _Texture(gl.new("Textures"), extent, {})
        gl.BindTexture(GL.TEXTURE_2D_ARRAY, texture.handle)
        gl.TexStorage3D(GL.TEXTURE_2D_ARRAY, 1, _FORMATS[itemsize][0], width, height, pages * targets)
        gl.TexParameteri(GL.TEXTURE_2D_ARRAY, GL.MIN_FILTER, GL.NEAREST)
        gl.TexParameteri(GL.TEXTURE_2D_ARRAY, GL.MAG_FILTER, GL.NEAREST)

    def _delete(self, name: int) -> None:
        if texture := self._textures.pop(name, None):
            self._gl.DeleteFramebuffers(len(texture.framebuffers), ints([*texture.framebuffers.values()]))
            self._gl.DeleteTextures(1, ints([texture.handle]))

    def _delete_program(self, name: int) -> None:
        if program := self._programs.pop(name, None):
            self._gl.DeleteProgram(program.handle)

    def _bind(self, texture: _Texture, page: int) -> None:
        gl, targets = self._gl, texture.extent.targets
        if page in texture.framebuffers:
            gl.BindFramebuffer(GL.FRAMEBUFFER, texture.framebuffers[page])
            return
        texture.framebuffers[page] = gl.new("Framebuffers")
        gl.BindFramebuffer(GL.FRAMEBUFFER, texture.framebuffers[page])
        attachments = range(GL.COLOR_ATTACHMENT0, GL.COLOR_ATTACHMENT0 + targets)
        for layer, attachment in enumerate(attachments, page * targets):
            gl.FramebufferTextureLayer(GL.FRAMEBUFFER, attachment, texture.handle, 0, layer)
        gl.DrawBuffers(targets, ints(attachments))

    def _poison(self, texture: _Texture) -> None:
        ones = ints([256**texture.extent.itemsize - 1] * 4)
        for page in range(texture.extent.pages):
            self._bind(texture, page)
            for target in range(texture.extent.targets):
                self._gl.ClearBufferuiv(GL.COLOR, target, ones)

    def _draw_triangle(self, x: int, y: int, width: int, height: int) -> None:
        gl, most = self._gl, self._gl.limits["texture_side"]
        if self._on_llvmpipe:
            margin = min(width, (most - width) // 2)
            gl.Viewport(x - margin, y, width + 2 * margin, min(3 * height, most))
            gl.Scissor(x, y, width, height)
            gl.Enable(GL.SCISSOR_TEST)
        else:
            gl.Viewport(x, y, width, height)
        gl.DrawArrays(GL.TRIANGLES, 0, 3)
        gl.Disable(GL.SCISSOR_TEST)

    def _prepare_draw(self, words: Iterator[int], table: Sequence[int]) -> tuple[int, int, int, int]:
        """Returns the area to draw."""
        name, slot, page, x, y, width, height, _, *counts = islice(words, 11)
        samplers, scalars, values = (list(islice(words, count)) for count in counts)
        gl, program = self._gl, self._programs[name]
        self._bind(self._textures[table[slot]], page)
        gl.UseProgram(program.handle)
        for unit, sampler in enumerate(samplers):
            gl.ActiveTexture(GL.TEXTURE0 + unit)
            gl.BindTexture(GL.TEXTURE_2D_ARRAY, self._textures[table[sampler]].handle)
        for place, scalar in zip(scalars[::2], scalars[1::2], strict=True):
            values[place] = table[scalar]
        gl.Uniform4iv(program.uniforms, len(values) // 4, commands.words(values))
        return x, y, width, height
