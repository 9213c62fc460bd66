"""The `pywebgl` command. Each subcommand is a module with `SUMMARY`, `describe` and `execute`."""

import argparse
import sys

from ..errors import reported_plainly
from ..sites.wheel import VERSION
from . import build, doctor, run, serve

_SUBCOMMANDS = {"serve": serve, "build": build, "run": run, "doctor": doctor}
_EXAMPLES = """\
examples:
  pywebgl serve                       try the demo in your browser
  pywebgl serve app.py                try your script as a page
  pywebgl build site --page app.py    write it as a site for a static host
  pywebgl build site --runtime-only   add Python and pywebgl to your own site
  pywebgl run train.py --epochs 3     run a script on WebGL, with no window

`pywebgl COMMAND --help` describes each command.

environment:
  PYWEBGL_CACHE      the folder for downloads
  PYWEBGL_CHROMIUM   a Chromium or Chrome that is not on PATH"""


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="pywebgl",
        description="Serve, publish and run Python that uses the browser's GPU.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    whole.add_argument("--version", action="version", version=f"pywebgl {VERSION}")
    commands = whole.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, module in _SUBCOMMANDS.items():
        module.describe(commands.add_parser(name, help=module.SUMMARY))
    return whole


def main() -> None:
    options = parser().parse_args()
    if options.command is None:
        parser().print_help(sys.stderr)
        sys.exit(2)
    with reported_plainly():
        sys.exit(_SUBCOMMANDS[options.command].execute(options))
