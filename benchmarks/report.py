"""Results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence

from .contenders import CONTENDERS, TUNED
from .results import Result, fastest, fastest_rival, ours, ratio
from .workloads import WORKLOADS, Overhead, Race, Scaling

Results = Mapping[str, Sequence[Result]]  # by workload

_HEAVY = 0.02  # of the time in a call's kernels
_COUNTERS = {
    "draws": "Draws",
    "crossings": "Crossings",
    "programs": "Programs compiled while warm",
    "gpu_mb": "GPU MB",
    "growth_mb": "Growth while warm, MB",
    "python_ms": "Python, ms",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.1f}"


def _times(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}×"


def _time(results: Sequence[Result]) -> str:
    """A runtime's best time, or why it has none."""
    if best := fastest(results):
        return _number(best.time)
    return next((s for s in ("wrong", "fails", "n/a") if any(r.status == s for r in results)), "–")


def _verdict(target: str, met: bool | None) -> str:
    return target + {True: ", met", False: ", **missed**", None: ""}[met]


def _races(results: Results, driver: str) -> str:
    races = {name: race for name in results if isinstance(race := WORKLOADS[name], Race)}
    present = {result.contender.runtime for name in races for result in results[name]}
    runtimes = [runtime for runtime in dict.fromkeys(c.runtime for c in CONTENDERS) if runtime in present]
    tuned = TUNED.runtime in present
    rows = []
    for name, race in races.items():
        times = [_time([r for r in results[name] if r.contender.runtime == runtime]) for runtime in runtimes]
        rival = fastest_rival(results[name])
        speed_up, target = ratio(rival, ours(results[name])), race.targets.get(driver)
        verdict = _verdict(f"{target:g}×", speed_up >= target if speed_up else None) if target else "–"
        speed_ups = [speed_up, *[ratio(rival, ours(results[name], TUNED))] * tuned]
        rows.append(
            [race.title, *times, rival.contender.name if rival else "–", *map(_times, speed_ups), verdict]
        )
    return table(
        ["Time, ms", *runtimes, "Fastest WebGL peer", "Speed-up", *["Tuned"] * tuned, "Target"], rows
    )


def _kernels(results: Results) -> str:
    rows = []
    for name in results:
        if not (result := ours(results[name])) or result.status != "ok":
            continue
        total = sum(kernel.seconds for kernel in result.kernels)
        for kernel in sorted(result.kernels, key=lambda kernel: -kernel.seconds):
            if kernel.multiply_adds and kernel.seconds > _HEAVY * total:
                rate = kernel.multiply_adds / kernel.seconds
                times = [
                    str(kernel.launches),
                    _number(1000 * kernel.seconds),
                    f"{kernel.seconds / total:.0%}",
                ]
                rates = [f"{rate / 1e9:.2f}", f"{result.ceiling / 1e9:.2f}", f"{rate / result.ceiling:.0%}"]
                rows.append([f"{name}: {kernel.name}", *times, *rates])
    return table(
        ["Heavy kernel", "Launches", "ms", "Of all kernels", "GMAC/s", "Ceiling", "Of the ceiling"], rows
    )


def _counters(results: Results) -> str:
    rows = [
        [WORKLOADS[name].title, *(_number(result.counters[key]) for key in _COUNTERS)]
        for name in results
        if isinstance(WORKLOADS[name], Race) and (result := ours(results[name])) and result.counters
    ]
    return table(["A warm pywebgl call", *_COUNTERS.values()], rows)


def _scaling(results: Results) -> str:
    rows = []
    for name in results:
        if isinstance(scaling := WORKLOADS[name], Scaling):
            small, large = results[name]
            time = ratio(large, small)
            memory = large.counters["gpu_mb"] / small.counters["gpu_mb"] if time else None
            met = max(time, memory) <= scaling.limit if time and memory else None
            cells = [_time([small]), _time([large]), _times(time), _times(memory)]
            rows.append([scaling.title, *cells, _verdict(f"{scaling.limit:g}×", met)])
    return table(["Scaling from", "ms", "ms at ten times", "Time", "GPU memory", "Limit"], rows)


def _overhead(results: Results) -> str:
    rows = []
    for name in results:
        if isinstance(overhead := WORKLOADS[name], Overhead):
            (result,) = results[name]
            each = result.time and 1000 * result.time / overhead.ops
            limit = overhead.limit
            verdict = _verdict(f"{limit:g}", each <= limit if each else None) if limit else "–"
            rows.append([overhead.title, _number(each) if each else result.status, verdict])
    return table(["Small calls", "µs each", "Limit"], rows)


def _problems(results: Results) -> str:
    return "\n".join(
        f"- {name}: {result.contender.name} {result.status}: `{result.reason.splitlines()[-1][:160]}`"
        for name in results
        for result in results[name]
        if result.status in ("wrong", "fails")
    )


def render(
    driver: str, description: str, results: Results, import_times: Mapping[str, float] | None = None
) -> str:
    """The tables for one driver."""
    tables = [
        _races(results, driver),
        _kernels(results),
        _counters(results),
        _scaling(results),
        _overhead(results),
    ]
    imports = [[f"`import {module}`", _number(time)] for module, time in (import_times or {}).items()]
    tables.append(table(["In a new page, in this order", "ms"], imports))
    return "\n\n".join(filter(None, [f"## {driver}", description, *tables, _problems(results)])) + "\n"


def progress(name: str, result: Result) -> str:
    """One contender's figures in full, for the log."""
    label = f"{name:14} {result.contender.name:17}"
    if result.status != "ok":
        return f"{label} {result.status} {result.reason if result.status != 'n/a' else ''}"
    alone, interleaved = (_number(min(times, default=None)) for times in (result.alone, result.interleaved))
    return f"{label} first {_number(result.first):>7}  alone {alone:>7}  interleaved {interleaved:>7} ms"
