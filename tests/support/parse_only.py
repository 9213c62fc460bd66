"""Start `SCRIPT ARGUMENTS` or `-m MODULE ARGUMENTS`, and exit as soon as argparse has accepted them."""

import argparse
import runpy
import sys
from pathlib import Path

parse_args = argparse.ArgumentParser.parse_args


def parse_and_stop(parser, *arguments):
    parse_args(parser, *arguments)
    sys.exit(0)


if __name__ == "__main__":
    argparse.ArgumentParser.parse_args = parse_and_stop
    is_module = sys.argv[1] == "-m"
    del sys.argv[: 1 + is_module]
    sys.path[0] = str(Path.cwd() if is_module else Path(sys.argv[0]).parent)
    (runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
