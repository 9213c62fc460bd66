"""One page in a system's own browser, which Playwright cannot drive, with its own display and home."""

import abc
import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from ..downloads.assets import cache_dir
from .chromium import DriverError
from .dead_end import dead_end


class StockTab(abc.ABC):
    """The `Tab` that a `Page` needs. It runs on llvmpipe, and reaches no host but 127.0.0.1."""

    driver: ClassVar[str]
    needs: ClassVar[str]  # what to install
    environment: ClassVar[dict[str, str]] = {}

    @staticmethod
    @abc.abstractmethod
    def _program() -> str | None: ...

    @abc.abstractmethod
    def _arguments(self, home: Path, proxy_port: int) -> list[str]:
        """What comes before the address on the command line. Settings may be written to `home`."""

    @classmethod
    def find(cls) -> str | None:
        """The browser's program, if there is also an Xvfb to show it on."""
        return shutil.which("Xvfb") and cls._program()

    def __init__(self, url: str) -> None:
        program = self.find()
        if not program:
            raise DriverError(f"launch: driver {self.driver!r} needs {self.needs}, and Xvfb on PATH")
        with contextlib.ExitStack() as stack:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            # Each new version brings background services that no setting turns off.
            proxy = stack.enter_context(dead_end())
            self.refused = proxy.refused
            of_the_desktop = ("DISPLAY", "WAYLAND_", "DBUS_", "XDG_")
            env = {name: value for name, value in os.environ.items() if not name.startswith(of_the_desktop)}
            env |= self.environment | {
                "HOME": str(home),
                "DISPLAY": stack.enter_context(self._display()),
                "LIBGL_ALWAYS_SOFTWARE": "1",
                "MESA_SHADER_CACHE_DIR": str(cache_dir() / f"{self.driver}-shaders"),
            }
            self._log = home / "console"
            log = stack.enter_context(self._log.open("wb"))
            self._console = stack.enter_context(self._log.open(encoding="utf-8", errors="replace"))
            command = [program, *self._arguments(home, proxy.port), url]
            self._process = stack.enter_context(_running(command, env=env, stdout=log, stderr=log))
            self._resources = stack.pop_all()

    def death(self) -> str | None:
        return None if self._process.poll() is None else "the browser closed"

    def take_console(self) -> str:
        return self._console.read()

    def close(self) -> None:
        self._resources.close()

    @contextlib.contextmanager
    def _display(self) -> Iterator[str]:
        """The name of a new X display."""
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "640x480x24"]
        with _running(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
            number = xvfb.stdout and xvfb.stdout.readline().strip()
            if not number:
                raise DriverError(f"launch: driver {self.driver!r} is not available: Xvfb did not start")
            yield f":{number.decode()}"


@contextlib.contextmanager
def _running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
