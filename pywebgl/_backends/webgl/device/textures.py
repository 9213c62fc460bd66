"""Textures: freed by reference counts into a pool, and reused from it."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Sequence

from ..storage import Extent
from . import commands

_SPARE_BYTES = 16 * 2**20
_RUNS_REMEMBERED = 64
_serials = itertools.count()


class Texture:
    """Holds one value. `content` tells it from every other value, where `name` is used again."""

    __slots__ = ("__weakref__", "content", "extent", "name", "pool")

    def __init__(self, pool: Pool, name: int, extent: Extent) -> None:
        self.pool, self.name, self.extent = pool, name, extent
        self.content: int | bytes = next(_serials)

    def __del__(self) -> None:
        self.pool.returned.append((self.name, self.extent))


class Pool:
    """Commands run in order, so a texture may be handed out again while draws that read it are queued."""

    def __init__(self, queue: bytearray) -> None:
        self.bytes = 0
        self.limit: int | None = None
        self.poisoned = False
        # The collector may run at any moment, so finalisers touch this list only.
        self.returned: list[tuple[int, Extent]] = []
        self._queue = queue
        self._names = itertools.count(1)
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
            missing = sum(extent.bytes for name, extent in zip(names, extents, strict=True) if not name)
            if self.limit is not None and self.bytes - self._spare_bytes + missing > self.limit:
                self.returned += [pair for pair in zip(names, extents, strict=True) if pair[0]]
                raise MemoryError(
                    f"{missing} more bytes of GPU memory would pass the limit of {self.limit}, "
                    f"with {self.bytes - self._spare_bytes} in use"
                )
            self.trim(missing)
            names = [name or self._create(extent) for name, extent in zip(names, extents, strict=True)]
        if self.poisoned:
            self._queue += b"".join(map(commands.poison, names))
        return names

    def trim(self, incoming: int = 0) -> None:
        """Delete the longest unused spares, down to what recent work has needed at one time."""
        self._collect()
        allowed = _SPARE_BYTES + max(self._recent_needs)
        if self.limit is not None:
            allowed = min(allowed, self.limit - incoming - (self.bytes - self._spare_bytes))
        self._shrink(allowed)

    def empty(self) -> None:
        self._collect()
        self._shrink(0)

    def _shrink(self, allowed: int) -> None:
        while self._by_age and self._spare_bytes > allowed:
            name = next(iter(self._by_age))
            extent = self._by_age.pop(name)
            self._spare[extent].remove(name)
            if not self._spare[extent]:
                del self._spare[extent]
            self._spare_bytes -= extent.bytes
            self.bytes -= extent.bytes
            self._queue += commands.delete(name)

    def _collect(self) -> None:
        while self.returned:
            name, extent = self.returned.pop()
            self._spare.setdefault(extent, []).append(name)
            self._by_age[name] = extent
            self._spare_bytes += extent.bytes

    def _reuse(self, extent: Extent) -> int:
        names = self._spare.get(extent)
        if not names:
            return 0
        name = names.pop()
        del self._by_age[name]
        self._spare_bytes -= extent.bytes
        return name

    def _create(self, extent: Extent) -> int:
        name = next(self._names)
        self.bytes += extent.bytes
        self._queue += commands.create(name, extent)
        return name
