"""What a run may have to wait for, and the two ways to wait: blocking, and leaving the page responsive."""

from collections.abc import Awaitable, Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from .._arrays import Array, core
from .._ir import Backend
from .._lazy import state

T = TypeVar("T")


class Read(NamedTuple):
    """Answered with the arrays' values."""

    arrays: list[Array]


class Drain(NamedTuple):
    """An operator is about to read something made from these arrays."""

    arrays: list[Array]


class Link(NamedTuple):
    """A segment is about to run, and may have programs to compile."""

    warm_up: Callable[[], Awaitable[None]]


Waiting = Generator[Read | Drain | Link, Any, T]


@contextmanager
def on_backend(backend: Backend) -> Iterator[None]:
    """A session stays where its weights are, whichever backend new arrays now go to."""
    previous, state.backend = state.backend, backend
    try:
        yield
    finally:
        state.backend = previous


def finish(work: Waiting[T], backend: Backend) -> T:
    answer = None
    with on_backend(backend):
        while True:
            try:
                request = work.send(answer)
            except StopIteration as done:
                return done.value
            answer = core.read(request.arrays) if isinstance(request, Read) else None


async def finish_async(work: Waiting[T], backend: Backend) -> T:
    answer = None
    while True:
        try:
            with on_backend(backend):
                request = work.send(answer)
        except StopIteration as done:
            return done.value
        answer = None
        if isinstance(request, Read):
            answer = await core.read_async(request.arrays)
        elif isinstance(request, Drain):
            await core.read_async(sorted(request.arrays, key=lambda x: x.size)[:1])
        elif backend is state.backend:  # otherwise the plan would be traced for the wrong backend
            await request.warm_up()
