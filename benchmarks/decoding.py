"""Time SmolLM2-135M's greedy decoding in a browser, beside ONNX Runtime Web's WebAssembly."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from playwright.sync_api import Browser, sync_playwright
from transformers import AutoModelForCausalLM, AutoTokenizer

from pywebgl._tools.browser import chromium

from .contenders import THREADS
from .decoder_export import KINDS, exported
from .real_models import PASSAGE
from .report import table
from .stage import PAGE_FILES, isolated_pages, library_files, open_page

_MODEL, _COMMIT = "HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac"
_DTYPES = ("float32", "float16", "q8", "q4")
_PEERS = tuple(f"ort-{kind}" for kind in KINDS)
_SHORT_PROMPT, _LONG_PROMPT = 12, 256
_COLUMNS = [
    *("Runtime", "Tokens a second", "Tokens that agree", "First token, s", "Again, s"),
    *("Draws", "Python, ms", "Textures, MB", "After the long prompts, MB", "Heap growth, MB", "Load, s"),
]


class _Task:
    """The prompts, and `transformers` as the judge of what follows the short one."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.folder = Path(
            snapshot_download(_MODEL, revision=_COMMIT, allow_patterns=["*.json", "*.safetensors"])
        )
        self.tokenizer = AutoTokenizer.from_pretrained(self.folder)
        self.model = AutoModelForCausalLM.from_pretrained(self.folder, dtype=torch.float32)
        self.short = self.tokenizer.encode(PASSAGE)[:_SHORT_PROMPT]
        # They start differently, so that the second finds nothing of use in the cache.
        self.long = [
            self.tokenizer.encode(f"{x}: {PASSAGE} {PASSAGE}")[:_LONG_PROMPT] for x in ("One", "Two")
        ]

    def agreement(self, name: str, tokens: list[int]) -> str:
        """How many tokens are the ones that float32 would choose after those before. Too few raise."""
        with torch.no_grad():
            chosen = (
                self.model(torch.tensor([self.short + tokens])).logits[0, len(self.short) - 1 : -1].argmax(-1)
            )
        same = int((chosen == torch.tensor(tokens)).sum())
        if len(tokens) != self.count or same < (self.count if "float" in name else self.count / 3):
            raise AssertionError(f"{name} is wrong: {self.tokenizer.decode(tokens)!r}")
        return f"{same} of {len(tokens)}"


def _ours(browser: Browser, task: _Task, dtype: str) -> dict[str, Any]:
    files = {**PAGE_FILES, **library_files("python"), **{f"model/{x.name}": x for x in task.folder.iterdir()}}
    short, *long = map(task.tokenizer.decode, [task.short, *task.long])
    with open_page(browser, files, "python.js") as page:
        try:
            found = json.loads(page.call("measureDecoding", dtype, short, long, task.count))
        finally:
            print(page.tab.take_console(), end="", file=sys.stderr)
    return {**found, "tokens": found["tokens"][len(task.short) :]}


def _theirs(browser: Browser, task: _Task, kind: str, threads: int) -> dict[str, Any]:
    files, config = (
        {**PAGE_FILES, **library_files("ort-wasm"), "model.onnx": exported(task.folder, kind)},
        task.model.config,
    )
    cache = [1, config.num_key_value_heads, 0, config.head_dim]
    with isolated_pages(), open_page(browser, files, "ort_decoding.js") as page:
        return dict(page.call("measure", threads, cache, task.short, task.long, task.count))


def _row(name: str, found: dict[str, Any], task: _Task) -> list[str]:
    units = {"draws": 1, "python_ms": 1, "texture_bytes": 1e6, "later_texture_bytes": 1e6}
    units |= {"heap_bytes": 1e6, "load_s": 1}
    return [
        name,
        f"{1000 / found['token_ms']:.1f}",
        task.agreement(name, found["tokens"]),
        *(f"{ms / 1000:.1f}" for ms in found["first_ms"]),
        *(f"{found[key] / unit:.1f}" if key in found else "" for key, unit in units.items()),
    ]


def main() -> None:
    """Wrong tokens raise."""
    parser = argparse.ArgumentParser("python -m benchmarks.decoding", description=__doc__)
    parser.add_argument("--only", action="append", choices=_DTYPES + _PEERS, help="repeatable (default: all)")
    parser.add_argument("--driver", action="append", choices=chromium.DRIVERS, help="(default: all present)")
    parser.add_argument("--tokens", type=int, default=24, help="how many to time (default: 24)")
    options = parser.parse_args()
    task, names = _Task(options.tokens), options.only or _DTYPES + _PEERS
    peers: dict[str, dict[str, Any]] = {}  # they use no GPU, so one measurement serves every driver
    with sync_playwright() as playwright:
        for driver in options.driver or chromium.present_drivers():
            ours = {}
            for dtype in [name for name in names if name in _DTYPES]:
                with chromium.launch(playwright, driver) as browser:
                    ours[f"pywebgl {dtype}"] = _ours(browser, task, dtype)
            for kind in [] if peers else [name.removeprefix("ort-") for name in names if name in _PEERS]:
                for threads in sorted({1, THREADS}):
                    with chromium.launch(playwright, driver) as browser:
                        peers[f"ORT {kind}, threads: {threads}"] = _theirs(browser, task, kind, threads)
            print(f"\n### SmolLM2-135M on {driver}; first tokens follow a prompt of {_LONG_PROMPT}\n")
            print(table(_COLUMNS, [_row(name, found, task) for name, found in (ours | peers).items()]))
            if ours and peers:
                best, rival = (min(found["token_ms"] for found in side.values()) for side in (ours, peers))
                print(f"\nThe best of pywebgl decodes {rival / best:.2f} times as fast as the best of ORT.")


if __name__ == "__main__":
    main()
