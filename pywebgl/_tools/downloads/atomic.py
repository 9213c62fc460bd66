"""Write a file so that it appears whole or not at all, and clear up after a writer that was killed."""

import contextlib
import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

_PREFIX, _NAME = ".partial-", "data"
_turns: dict[Path, threading.Lock] = {}


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears at `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path.parent)
    with _lock(path.parent), tempfile.TemporaryDirectory(None, _PREFIX, path.parent) as folder:
        partial = Path(folder, _NAME)
        with partial.open("wb") as file:
            yield file
        partial.replace(path)


@contextlib.contextmanager
def one_at_a_time(work: Path) -> Iterator[None]:
    """Other threads and processes that name the same `work` wait here, and can then use its result."""
    marker = work.with_name(f"{work.name}.lock")
    with _turns.setdefault(work, threading.Lock()):
        marker.mkdir(parents=True, exist_ok=True)
        with _lock(marker, alone=True):
            try:
                yield
            finally:
                with contextlib.suppress(OSError):
                    marker.rmdir()


def remove_abandoned(folder: Path) -> None:
    """Delete the unfinished files that dead processes left in `folder`."""
    for partial in folder.glob(f"{_PREFIX}*"):
        with _lock(folder, alone=True, wait=False) as nobody_writes, contextlib.suppress(OSError):
            # Where there are no locks, a day's rest shows that the writer is gone.
            if not partial.is_symlink() and (nobody_writes or partial.stat().st_mtime < time.time() - 86400):
                (partial / _NAME).unlink(missing_ok=True)
                partial.rmdir()


@contextlib.contextmanager
def _lock(folder: Path, *, alone: bool = False, wait: bool = True) -> Iterator[bool]:
    """Whether the lock was had. Writers share it, and the system frees it however they end."""
    with contextlib.ExitStack() as stack:
        held = False
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):
                stack.callback(os.close, number := os.open(folder, os.O_RDONLY))
                fcntl.flock(
                    number, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | (0 if wait else fcntl.LOCK_NB)
                )
                held = True
        yield held
