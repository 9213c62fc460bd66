"""The errors that NumPy has no name for, and the one way to try again after a fault of the GPU."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")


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


def retried(work: Callable[[], T], recover: Callable[[], bool]) -> T:
    """`work()`. After a fault, `recover()` says whether to try once more, or raises a better error."""
    try:
        return work()
    except FAULTS:
        if not recover():
            raise
    return work()


async def retried_async(work: Callable[[], Awaitable[T]], recover: Callable[[], bool]) -> T:
    try:
        return await work()
    except FAULTS:
        if not recover():
            raise
    return await work()
