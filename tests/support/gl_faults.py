"""Making the real WebGL2 context misbehave, as drivers do."""

import contextlib
import gc
import sys

from webgl_device import current_device

import pywebgl as pw
from pywebgl._browser import run_script

_WRAP = """(name, wrapper) => {
  const prototype = WebGL2RenderingContext.prototype, real = prototype[name];
  prototype[name] = function (...args) { return wrapper(this, real.bind(this), ...args); };
  return () => { prototype[name] = real; };
}"""


def on_profile(name):
    if sys.platform != "emscripten":  # under benchmarks.native
        return False
    import js

    return f"profile={name}" in js.location.search


def lose_context():
    current_device().player.gl.getExtension("WEBGL_lose_context").loseContext()


def drop_context():
    """Lose the context and have that noticed, so that the next use opens another."""
    probe = pw.asarray([1])
    lose_context()
    with contextlib.suppress(pw.ContextLostError):
        probe.numpy()


@contextlib.contextmanager
def faulty_driver(**wrappers):
    """A new context, whose named methods go through JavaScript functions `(gl, real, ...args)`."""
    drop_context()
    undo = [run_script(_WRAP)(name, run_script(wrapper)) for name, wrapper in wrappers.items()]
    try:
        yield
    finally:
        for restore in undo:
            restore()
        drop_context()


# Counts a context's calls, and makes one of them the moment of a fault.
_TRIPWIRE = """(gl, at, fault) => {
  const lose = gl.getExtension("WEBGL_lose_context"), own = { ...Object.getOwnPropertyDescriptors(gl) };
  const prototype = WebGL2RenderingContext.prototype;
  const names = Object.keys(prototype).filter(
    (name) => typeof Object.getOwnPropertyDescriptor(prototype, name).value === "function");
  const asked = { isContextLost: false, getError: 0, getExtension: null };
  let calls = 0, hushed = false;
  for (const name of names) {
    const real = gl[name].bind(gl);
    gl[name] = (...args) => {
      if (name in asked) return hushed ? asked[name] : real(...args);
      if (calls++ === at) {
        if (fault === "exception") throw new Error("tripped");
        lose.loseContext();
        hushed = fault === "silent loss";
        setTimeout(() => (hushed = false));
      }
      return real(...args);
    };
  }
  return () => {
    names.forEach((name) => (name in own ? (gl[name] = own[name].value) : delete gl[name]));
    return calls;
  };
}"""


@contextlib.contextmanager
def fault_at(call, fault="loss"):
    """A "loss", "silent loss" or "exception" at that GL call. Yields a list that gets the number of calls.

    A silent loss is denied by the context until the next task, as after a real GPU reset.
    """
    calls, disarm = [], run_script(_TRIPWIRE)(current_device().player.gl, call, fault)
    try:
        yield calls
    finally:
        calls.append(disarm())


_SHORTAGE = """(gl, room) => {
  const names = ["texStorage3D", "deleteTexture", "getError"], own = { ...gl };
  const [allocate, free, getError] = names.map((name) => gl[name].bind(gl));
  const sizes = new Map(), bytes = { [gl.RGBA8UI]: 4, [gl.RGBA16UI]: 8, [gl.RGBA32UI]: 16 };
  let failed = false;
  gl.texStorage3D = (...args) => {
    const size = bytes[args[2]] * args[3] * args[4] * args[5];
    if (size > room) return void (failed = true);
    room -= size;
    sizes.set(gl.getParameter(gl.TEXTURE_BINDING_2D_ARRAY), size);
    allocate(...args);
  };
  gl.deleteTexture = (texture) => ((room += sizes.get(texture) ?? 0), free(texture));
  const restore = (name) => (name in own ? (gl[name] = own[name]) : delete gl[name]);
  gl.getError = () => getError() || (failed ? ((failed = false), gl.OUT_OF_MEMORY) : 0);
  // An error stays set until it is asked for.
  return () => (failed ? names.slice(0, 2) : names).forEach(restore);
}"""


@contextlib.contextmanager
def gpu_with_room(size):
    """Allocations past `size` more bytes leave their texture without storage, and set OUT_OF_MEMORY."""
    gc.collect()
    device = current_device()
    device.pool.empty()
    device.flush()
    undo = run_script(_SHORTAGE)(device.player.gl, size)
    try:
        yield
    finally:
        undo()
