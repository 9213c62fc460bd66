"""A windowless OpenGL ES 3 context, from the system's libEGL and nothing else."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_int, c_void_p
from typing import Any

POINTS, TRIANGLES = 0, 4
OUT_OF_MEMORY, DITHER, SCISSOR_TEST = 0x0505, 0x0BD0, 0x0C11
UNSIGNED_BYTE, UNSIGNED_SHORT, UNSIGNED_INT = 0x1401, 0x1403, 0x1405
RGBA8UI, RGBA16UI, RGBA32UI, RGBA_INTEGER = 0x8D7C, 0x8D76, 0x8D70, 0x8D99
TEXTURE0, TEXTURE_2D_ARRAY, MAG_FILTER, MIN_FILTER, NEAREST = 0x84C0, 0x8C1A, 0x2800, 0x2801, 0x2600
FRAMEBUFFER, COLOR_ATTACHMENT0, COLOR = 0x8D40, 0x8CE0, 0x1800
FRAGMENT_SHADER, VERTEX_SHADER, LINK_STATUS = 0x8B30, 0x8B31, 0x8B82
TIME_ELAPSED, QUERY_RESULT = 0x88BF, 0x8866

_RENDERER, _VERSION, _EXTENSIONS = 0x1F01, 0x1F02, 0x1F03
_LIMITS = {
    "texture_side": (0x0D33,),
    "layers": (0x88FF,),
    "targets": (0x8824, 0x8CDF),
    "samplers": (0x8872,),
    "uniform_vectors": (0x8DFD,),
}
_EGL_PLATFORM_DEVICE, _EGL_OPENGL_ES_API, _EGL_MAJOR_VERSION, _EGL_NONE = 0x313F, 0x30A0, 0x3098, 0x3038
_MOST_DEVICES = 64


class NoContext(Exception):
    """EGL is missing, or has no such device."""


def ints(values: Sequence[int]) -> ctypes.Array:
    """A C array."""
    return (c_int * len(values))(*values)


def address(array: Any) -> c_void_p:
    """Where a NumPy array's elements start."""
    return c_void_p(array.ctypes.data)


class Context:
    """`context.Viewport(...)` calls `glViewport`. Integers go as C's `int`, and pointers as ctypes' own."""

    def __init__(self, device: int = 0) -> None:
        try:
            self._find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        except OSError as error:
            raise NoContext(f"{error} (on Debian: apt-get install libegl1)") from None
        self._find.restype = c_void_p
        self._open(device)
        text = self._function("glGetString", c_char_p)
        self.renderer, self.version = text(_RENDERER).decode(), text(_VERSION).decode()
        self.has_timers = b"GL_EXT_disjoint_timer_query" in text(_EXTENSIONS).split()
        self.limits = {name: min(map(self._integer, keys)) for name, keys in _LIMITS.items()}
        self.Disable(DITHER)

    def _open(self, device: int) -> None:
        devices, count = (c_void_p * _MOST_DEVICES)(), c_int()
        self._function("eglQueryDevicesEXT")(_MOST_DEVICES, devices, byref(count))
        if not 0 <= device < count.value:
            raise NoContext(f"EGL has no device {device}: it lists {count.value}")
        get_display = self._function("eglGetPlatformDisplayEXT", c_void_p)
        display = c_void_p(get_display(_EGL_PLATFORM_DEVICE, c_void_p(devices[device]), None))
        if self._function("eglInitialize")(display, None, None):
            self._function("eglBindAPI")(_EGL_OPENGL_ES_API)
            create = self._function("eglCreateContext", c_void_p)
            context = create(display, None, None, ints([_EGL_MAJOR_VERSION, 3, _EGL_NONE]))
            if context and self._function("eglMakeCurrent")(display, None, None, c_void_p(context)):
                return
        error = self._function("eglGetError")()
        raise NoContext(f"EGL's device {device} of {count.value} gave no OpenGL ES 3 context: {error:#x}")

    def _function(self, name: str, result: type = c_int) -> Callable[..., Any]:
        if not (pointer := self._find(name.encode())):
            raise NoContext(f"EGL has no {name}")
        function = ctypes.CFUNCTYPE(result)(pointer)
        function.argtypes = None
        return function

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not name[0].isupper():
            raise AttributeError(name)
        function = vars(self)[name] = self._function(f"gl{name}")
        return function

    def _integer(self, key: int) -> int:
        value = c_int()
        self.GetIntegerv(key, byref(value))
        return value.value

    def new(self, kind: str) -> int:
        """The name of a new one of "Textures", "Framebuffers" or "Queries"."""
        name = c_int()
        getattr(self, f"Gen{kind}")(1, byref(name))
        return name.value

    def log(self, kind: str, name: int) -> str:
        """What the compiler said of a "Shader" or a "Program"."""
        text = ctypes.create_string_buffer(2**14)
        getattr(self, f"Get{kind}InfoLog")(name, len(text), None, text)
        return text.value.decode(errors="replace")
