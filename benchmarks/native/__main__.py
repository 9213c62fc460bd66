"""Rank pywebgl's methods for convolutions and matmuls on native GL, and print the results as Markdown."""

import argparse
import sys

from pywebgl._backends.webgl.kernels.launch import Method

from ..report import table
from .cases import CASES
from .player import Context
from .ranking import Standing, rank


def _row(standing: Standing) -> list[str]:
    outcome = f"wrong: {standing.fault}" if standing.fault else f"{1000 * standing.seconds:.3g}"
    return ["default" * standing.default, *map(str, standing.method), outcome]


def main() -> int:
    """The exit status is 1 if any method gave a wrong answer."""
    parser = argparse.ArgumentParser("python -m benchmarks.native", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)} (default: all)")
    add("--combinations", action="store_true", help="every mix of the choices, not one change at a time")
    add("--device", type=int, default=0, help="which of EGL's devices (default: 0)")
    add("--rounds", type=int, default=5, help="interleaved rounds, of which the best counts (default: 5)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]!r}; there are {', '.join(CASES)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        context = Context(options.device)
    except Exception as error:  # moderngl raises nothing narrower
        sys.exit(f"EGL gave no context on device {options.device}: {error}")
    print(f"## Native GL, not WebGL, on `{context.describe()['renderer']}`")
    right = True
    for name in options.names or CASES:
        standings = rank(context, CASES[name](), options.rounds, options.combinations)
        print("\n" + table([name, *Method._fields, "Native GL, ms"], map(_row, standings)), flush=True)
        right &= not any(standing.fault for standing in standings)
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
