"""`pywebgl doctor`: try each thing that the other commands need, and say how to get what is missing."""

import argparse
import platform
import re
import subprocess
import tempfile
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..browser import chromium
from ..downloads.assets import cache_dir
from ..errors import HostError
from ..sites.bytecode import deno
from ..sites.site import python_files
from ..sites.wheel import VERSION
from .run.script import Script, run_script

if TYPE_CHECKING:
    from playwright.sync_api import Playwright

SUMMARY = "check that this machine has what the other commands need"

_PROBE = """\
import sys
import numpy as np
import pywebgl as pw

x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7
np.testing.assert_array_equal((pw.asarray(x) @ pw.asarray(x)).numpy(), x @ x)
assert pw.stats()["draws"], "WebGL drew nothing"
with open(sys.argv[1], "w") as report:
    print(f"Python {sys.version.split()[0]}, NumPy {np.__version__}", end="", file=report)
"""


def describe(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Check the downloads, Playwright, Chromium and each WebGL driver, then multiply two matrices in the "
        "browser. The exit status is 0 if `pywebgl run` works."
    )


def execute(options: argparse.Namespace) -> int:
    print(f"pywebgl {VERSION} on Python {platform.python_version()}, {platform.platform()}")
    has_runtime = _check("runtime", _runtime)
    _check("bytecode", _compiler, needed=False)
    works = False
    if _check("playwright", chromium.playwright_version):
        with chromium.playwright_session() as playwright:
            if _check("chromium", partial(chromium.executable, playwright)):
                drivers = [
                    driver
                    for driver in chromium.BEST_FIRST
                    if _check(driver, partial(_renderer, playwright, driver), needed=False)
                ]
                if has_runtime:
                    works = _check("run", partial(_probe, playwright, drivers))
    if works:
        print("Everything that is needed works.")
    else:
        print("`serve` and `build` work, and `run` does not." if has_runtime else "The runtime is missing.")
    return 0 if works else 1


def _check(subject: str, attempt: Callable[[], str], *, needed: bool = True) -> bool:
    try:
        verdict, text = "ok", attempt()
    except (HostError, OSError) as error:
        verdict, text = "FAILED" if needed else "absent", re.sub(r"^\w+: ", "", str(error))
    print(f"{verdict:8}{subject:15}{textwrap.indent(text, ' ' * 23).lstrip()}", flush=True)
    return verdict == "ok"


def _runtime() -> str:
    python_files()
    return f"Pyodide and NumPy are in {cache_dir()}"


def _compiler() -> str:
    done = subprocess.run([deno(), "--version"], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise HostError(f"doctor: Deno does not start, so pages get no bytecode: {done.stderr.strip()}")
    return f"Pyodide makes it under {done.stdout.splitlines()[0]}"


def _renderer(playwright: "Playwright", driver: str) -> str:
    with chromium.launch(playwright, driver) as browser:
        return f"{chromium.renderer(browser)}, in Chromium {browser.version}"


def _probe(playwright: "Playwright", drivers: list[str]) -> str:
    if not drivers:
        raise HostError("doctor: Chromium has WebGL2 on none of the drivers")
    with tempfile.TemporaryDirectory() as folder, chromium.launch(playwright, drivers[0]) as browser:
        script, report = Path(folder, "probe.py"), Path(folder, "report.txt")
        script.write_text(_PROBE)
        if status := run_script(browser, Script(str(script), [str(report)], python_files(precompile=True))):
            raise HostError(f"doctor: the test script ended with status {status} on {drivers[0]}")
        return f"a matrix product is right on {drivers[0]}, under {report.read_text()}"
