"""Time real ONNX models in a browser, and print the figures."""

import argparse
import io
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Playwright, sync_playwright

from pywebgl._tools.browser import chromium
from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites import site

from . import real_models
from .report import table
from .stage import PAGE_FILES, library_files, open_page, other_checkout

_LENGTHS = (128, 125, 97, 64, 31, 13, 12, 11)


def _cases(name: str) -> list[tuple[real_models.Feed, Any]]:
    """Feeds, each with the first output to expect."""
    if name == "distilgpt2":
        return [(real_models.prompt(), np.array(real_models.greedy_reference(20)))]
    if name == "piper":
        feeds = [real_models.speech(1)]
    elif name == "resnet18":
        feeds = [real_models.photo("chelsea.png", 224, 224)]
    else:
        feeds = [real_models.sentences(length) for length in _LENGTHS]
    return [(feed, real_models.reference(name, feed)[0]) for feed in feeds]


def _site(name: str, checkout: Path | None) -> site.Site:
    cases, arrays = _cases(name), io.BytesIO()
    named = [feed | {"expected": expected} for feed, expected in cases]
    np.savez(arrays, **{f"{at}:{key}": x for at, case in enumerate(named) for key, x in case.items()})
    return {
        **PAGE_FILES,
        **library_files("python", checkout),
        **real_models.model_files(name),
        **({"model.safetensors": asset(name)} if name == "resnet18" else {}),
        "cases.npz": arrays.getvalue(),
    }


def _measure(playwright: Playwright, driver: str, name: str, checkout: Path | None) -> None:
    """In a new browser, so that the heap and the programs are this model's alone."""
    files = _site(name, checkout)
    with chromium.launch(playwright, driver) as browser, open_page(browser, files, "python.js") as page:
        try:
            rows = json.loads(page.call("measureOnnx", name))
        finally:
            print(page.tab.take_console(), file=sys.stderr)
        print(f"\n### {name} on `{chromium.renderer(browser)}`\n")
        print(table(["Figure", "Measured"], rows), flush=True)


def main() -> None:
    """A wrong result raises."""
    names = ["minilm", "resnet18", "distilgpt2", "piper"]
    parser = argparse.ArgumentParser("python -m benchmarks.onnx_figures", description=__doc__)
    parser.add_argument("--model", action="append", choices=names, help="repeatable (default: all)")
    parser.add_argument("--driver", action="append", choices=chromium.DRIVERS, help="(default: all present)")
    parser.add_argument("--checkout", type=other_checkout, help="measure that checkout's pywebgl instead")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        for driver in options.driver or chromium.present_drivers():
            for name in options.model or names:
                _measure(playwright, driver, name, options.checkout)


if __name__ == "__main__":
    main()
