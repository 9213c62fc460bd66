"""Serve the page that runs the training examples: `python examples/serve_training.py`."""

import contextlib
from pathlib import Path

from fashion_mnist import FILES

from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import DEMO, Site, python_files

EXAMPLES = Path(__file__).resolve().parent
DATA = [*FILES, "resnet18", "chelsea.png", "coffee.png", "rocket.jpg"]


def site() -> Site:
    return {
        **python_files(),
        **folder_files(EXAMPLES),
        **{f"data/{name}": asset(name) for name in DATA},
        "resnet.py": DEMO / "python/resnet.py",
        "index.html": EXAMPLES / "training.html",
    }


if __name__ == "__main__":
    server = Server(site())
    print(f"Open {server.url} in a browser. Ctrl+C stops the server.", flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()
