"""This machine's files, as the calls that `page/files.js` makes. A write reaches the disk at once."""

import os
import stat
import sys
from pathlib import PurePath
from typing import Any

_WINDOWS = sys.platform == "win32"
_ACCESS = (os.O_RDONLY, os.O_WRONLY, os.O_RDWR)


def page_path(path: str) -> str:
    """An absolute path as the page spells it. Only Windows differs: `C:\\data` is `/C:/data`."""
    return "/" * _WINDOWS + PurePath(path).as_posix()


def _native(path: str) -> str:
    return path[1:] + "/" * (path.count("/") == 1) if _WINDOWS else path


class Files:
    """A `target` is a path, or the number of an open file."""

    def __init__(self) -> None:
        self._open: set[int] = set()
        self._umask = os.umask(0o077)
        os.umask(self._umask)

    def close(self) -> None:
        while self._open:
            os.close(self._open.pop())

    def status(self, target: str | int) -> dict[str, Any]:
        found = os.fstat(target) if isinstance(target, int) else os.lstat(_native(target))
        times = {name: 1000 * getattr(found, f"st_{name}") for name in ("atime", "mtime", "ctime")}
        return {"mode": found.st_mode, "nlink": found.st_nlink, "size": found.st_size, **times}

    def entries(self, path: str) -> list[tuple[str, int]]:
        """Each name in a folder, with its kind, which spares the page a call for every one."""
        with os.scandir(_native(path)) as entries:
            return [
                (
                    one.name,
                    stat.S_IFLNK if one.is_symlink() else stat.S_IFDIR if one.is_dir() else stat.S_IFREG,
                )
                for one in entries
            ]

    def create(self, path: str, mode: int) -> None:
        if stat.S_ISDIR(mode):
            os.mkdir(_native(path), stat.S_IMODE(mode))
        else:  # private until `set_first_mode`
            os.close(os.open(_native(path), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))

    def set_first_mode(self, path: str, mode: int) -> None:
        self.set_mode(path, mode & ~self._umask)

    def set_mode(self, path: str, mode: int) -> None:
        os.chmod(_native(path), stat.S_IMODE(mode))

    def set_times(self, path: str, accessed: float | None, modified: float | None) -> None:
        old = os.stat(_native(path))
        accessed = old.st_atime if accessed is None else accessed / 1000
        os.utime(_native(path), (accessed, old.st_mtime if modified is None else modified / 1000))

    def set_size(self, target: str | int, size: int) -> None:
        os.truncate(target if isinstance(target, int) else _native(target), size)

    def rename(self, old: str, new: str) -> None:
        os.replace(_native(old), _native(new))

    def unlink(self, path: str) -> None:
        os.unlink(_native(path))

    def rmdir(self, path: str) -> None:
        os.rmdir(_native(path))

    def symlink(self, target: str, path: str) -> None:
        os.symlink(target, _native(path))

    def readlink(self, path: str) -> str:
        return os.readlink(_native(path))

    def open(self, path: str, access: int, append: bool) -> int:
        number = os.open(_native(path), _ACCESS[access] | os.O_APPEND * append | getattr(os, "O_BINARY", 0))
        self._open.add(number)
        return number

    def release(self, number: int) -> None:
        self._open.remove(number)
        os.close(number)

    def read(self, number: int, position: int, length: int) -> bytes:
        os.lseek(number, position, os.SEEK_SET)
        return os.read(number, length)

    def write(self, number: int, position: int, data: bytes) -> int:
        os.lseek(number, position, os.SEEK_SET)
        return os.write(number, data)
