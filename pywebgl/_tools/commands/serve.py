"""`pywebgl serve`, which is also all that `serve.py` does."""

import argparse
import contextlib
import time
from pathlib import Path
from urllib.parse import quote

from ..downloads.assets import cache_dir
from ..errors import HostError, reported_plainly
from ..sites.offline import SWITCHED_OFF
from ..sites.server import Server
from ..sites.site import Content, demo_site
from . import contents

_USUAL_PORT = 8000
SUMMARY = "serve the demo, or a page of your own, on this machine"


def describe(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Serve the demo, or a page of your own with Python and pywebgl beside it, on 127.0.0.1. "
        f"Downloads are kept in {cache_dir()}."
    )
    parser.add_argument(
        "page",
        nargs="?",
        type=Path,
        metavar="PAGE",
        help="your own Python script, HTML file or folder",
    )
    parser.add_argument(
        "--port", type=_port, help=f"default: {_USUAL_PORT}, or any free port if that is taken"
    )
    contents.describe(parser)


def execute(options: argparse.Namespace) -> int:
    page = contents.page_at("serve", options.page) if options.page else None
    runtime = contents.runtime(options, page) | SWITCHED_OFF
    server = _listen(page.live_site(runtime) if page else demo_site(runtime), options.port)
    # Ctrl+C can be swallowed by a thread that is starting others, so this one only waits.
    with contextlib.suppress(KeyboardInterrupt), server:
        url = server.url + (quote(page.entry) if page else "")
        print(f"Open {url} in a browser. Ctrl+C stops the server.", flush=True)
        while True:
            time.sleep(0.5)
    return 0


def parser() -> argparse.ArgumentParser:
    """The parser of `serve.py`."""
    alone = argparse.ArgumentParser()
    describe(alone)
    return alone


def main() -> None:
    with reported_plainly():
        execute(parser().parse_args())


def _listen(site: dict[str, Content], port: int | None) -> Server:
    try:
        return Server(site, _USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:  # Windows reports a port that is taken or reserved in more than one way
            return Server(site)
        raise HostError(f"serve: cannot listen on port {port}: {error.strerror}") from None


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)
