"""Results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence

from .contenders import BARE, CONTENDERS, OURS, PYWEBGL, TUNED
from .results import Result, burdened, fastest, fastest_rival, ours, ratio
from .workloads import IDENTITY, TARGET_DRIVERS, WORKLOADS, Loop, Race, Scaling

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


def _races_among(results: Results) -> dict[str, Race]:
    return {name: race for name in results if isinstance(race := WORKLOADS[name], Race) and name != IDENTITY}


def _runtimes(results: Iterable[Result]) -> list[str]:
    present = {result.contender.runtime for result in results}
    return [runtime for runtime in dict.fromkeys(c.runtime for c in CONTENDERS) if runtime in present]


def _races(results: Results) -> str:
    races = _races_among(results)
    runtimes = _runtimes(result for name in races for result in results[name])
    tuned = TUNED.runtime in runtimes
    rows = []
    for name, race in races.items():
        times = [_time([r for r in results[name] if r.contender.runtime == runtime]) for runtime in runtimes]
        rival = fastest_rival(results[name])
        speed_ups = [ratio(rival, ours(results[name])), *[ratio(rival, ours(results[name], TUNED))] * tuned]
        rows.append([race.title, *times, rival.contender.name if rival else "–", *map(_times, speed_ups)])
    return table(["Time, ms", *runtimes, "Fastest WebGL peer", "Speed-up", *["Tuned"] * tuned], rows)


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
            cells = [_time([small]), _time([large]), _times(time)]
            if time:
                less, more = small.counters["peak_mb"], large.counters["peak_mb"]
                cells += [
                    _number(less),
                    _number(more),
                    _times(more / less),
                    _times(more / large.counters["data_mb"]),
                ]
            rows.append([scaling.title, *cells, *["–"] * (7 - len(cells))])
    header = ["ms", "ms at ten times", "Time", "Peak GPU MB", "MB at ten times", "Memory", "Over the data's"]
    return table(["Scaling from", *header], rows)


def _loops(results: Results) -> str:
    rows = []
    for name in results:
        if isinstance(loop := WORKLOADS[name], Loop):
            (result,) = results[name]
            cells = [result.status, "–", "–", "–"]
            if result.time and result.first:
                times = [result.time, result.counters["python_ms"], result.first]
                cells = [_number(1000 * ms / loop.rounds) for ms in times]
                cells.append(f"{result.counters['draws'] / loop.rounds:.2f}")
            rows.append([loop.title, *cells])
    return table(
        ["Without `compile`", "µs each", "Of which before the read", "µs in the first call", "Draws"], rows
    )


def _identity(results: Results) -> str:
    if not (bare := ours(results.get(IDENTITY, []), BARE)):
        return ""
    rows = [[r.contender.name, _time([r]), _times(ratio(r, bare))] for r in results[IDENTITY]]
    warnings = [
        f"\n\n**{one.runtime} takes over {one.most_over_bare} times as long as bare: check its harness.**"
        for one in burdened(results[IDENTITY])
    ]
    return table([f"Harness check: {WORKLOADS[IDENTITY].title}", "ms", "Over bare WebGL"], rows) + "".join(
        warnings
    )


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
        _identity(results),
        _races(results),
        _kernels(results),
        _counters(results),
        _scaling(results),
        _loops(results),
    ]
    imports = [[f"`import {module}`", _number(time)] for module, time in (import_times or {}).items()]
    tables.append(table(["In a new page, in this order", "ms"], imports))
    return "\n\n".join(filter(None, [f"## {driver}", description, *tables, _problems(results)])) + "\n"


def _standing(driver: str, race: Race, results: Sequence[Result]) -> list[str]:
    rival = fastest_rival(results)
    speed_up = ratio(rival, ours(results))
    target = dict(zip(TARGET_DRIVERS, race.targets, strict=True)).get(driver)
    return [
        _time([result for result in results if result.contender is PYWEBGL]),
        _time([result for result in results if result.contender.rival])
        + (f" ({rival.contender.runtime})" if rival else ""),
        _times(speed_up),
        f"{target:g}×{', short' * (speed_up < target)}" if target and speed_up else "–",
    ]


def summary(by_driver: Mapping[str, Results]) -> str:
    """One table of every race on every driver. A runtime that uses no driver has its best time on any."""
    races = _races_among(next(iter(by_driver.values())))
    driverless = {
        name: [
            result
            for results in by_driver.values()
            for result in results[name]
            if not result.contender.rival and result.contender not in OURS
        ]
        for name in races
    }
    runtimes = _runtimes(result for name in races for result in driverless[name])
    columns = [
        x
        for driver in by_driver
        for x in (f"pywebgl on {driver}", "Fastest WebGL peer", "Speed-up", "Target")
    ]
    rows = [
        [
            race.title,
            *(
                cell
                for driver, results in by_driver.items()
                for cell in _standing(driver, race, results[name])
            ),
            *(_time([r for r in driverless[name] if r.contender.runtime == runtime]) for runtime in runtimes),
        ]
        for name, race in races.items()
    ]
    return f"## In one table\n\n{table(['Time, ms', *columns, *runtimes], rows)}" if rows else ""


def progress(name: str, result: Result) -> str:
    """One contender's figures in full, for the log."""
    label = f"{name:15} {result.contender.name:25}"
    if result.status != "ok":
        return f"{label} {result.status} {result.reason if result.status != 'n/a' else ''}"
    alone, interleaved = (_number(min(times, default=None)) for times in (result.alone, result.interleaved))
    return f"{label} first {_number(result.first):>7}  alone {alone:>7}  interleaved {interleaved:>7} ms"
