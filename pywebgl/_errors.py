"""The errors that NumPy has no name for."""


class WebGLUnavailableError(RuntimeError):
    """There is no browser, or the browser gives no WebGL2 context."""


class ContextLostError(RuntimeError):
    """The browser took the GPU context away, or WebGL failed in it, and arrays are gone. New ones work."""


class ShaderError(RuntimeError):
    """The driver refused a shader. The message holds its log and the numbered source.

    Also raised by a read, if the driver cut short the loops of a user's kernel.
    """


# What a failing GPU raises. `Backend.holds` tells which values it has destroyed.
FAULTS = (ContextLostError, MemoryError)
