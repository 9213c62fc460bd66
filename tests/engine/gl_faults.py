"""Making the real WebGL2 context misbehave, as drivers do."""

import contextlib

import pywebgl as pw
from pywebgl._backends.webgl.testing import current_device
from pywebgl._browser import run_script

_WRAP = """(name, wrapper) => {
  const prototype = WebGL2RenderingContext.prototype, real = prototype[name];
  prototype[name] = function (...args) { return wrapper(this, real.bind(this), ...args); };
  return () => { prototype[name] = real; };
}"""


def on_profile(name):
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
