"""`pywebgl run`: a script in a worker of headless Chromium, with this machine's files and terminal.

The worker (`page/`) calls the host for each thing that it needs from outside. `files` and
`terminal` answer them, and `script` sees the run through.
"""

import argparse
import sys
from pathlib import Path

from ...browser import chromium
from ...errors import HostError
from .. import contents
from .script import Script, run_script

SUMMARY = "run a script on WebGL in headless Chromium"


def describe(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION ...] SCRIPT [ARGUMENT ...]"
    parser.description = (
        "Run a script under Pyodide in headless Chromium, with pywebgl, NumPy, protobuf and the "
        "dependencies in its PEP 723 header. As with `python SCRIPT`, it has your files, environment and "
        "terminal, and its exit status is passed on. It may use `await` at the top level. This needs the "
        "`host` extra and Chromium; `pywebgl doctor` checks both."
    )
    parser.add_argument(
        "--driver",
        choices=chromium.BEST_FIRST,
        help="what WebGL runs on: the GPU, or a software renderer (default: the first of these that works)",
    )
    contents.describe(parser, models=False)
    parser.add_argument("--torch", action="store_true", help="make `import torch` give pywebgl.torch")
    # One positional, so that everything from the script's name on stays as typed, `--` included.
    parser.add_argument(
        "script", nargs=argparse.PARSER, metavar="SCRIPT", help="a Python file; what follows is its sys.argv"
    )


def execute(options: argparse.Namespace) -> int:
    name, *arguments = options.script[options.script[0] == "--" :]
    if not (path := Path(name)).is_file():
        raise HostError(f"run: {path} is a folder" if path.is_dir() else f"run: there is no file {path}")
    chromium.playwright_version()  # if it is missing, say so before the long work
    python = contents.python_for(options, path)
    with chromium.playwright_session() as playwright:
        if options.driver:
            browser = chromium.launch(playwright, options.driver)
        else:
            driver, browser = chromium.launch_best(playwright)
            if driver != "gpu":
                print(f"pywebgl: no GPU was found, so WebGL runs in software, on {driver}", file=sys.stderr)
        return run_script(browser, Script(name, arguments, python, options.torch))
