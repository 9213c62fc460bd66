"""Textures: freed by reference counts into a pool, and reused from it."""

from __future__ import annotations

import gc
import itertools
from collections import deque
from collections.abc import Callable, Sequence

from ..storage import Extent
from . import commands

_SPARE_BYTES = 16 * 2**20
_RUNS_REMEMBERED = 64
# Asking the driver whether an allocation worked is a stall. A smaller one's failure shows at the next read.
_CHECKED_BYTES = 2**20
# Chromium accepts a texture of 1 GiB, and then loses the context at its first use. One of 1023 MiB works.
_MOST_BYTES = 1020 * 2**20
_serials = itertools.count()


class Texture:
    """Holds one value. `content` tells it from every other value, where `name` is used again."""

    __slots__ = ("__weakref__", "content", "extent", "name", "pool")

    def __init__(self, pool: Pool, name: int, extent: Extent) -> None:
        self.pool, self.name, self.extent = pool, name, extent
        self.content: int | bytes = next(_serials)

    def __del__(self) -> None:
        if self.name:
            self.pool.returned.append((self.name, self.extent))

    @property
    def fault(self) -> str:
        """What destroyed the value, if anything is known to have."""
        return self.pool.failure or (self.pool.spoilt.get(self.name, "") if self.name else "overwritten")


class Pool:
    """Commands run in order, so a texture may be handed out again while draws that read it are queued.

    A value is unproven from when its texture is handed out until the driver next reports no error.
    A value that is drawn over is a new one, so an error can have touched only those.

    `allocate(creations, flush)` carries out commands at once, and tells whether the driver accepted them.
    """

    def __init__(self, queue: bytearray, allocate: Callable[[bytes, bool], bool]) -> None:
        self.bytes = 0
        self.limit: int | None = None
        self.poisoned = False
        self.failure = ""  # of the whole context
        self.spoilt: dict[int, str] = {}  # the faults of textures that are deleted, but still referred to
        self.clock = 0  # counts the times that textures were handed out
        # The collector may run at any moment, so finalisers touch this list only.
        self.returned: list[tuple[int, Extent]] = []
        self._queue, self._allocate = queue, allocate
        self._names = itertools.count(1)
        self._existing: dict[int, Extent] = {}
        self._unproven: dict[int, int] = {}
        # A KeyboardInterrupt may leave a name in `_by_age` alone, never in `_spare` alone.
        self._spare: dict[Extent, list[int]] = {}
        self._by_age: dict[int, Extent] = {}
        self._spare_bytes = 0
        self._recent_needs: deque[int] = deque([0], _RUNS_REMEMBERED)

    def texture(self, extent: Extent) -> Texture:
        return Texture(self, self.take([extent], extent.bytes)[0], extent)

    def take(self, extents: Sequence[Extent], total_bytes: int) -> list[int]:
        """Names of textures with unspecified contents: all of them, or none and a MemoryError."""
        self._collect()
        self._recent_needs.append(total_bytes)
        names = [self._reuse(extent) for extent in extents]
        if 0 in names:
            pairs = list(zip(names, extents, strict=True))
            try:
                fresh = iter(self._create([extent for name, extent in pairs if not name]))
            except BaseException:
                self.returned += [pair for pair in pairs if pair[0]]
                self._recent_needs[-1] = 0
                raise
            names = [name or next(fresh) for name in names]
        self.clock += 1
        self._unproven.update(dict.fromkeys(names, self.clock))
        if self.poisoned:
            self._queue += b"".join(map(commands.poison, names))
        return names

    def take_over(self, old: Texture) -> Texture:
        """The same texture for a new value, which is about to be drawn over `old`'s."""
        name, old.name = old.name, 0
        self._unproven[name] = self.clock
        return Texture(self, name, old.extent)

    def trim(self, incoming: int = 0) -> None:
        """Delete the longest unused spares, down to what recent work has needed at one time."""
        self._collect()
        allowed = _SPARE_BYTES + max(self._recent_needs)
        if self.limit is not None:
            allowed = min(allowed, self.limit - incoming - self._used_bytes)
        self._shrink(allowed)

    def empty(self) -> None:
        self._collect()
        self._shrink(0)

    def prove(self, clock: int) -> None:
        """The driver has reported no error in the work on all that was handed out up to `clock`."""
        if clock == self.clock:
            self._unproven.clear()
        else:
            self._unproven = {name: taken for name, taken in self._unproven.items() if taken > clock}

    def drop_unproven(self, fault: str) -> list[int]:
        """Give up the spares and every unproven value. Returns the names of the textures that stay."""
        self.empty()
        for name in list(self._unproven):
            self.spoilt[name] = fault
            self._delete(name)
        return list(self._existing)

    @property
    def _used_bytes(self) -> int:
        return self.bytes - self._spare_bytes

    def _create(self, extents: Sequence[Extent]) -> list[int]:
        size = sum(extent.bytes for extent in extents)
        if self.limit is not None and self._used_bytes + size > self.limit:
            if size <= self.limit:
                self._free_garbage()
            if self._used_bytes + size > self.limit:
                raise MemoryError(
                    f"{size} more bytes of GPU memory would pass the limit of {self.limit}, "
                    f"with {self._used_bytes} in use"
                )
        if size > _MOST_BYTES and (largest := max(extent.bytes for extent in extents)) > _MOST_BYTES:
            raise MemoryError(
                f"an array needs a texture of {largest} bytes, and a browser gives at most {_MOST_BYTES}; "
                "work on it in parts"
            )
        before = self.bytes
        self.trim(size)
        fresh = {next(self._names): extent for extent in extents}
        creations = b"".join(itertools.starmap(commands.create, fresh.items()))
        if size < _CHECKED_BYTES:
            self._queue += creations
        elif not self._allocate(creations, self.bytes < before):  # room just made must be free first
            self._free_garbage()
            self.empty()
            if not self._allocate(creations, True):
                raise MemoryError(
                    f"the browser refused {size} more bytes of GPU memory, with {self.bytes} in use"
                )
        self._existing |= fresh
        self.bytes += size
        return list(fresh)

    def _free_garbage(self) -> None:
        """Python does not know that a reference cycle holds GPU memory, and is in no hurry over it."""
        gc.collect()
        self._collect()

    def _shrink(self, allowed: int) -> None:
        while self._by_age and self._spare_bytes > allowed:
            name, extent = next(iter(self._by_age.items()))
            names = self._spare.get(extent, [])
            if name in names:
                names.remove(name)
            if not names:
                self._spare.pop(extent, None)
            del self._by_age[name]
            self._spare_bytes -= extent.bytes
            self._delete(name)

    def _delete(self, name: int) -> None:
        self._unproven.pop(name, None)
        if (extent := self._existing.pop(name, None)) is not None:
            self.bytes -= extent.bytes
            self._queue += commands.delete(name)

    def _collect(self) -> None:
        while self.returned:
            name, extent = self.returned.pop()
            if name in self.spoilt:
                del self.spoilt[name]
                continue
            self._by_age[name] = extent
            self._spare_bytes += extent.bytes
            self._spare.setdefault(extent, []).append(name)

    def _reuse(self, extent: Extent) -> int:
        names = self._spare.get(extent)
        if not names:
            return 0
        name = names.pop()
        if not names:
            del self._spare[extent]
        del self._by_age[name]
        self._spare_bytes -= extent.bytes
        return name
