"""The command that serves the demo page."""

import argparse
import contextlib
import errno
import signal
import sys
from pathlib import Path

from .assets import AssetError, cache_dir
from .server import Server
from .site import Site, demo_site

_USUAL_PORT = 8000


def main(root: Path) -> None:
    parser = argparse.ArgumentParser(
        description=f"Serve the demo page on 127.0.0.1. Downloads (70 MB) are kept in {cache_dir()}."
    )
    parser.add_argument(
        "--port", type=_port, help=f"default: {_USUAL_PORT}, or any free port if that is taken"
    )
    port = parser.parse_args().port
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a download in progress is cleaned up
    with contextlib.suppress(KeyboardInterrupt):
        try:
            server = _listen(demo_site(), port)
        except (AssetError, OSError) as error:
            sys.exit(f"serve: {error}")
        print(f"Open {server.url} in a browser. Ctrl+C stops the server.", flush=True)
        server.serve_forever()


def _listen(site: Site, port: int | None) -> Server:
    try:
        return Server(site, _USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return Server(site)
        raise OSError(f"cannot listen on port {port or _USUAL_PORT}: {error.strerror}") from None


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)
