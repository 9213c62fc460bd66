"""The page's half of onnx_figures.py. Each workload yields rows of (figure, measured)."""

import io
import json
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyodide_js
from pyodide.http import pyfetch

import pywebgl as pw
from pywebgl.onnx import InferenceSession

Rows = AsyncIterator[tuple[str, str]]
Feed = dict[str, Any]


class Case(NamedTuple):
    feed: Feed
    expected: np.ndarray


class Cost(NamedTuple):
    ms: float
    counts: dict[str, int]
    result: Any


def cost_of(work: Callable[[], Any]) -> Cost:
    before, start = pw.stats(), time.perf_counter()
    result = work()
    ms = 1000 * (time.perf_counter() - start)
    return Cost(ms, {key: count - before[key] for key, count in pw.stats().items()}, result)


def checked(work: Callable[[], np.ndarray], expected: np.ndarray) -> Cost:
    cost = cost_of(work)
    np.testing.assert_allclose(cost.result, expected, rtol=0, atol=1e-3 * np.ptp(expected))
    assert cost.counts["draws"], "WebGL drew nothing"
    return cost


def run(session: InferenceSession, case: Case) -> Cost:
    return checked(lambda: session.run(None, case.feed)[0], case.expected)


def best(costs: list[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.ms)


async def minilm(cases: list[Case]) -> Rows:
    """Load, a warm call against the matmul's rate, and lengths not seen before."""
    sizes, heap, start = [], pyodide_js._module.HEAP8.length, time.perf_counter()
    session = await InferenceSession.from_url(
        "model.onnx", progress=lambda received, _: sizes.append(received)
    )
    yield "load", f"{time.perf_counter() - start:.1f} s"
    peak = pyodide_js._module.HEAP8.length
    yield "whole wasm heap after the load, over the file's size", f"{peak / sizes[-1]:.2f}×"
    yield "its growth in the load, over the file's size", f"{(peak - heap) / sizes[-1]:.2f}×"
    first = run(session, cases[0])
    yield "first call", f"{first.ms:.0f} ms, {first.counts['programs']} programs"

    a, b = np.random.default_rng(0).standard_normal((2, 512, 512), np.float32)
    weight, product = pw.asarray(b), a @ b
    matmul = pw.compile(lambda x: x @ weight)
    products, calls = [], []
    for _ in range(3):
        products += [checked(lambda: matmul(a).numpy(), product) for _ in range(3)]
        calls.append(run(session, cases[0]))
    warm, tokens, width = best(calls), 128, 384
    yield "warm call, 128 tokens", f"{warm.ms:.0f} ms, {warm.counts['draws']} draws"
    multiply_adds = 6 * tokens * width * (12 * width + 2 * tokens)
    rate = multiply_adds / warm.ms / (512**3 / best(products).ms)
    yield (
        f"multiply-add rate over the 512³ matmul's ({best(products).ms:.0f} ms)",
        f"{rate:.2f}×",
    )
    kept = cost_of(lambda: session.run(None, cases[0].feed, device_outputs=True))
    kept.result[0].numpy()
    yield "bytes read before the output", str(kept.counts["read_bytes"])
    for case in cases[1:]:
        planned = cost_of(partial(session.run, None, case.feed, device_outputs=True))
        read = cost_of(planned.result[0].numpy)
        np.testing.assert_allclose(read.result, case.expected, rtol=0, atol=1e-3 * np.ptp(case.expected))
        ms, again = planned.ms + read.ms, best([run(session, case) for _ in range(2)])
        yield (
            f"unseen length {case.expected.shape[1]}",
            f"{planned.counts['programs']} programs, {ms:.0f} ms ({planned.ms:.0f} in Python), "
            f"{ms / again.ms:.2f}× its warm call",
        )


async def resnet18(cases: list[Case]) -> Rows:
    """The exported model against the example's, in turns."""
    import resnet

    session, model, (case,) = await InferenceSession.from_url("model.onnx"), resnet.resnet18(), cases
    model.load_state_dict(pw.load_safetensors(await (await pyfetch("model.safetensors")).bytes()))
    classify = pw.compile(model.eval())
    rounds = [
        (run(session, case), checked(lambda: classify(case.feed["pixels"]).numpy(), case.expected))
        for _ in range(6)
    ]
    exported, written = (best(list(costs[1:])) for costs in zip(*rounds, strict=True))
    yield "from ONNX", f"{exported.ms:.0f} ms, {exported.counts['draws']} draws"
    yield "from `nn`", f"{written.ms:.0f} ms, {written.counts['draws']} draws"
    yield "ratio", f"{exported.ms / written.ms:.2f}×"


async def distilgpt2(cases: list[Case]) -> Rows:
    """Greedy decoding with the cache on the GPU. `run` returns once Python has queued the draws."""
    session, ((feed, expected),) = await InferenceSession.from_url("model.onnx"), cases
    queued, waits = [], []
    for token in expected:
        queued.append(cost_of(partial(session.run, None, feed, device_outputs=True)))
        logits, *cache = queued[-1].result
        queued[-1].result.clear()
        waits.append(cost_of(lambda logits=logits: int(logits.argmax())))
        assert waits[-1].result == token, "a token is not onnxruntime's"
        feed = dict(zip(feed, [np.array([[token]], np.int64), *cache], strict=True))
    later = list(zip(queued, waits, strict=True))[2:]
    yield "time per token", f"{np.median([a.ms + b.ms for a, b in later]):.0f} ms"
    yield "Python's own time per token", f"{np.median([a.ms for a, _ in later]):.0f} ms"
    programs = sum(a.counts["programs"] + b.counts["programs"] for a, b in later)
    yield "programs after the second token", str(programs)
    draws = [a.counts["draws"] for a in queued]
    yield (
        "draws for the first token, the second, and later ones",
        f"{draws[0]}, {draws[1]}, {sorted({*draws[2:]})}",
    )
    yield "GPU memory at the end", f"{pw.stats()['gpu_bytes'] / 1e6:.0f} MB"


async def piper(cases: list[Case]) -> Rows:
    """Speech at 22,050 samples a second."""
    start = time.perf_counter()
    session, (case,) = await InferenceSession.from_url("model.onnx"), cases
    yield "load", f"{time.perf_counter() - start:.1f} s"
    first, warm = run(session, case), run(session, case)
    yield "first call", f"{first.ms:.0f} ms, {first.counts['programs']} programs"
    yield "warm call", f"{warm.ms:.0f} ms, {warm.counts['draws']} draws"
    yield "seconds per second of audio", f"{warm.ms / 1000 / (case.expected.size / 22050):.2f}"


async def measure(name: str) -> str:
    """One workload's rows, as JSON."""
    groups: dict[str, Feed] = defaultdict(dict)
    for key, array in np.load(io.BytesIO(await (await pyfetch("cases.npz")).bytes())).items():
        groups[key.partition(":")[0]][key.partition(":")[2]] = array
    cases = [Case(feed, feed.pop("expected")) for feed in groups.values()]
    workload = {"minilm": minilm, "resnet18": resnet18, "distilgpt2": distilgpt2, "piper": piper}[name]
    return json.dumps([row async for row in workload(cases)])
