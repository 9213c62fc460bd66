"""The page's half of decoding.py."""

import json
import statistics
import time
from typing import Any
from unittest.mock import patch

import js
import pyodide_js

import pywebgl as pw
from pywebgl._lazy import state
from pywebgl._transforms.compile import Compiled
from pywebgl.models import pipeline


async def measure(dtype: str, short: str, long: Any, count: int) -> str:
    heap, start = pyodide_js._module.HEAP8.length, time.perf_counter()
    model = await pipeline("text-generation", js.URL.new("model/", js.location.href).href, dtype=dtype)
    found: dict[str, Any] = {
        "load_s": time.perf_counter() - start,
        "heap_bytes": pyodide_js._module.HEAP8.length - heap,
    }

    async def generate(prompt: str, count: int) -> tuple[float, dict[str, int], list[int]]:
        before, start = pw.stats(), time.perf_counter()
        (answer,) = await model(
            prompt, max_new_tokens=count, do_sample=False, eos_token_id=[], return_tensors=True
        )
        counts = {name: number - before[name] for name, number in pw.stats().items()}
        return 1000 * (time.perf_counter() - start), counts, answer["generated_token_ids"]

    await generate(short, 3)
    replay, replays, device = Compiled.__call__, [], state.backend.device

    def timed_replay(*args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter() - device.seconds_outside
        result = replay(*args, **kwargs)
        replays.append(1000 * (time.perf_counter() - device.seconds_outside - start))
        return result

    # The prompt is in the cache by now, so each of these is `count` steps and no more.
    with patch.object(Compiled, "__call__", timed_replay):
        ms, counts, tokens = min([await generate(short, count) for _ in range(2)], key=lambda run: run[0])
    assert counts["draws"] and not counts["programs"], counts
    found |= {
        "tokens": tokens,
        "token_ms": ms / count,
        "draws": counts["draws"] / count,
        "python_ms": statistics.median(replays),
        "texture_bytes": pw.stats()["gpu_bytes"],
        "first_ms": [(await generate(prompt, 1))[0] for prompt in long],
    }
    return json.dumps(found | {"later_texture_bytes": pw.stats()["gpu_bytes"]})
