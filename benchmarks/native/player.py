"""player.js over again on desktop GL, through moderngl and EGL."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import moderngl
import numpy as np

from pywebgl._backends.webgl.device import commands
from pywebgl._backends.webgl.storage import Extent

_EGL = "libEGL.so.1"
_FRAMEBUFFER, _COLOR_ATTACHMENT0 = 0x8D40, 0x8CE0
_COVERING_TRIANGLE = """#version 300 es
void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }"""


def _gl_function(name: str, *parameters: Any) -> Callable[..., None]:
    find = ctypes.CDLL(_EGL).eglGetProcAddress
    find.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(None, *parameters)(find(name.encode()))


class Context:
    """A windowless context. moderngl cannot draw to array layers, so framebuffers are made by hand."""

    def __init__(self, device: int = 0) -> None:
        # EGL hands out GL's functions too, so libGL need not be installed.
        self.gl = moderngl.create_context(
            standalone=True, backend="egl", libgl=_EGL, libegl=_EGL, device_index=device
        )
        number, pointer = ctypes.c_int, ctypes.c_void_p
        self.viewport = _gl_function("glViewport", *[number] * 4)
        self._generate = _gl_function("glGenFramebuffers", number, pointer)
        self._delete = _gl_function("glDeleteFramebuffers", number, pointer)
        self._bind = _gl_function("glBindFramebuffer", number, number)
        self._attach = _gl_function("glFramebufferTextureLayer", *[number] * 5)
        self._draw_buffers = _gl_function("glDrawBuffers", number, pointer)

    def describe(self) -> dict[str, Any]:
        """The part of player.js's description that planning uses."""
        info = self.gl.info
        limits = {
            "texture_side": info["GL_MAX_TEXTURE_SIZE"],
            "layers": info["GL_MAX_ARRAY_TEXTURE_LAYERS"],
            "targets": min(info["GL_MAX_DRAW_BUFFERS"], info["GL_MAX_COLOR_ATTACHMENTS"]),
        }
        return {"renderer": info["GL_RENDERER"], "limits": limits}

    def framebuffer(self, texture: moderngl.TextureArray, layers: range) -> int:
        """A new framebuffer whose targets are `layers`."""
        name = ctypes.c_int()
        self._generate(1, ctypes.byref(name))
        self.bind(name.value)
        attachments = range(_COLOR_ATTACHMENT0, _COLOR_ATTACHMENT0 + len(layers))
        for attachment, layer in zip(attachments, layers, strict=True):
            self._attach(_FRAMEBUFFER, attachment, texture.glo, 0, layer)
        self._draw_buffers(len(layers), (ctypes.c_int * len(layers))(*attachments))
        return name.value

    def bind(self, framebuffer: int) -> None:
        """Send later draws to `framebuffer`."""
        self._bind(_FRAMEBUFFER, framebuffer)

    def delete(self, framebuffers: Sequence[int]) -> None:
        """Free framebuffers."""
        self._delete(len(framebuffers), (ctypes.c_int * len(framebuffers))(*framebuffers))

    def finish(self) -> None:
        """Wait for every draw, and raise if GL refused anything."""
        self.gl.finish()
        if (error := self.gl.error) != "GL_NO_ERROR":
            raise RuntimeError(f"native GL reports {error}")


class _Texture(NamedTuple):
    array: moderngl.TextureArray
    extent: Extent
    framebuffers: list[int]  # one for each page


class Player:
    """The textures and programs of one recording."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._textures: dict[int, _Texture] = {}
        self._triangles: dict[int, moderngl.VertexArray] = {}  # by program

    def link(self, name: int, source: str, samplers: Sequence[str]) -> None:
        """Compile a fragment shader as it stands: desktop GL takes GLSL ES 3.00."""
        program = self._context.gl.program(_COVERING_TRIANGLE, source)
        for unit, sampler in enumerate(samplers):
            if (uniform := program.get(sampler, None)) is not None:
                uniform.value = unit
        self._triangles[name] = self._context.gl.vertex_array(program, [])

    def upload(self, name: int, elements: np.ndarray) -> None:
        """Fill a texture from its start. The rest gets all ones, which is NaN."""
        array = self._textures[name].array
        array.write(elements.tobytes().ljust(self._textures[name].extent.bytes, b"\xff"))

    def read(self, name: int, rows: int) -> np.ndarray:
        """As `Device.read`: words, by target, position and lane."""
        array, extent, _ = self._textures[name]
        texels = np.frombuffer(array.read(), array.dtype).reshape(extent.pages, extent.targets, -1, 4)
        return np.concatenate(list(texels), 1)[:, : rows * extent.width].astype(np.uint32)

    def play(self, stream: bytes) -> None:
        """Carry out the words of commands.py."""
        words, table = iter(np.frombuffer(stream, "<i4").tolist()), []
        for command in words:
            match command:
                case commands._DRAW:
                    self._draw(words, table)
                case commands._TABLE:
                    table = list(islice(words, next(words)))
                case commands._CREATE:
                    self._create(next(words), Extent(*islice(words, len(Extent._fields))))
                case commands._DELETE:
                    self._delete(next(words))
                case commands._DELETE_PROGRAM:
                    self._delete_program(next(words))
                case _:
                    raise ValueError(f"the native player has no command {command}")

    def close(self) -> None:
        """Free everything."""
        for name in list(self._textures):
            self._delete(name)
        for name in list(self._triangles):
            self._delete_program(name)

    def _create(self, name: int, extent: Extent) -> None:
        width, height, pages, targets, itemsize = extent
        array = self._context.gl.texture_array((width, height, pages * targets), 4, dtype=f"u{itemsize}")
        array.filter = (moderngl.NEAREST, moderngl.NEAREST)
        layers = [range(page * targets, (page + 1) * targets) for page in range(pages)]
        self._textures[name] = _Texture(array, extent, [self._context.framebuffer(array, x) for x in layers])

    def _delete(self, name: int) -> None:
        texture = self._textures.pop(name)
        self._context.delete(texture.framebuffers)
        texture.array.release()

    def _delete_program(self, name: int) -> None:
        if triangle := self._triangles.pop(name, None):  # a program that never drew was never linked
            triangle.program.release()
            triangle.release()

    def _draw(self, words: Iterator[int], table: Sequence[int]) -> None:
        program, slot, page, x, y, width, height, _, *counts = islice(words, 11)
        samplers, scalars, values = (list(islice(words, count)) for count in counts)
        target, triangle = self._textures[table[slot]], self._triangles[program]
        self._context.bind(target.framebuffers[page])
        self._context.viewport(x, y, width, height)
        for unit, sampler in enumerate(samplers):
            self._textures[table[sampler]].array.use(unit)
        for place, scalar in zip(scalars[::2], scalars[1::2], strict=True):
            values[place] = table[scalar]
        uniform = triangle.program["u"]
        uniform.write(commands.words(values[: 4 * uniform.array_length]))  # a driver may drop an unused end
        triangle.render(vertices=3)
