"""Race pywebgl against other runtimes in one browser, and print the results as Markdown."""

import argparse
import sys
from functools import partial

import torch
from playwright.sync_api import Playwright, sync_playwright

from pywebgl._tools.browser import chromium
from pywebgl._tools.downloads.assets import AssetError

from . import report
from .contenders import BARE, CONTENDERS, OURS, PYWEBGL, TUNED
from .job import Job
from .results import Result, burdened
from .stage import open_stage, other_checkout
from .timing import time_cold, time_warm
from .workloads import IDENTITY, WORKLOADS, Race, Scaling, matching


def _parse() -> argparse.Namespace:
    listing = "\n".join(f"  {name:17}{workload.title}" for name, workload in WORKLOADS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"workloads:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="WORKLOAD", help="names, or patterns such as 'conv*' (default: all)")
    add("--driver", action="append", choices=chromium.DRIVERS, help="repeatable (default: all present)")
    add("--rounds", type=int, default=3, help="interleaved rounds; 0 makes one warm call (default: 3)")
    field = parser.add_mutually_exclusive_group().add_argument
    optional = [contender.name for contender in CONTENDERS if contender.optional]
    field("--also", action="append", choices=optional, default=[], help="repeatable: a further contender")
    field("--all-peers", dest="also", action="store_const", const=optional, help="add all of those")
    names = [contender.name for contender in CONTENDERS]
    field("--only", action="append", choices=names, help="repeatable; '--only pywebgl' is quick, for tuning")
    add("--checkout", type=other_checkout, metavar="FOLDER", help="measure that checkout's pywebgl instead")
    options = parser.parse_args()
    if options.rounds < 0:
        parser.error("--rounds cannot be negative")
    try:
        options.workloads = matching(options.patterns, WORKLOADS)
    except ValueError as error:
        parser.error(str(error))
    options.contenders = [
        contender
        for contender in CONTENDERS
        if (
            contender.name in options.only
            if options.only
            else contender.name in options.also or not contender.optional
        )
    ]
    return options


def _run(playwright: Playwright, driver: str, options: argparse.Namespace) -> report.Results:
    """Measure on one driver, and print its tables."""
    contenders, rounds = options.contenders, options.rounds
    new_stage = partial(open_stage, playwright, driver, options.checkout)
    results: dict[str, list[Result]] = {}
    with new_stage() as stage:
        description = f"Chromium {stage.browser.version} on `{chromium.renderer(stage.browser)}`"
        for name in options.workloads:
            workload = WORKLOADS[name]
            if isinstance(workload, Race):
                job = Job(workload.work)
                field = [c for c in contenders if c.applies(job.graph, workload.cold)]
                field = [c for c in field if workload.tuned or c is not TUNED] + [BARE] * (name == IDENTITY)
                if workload.cold:
                    results[name] = [time_cold(new_stage, job, contender) for contender in field]
                else:
                    heats = [[c for c in field if c.threaded == threaded] for threaded in (False, True)]
                    results[name] = [
                        result
                        for heat in heats
                        for result in time_warm(stage, job, heat, rounds, workload.profiled)
                    ]
            elif PYWEBGL in contenders:
                works = map(workload.work, (1, 10)) if isinstance(workload, Scaling) else [workload.work]
                results[name] = [time_warm(stage, Job(work), [PYWEBGL], rounds)[0] for work in works]
            for result in results.get(name, []):
                print(report.progress(name, result), file=sys.stderr)
    print(report.render(driver, description, results, stage.import_times), flush=True)
    return results


def _is_sound(results: report.Results) -> bool:
    """Whether pywebgl was right, and the harness fair, throughout."""
    checked = [r for group in results.values() for r in group if r.contender in (*OURS, BARE)]
    return all(r.status == "ok" for r in checked) and not burdened(results.get(IDENTITY, []))


def main() -> int:
    """The exit status is 1 if pywebgl failed or was wrong, or if the harness check failed."""
    options = _parse()
    torch.set_num_threads(1)  # its idle workers spin, on the cores that a software driver needs
    drivers = options.driver or chromium.present_drivers()
    with sync_playwright() as playwright:
        by_driver = {driver: _run(playwright, driver, options) for driver in drivers}
    print(report.summary(by_driver))
    return 0 if all(map(_is_sound, by_driver.values())) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (AssetError, chromium.DriverError) as error:
        sys.exit(str(error))
