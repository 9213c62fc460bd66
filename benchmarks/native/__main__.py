"""Check results and rank plans on native GL, with no browser. This is not WebGL.

With no argument it ranks the plans and the methods of every workload, and runs the numerical tests.
"""

import argparse
import sys
import time
from pathlib import Path

from ..workloads import matching
from . import plans, tables
from .gl import Context, NoContext
from .models import WORKS, Model
from .ranking import rank_methods, rank_plans


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.native", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="WORKLOAD", help=f"names or patterns, of {', '.join(WORKS)}")
    add(
        "--plan",
        action="append",
        help="repeatable: 'default', or changes such as 'tile=4,lanes=32768' (default: the device's own plan "
        f"and its neighbours). The fields are {', '.join(plans.FIELDS)}",
    )
    add("--methods", action="store_true", help="also rank what tuning chooses among, under the first plan")
    add("--profile", action="store_true", help="also print each kernel's time")
    add("--cpu", action="store_true", help="measure the process's CPU time, for a software driver under load")
    add("--device", type=int, default=0, help="which of EGL's devices (default: 0)")
    add("--rounds", type=int, default=3, help="interleaved rounds, of which the best counts (default: 3)")
    add(
        "--answers",
        type=Path,
        metavar="FOLDER",
        help="the tests keep PyTorch's answers there, and read them back (as pickles) where it is missing",
    )
    add("--tests", nargs=argparse.REMAINDER, help="run the numerical tests; what follows goes to pytest")
    options = parser.parse_args(arguments)
    if not options.patterns and options.tests is None:
        options.patterns, options.methods, options.tests = ["*"], True, []
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        options.works = matching(options.patterns, WORKS) if options.patterns else {}
        options.context = Context(options.device)
        options.traits = [
            plans.open_backend(options.context, plan).device.traits
            for plan in options.plan or [plans.DEFAULT]
        ][0]
    except (ValueError, NoContext) as error:
        parser.error(str(error))
    return options


def _say(text: str) -> None:
    print(text, end="\n\n", flush=True)


def main(arguments: list[str]) -> int:
    """The exit status is 1 if any result was wrong."""
    options = _parse(arguments)
    context, wrong = options.context, []
    if options.cpu:
        time.perf_counter, context.has_timers = time.process_time, False
    chosen = options.plan or plans.neighbours(options.traits)
    _say(f"## Native GL, not WebGL, on `{context.renderer}`, {context.version}")
    _say(f"{'CPU time of all threads' if options.cpu else 'Elapsed time'}. First plan: `{options.traits}`")
    for name, work in options.works.items():
        model = Model(work)
        standings = rank_plans(context, model, chosen, options.rounds)
        _say(tables.of_plans(name, standings))
        for standing in standings if options.profile else ():
            _say(tables.of_kernels(name, standing))
        if options.methods:
            for key, methods in rank_methods(context, model, chosen[0], options.rounds).items():
                _say(tables.of_methods(f"{name}: {key}", methods))
                standings += methods
        wrong += [name] * any(standing.fault for standing in standings)
    if options.tests is not None:
        from . import numerical_tests  # the rest does without pytest

        for plan in options.plan or [plans.DEFAULT]:
            _say(f"### The numerical tests, under the plan `{plan}`")
            if not numerical_tests.run(options.device, plan, options.answers, options.tests):
                wrong.append(f"the tests under {plan}")
    _say(f"FAILED: {', '.join(wrong)}" if wrong else "Every result that was checked is right.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
