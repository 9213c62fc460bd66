"""One page in WebKitGTK's MiniBrowser, which has Safari's engine."""

from pathlib import Path
from typing import ClassVar

from .stock import StockTab

# It is on no PATH. Debian has it in the first place, and others in the second.
_PLACES = ("lib/*/webkit*gtk-*/MiniBrowser", "lib*/webkit*gtk-*/MiniBrowser")


class WebKitTab(StockTab):
    """Without `offscreen_webgl` it is as WebKitGTK comes: only a canvas element has WebGL."""

    driver, needs = "webkit", "WebKitGTK's MiniBrowser (on Debian: webkit2gtk-driver)"
    environment: ClassVar = {
        "NO_AT_BRIDGE": "1",  # there is no desktop
        "GSETTINGS_BACKEND": "memory",
        "LC_ALL": "C",  # under C.UTF-8 the page's language is "C", which Intl refuses
    }

    def __init__(self, url: str, *, offscreen_webgl: bool = True) -> None:
        self._offscreen_webgl = offscreen_webgl
        super().__init__(url)

    @staticmethod
    def _program() -> str | None:
        return next((str(path) for place in _PLACES for path in sorted(Path("/usr").glob(place))), None)

    def _arguments(self, home: Path, proxy_port: int) -> list[str]:
        return [
            f"--proxy=http://127.0.0.1:{proxy_port}",
            "--ignore-host=127.0.0.1",
            "--ignore-host=localhost",
            "--enable-write-console-messages-to-stdout=true",
            f"--features={'+' if self._offscreen_webgl else '-'}AllowWebGLInWorkers",
        ]

    def death(self) -> str | None:
        crashed = b"WebProcess CRASHED" in self._log.read_bytes()  # the window stays open
        return "the page crashed, perhaps for lack of memory" if crashed else super().death()
