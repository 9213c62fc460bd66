"""`pywebgl run`: a script in a worker of headless Chromium, with this machine's files and terminal.

The worker (`page/`) calls the host for each thing that it needs from outside. `files` and
`terminal` answer them, and `script` sees the run through.
"""

import argparse
import sys
from pathlib import Path

from ...browser import chromium
from ...errors import HostError
from .script import Script, run_script

SUMMARY = "run a script on WebGL in headless Chromium"


def describe(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--driver DRIVER] [--wheel FILE] [--torch] SCRIPT [ARGUMENT ...]"
    parser.description = (
        "Run a script under Pyodide in headless Chromium, with pywebgl, NumPy and protobuf. As with `python "
        "SCRIPT`, it has your files, environment and terminal, and its exit status is passed on. It may use "
        "`await` at the top level. This needs the `host` extra and Chromium; `pywebgl doctor` checks both."
    )
    parser.add_argument(
        "--driver",
        choices=chromium.BEST_FIRST,
        help="what WebGL runs on: the GPU, or a software renderer (default: the first of these that works)",
    )
    parser.add_argument(
        "--wheel",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="also install this wheel, pure Python or built for Pyodide; repeatable",
    )
    parser.add_argument("--torch", action="store_true", help="make `import torch` give pywebgl.torch")
    # One positional, so that everything from the script's name on stays as typed, `--` included.
    parser.add_argument(
        "script", nargs=argparse.PARSER, metavar="SCRIPT", help="a Python file; what follows is its sys.argv"
    )


def execute(options: argparse.Namespace) -> int:
    name, *arguments = options.script[options.script[0] == "--" :]
    for path in (Path(name), *options.wheel):
        if not path.is_file():
            raise HostError(f"run: {path} is a folder" if path.is_dir() else f"run: there is no file {path}")
    for wheel in options.wheel:
        if not wheel.name.endswith(("-none-any.whl", "_wasm32.whl")):
            raise HostError(f"run: {wheel} is not a wheel for Pyodide: *-none-any.whl or *_wasm32.whl")
    with chromium.playwright_session() as playwright:
        if options.driver:
            browser = chromium.launch(playwright, options.driver)
        else:
            driver, browser = chromium.launch_best(playwright)
            if driver != "gpu":
                print(f"pywebgl: no GPU was found, so WebGL runs in software, on {driver}", file=sys.stderr)
        return run_script(browser, Script(name, arguments, options.wheel, options.torch))
