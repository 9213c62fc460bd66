"""Where a model came from, for when the GPU loses the only copy of its weights in memory."""

import os
from pathlib import Path
from typing import Any

from ._files import Bytes, ExternalReader


class Origin:
    def __init__(self, path_or_bytes: Any = None, url: str | None = None) -> None:
        self._path = Path(path_or_bytes).absolute() if isinstance(path_or_bytes, (str, os.PathLike)) else None
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        if url is not None:
            self.advice = f"Load it again: `await InferenceSession.from_url({url!r})`"
        elif self._path is None:
            self.advice = "Make a new InferenceSession. One made from a path reloads by itself"
        else:
            self.advice = (
                f"{str(self._path)!r} or a weight file has changed or gone, so make a new InferenceSession"
            )

    def watching(self, proto: Any, external: ExternalReader) -> tuple[Any, ExternalReader]:
        """The same pair, but noting the state of each file that is read."""
        if (path := self._path) is None:
            return proto, external
        self._stamps[path] = _stamp(path)

        def read(location: str, offset: int, length: int) -> Bytes:
            data = external(location, offset, length)
            self._stamps[path.parent / location] = _stamp(path.parent / location)
            return data

        return proto, read

    def unchanged_path(self) -> Path | None:
        """The model's file, if it and its weight files are as they were read."""
        return self._path if all(_stamp(path) == stamp for path, stamp in self._stamps.items()) else None


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
