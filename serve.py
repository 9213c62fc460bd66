"""Serve the demo page from this checkout: `python serve.py`. It needs Python 3.11 and nothing else."""

import importlib
import sys
import types
from pathlib import Path


def host_module(name: str) -> types.ModuleType:
    """Importing pywebgl needs NumPy, and its host tools do not: load them as a package of their own."""
    package = sys.modules.setdefault("pywebgl_host", types.ModuleType("pywebgl_host"))
    package.__path__ = [str(Path(__file__).resolve().parent / "pywebgl" / "_tools")]
    return importlib.import_module(f"pywebgl_host.{name}")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("serve: Python 3.11 or later is needed")
    host_module("commands.serve").main()
