"""Compile the benchmark's shaders for an AMD GPU with RADV, and print their registers. Nothing is run."""

import argparse
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ..report import table
from ..workloads import matching
from .shaders import DEVICES, WORKS, shaders_of

_ADVICE = "On Debian: apt-get install mesa-vulkan-drivers glslang-tools; and pip install vulkan"


def _groups(options: argparse.Namespace) -> Iterator[tuple[str, dict[str, str]]]:
    if options.shader:
        yield "Shader", {path.read_text("utf-8"): path.name for path in options.shader}
    for name, work in options.works.items():
        for device in options.planned_for or DEVICES:
            yield f"{name}, planned for {device}", shaders_of(work, device)


def main(arguments: list[str]) -> int:
    """The exit status is 1 if a shader spills a register or uses scratch memory."""
    parser = argparse.ArgumentParser("python -m benchmarks.amd", description=__doc__)
    add = parser.add_argument
    add(
        "patterns",
        nargs="*",
        metavar="WORKLOAD",
        help=f"names or patterns (default: all), of {', '.join(WORKS)}",
    )
    add("--planned-for", action="append", choices=DEVICES, help="repeatable (default: both)")
    add(
        "--shader",
        action="append",
        type=Path,
        metavar="FILE",
        help="repeatable: a text from pw.profile's `glsl`",
    )
    options = parser.parse_args(arguments)
    try:
        options.works = matching(options.patterns, WORKS) if options.patterns or not options.shader else {}
    except ValueError as error:
        parser.error(str(error))
    try:
        from .compiler import Compiler, Usage

        compiler = Compiler()
        if not shutil.which("glslangValidator"):
            raise OSError("glslangValidator is missing")
    except (ImportError, OSError) as error:
        parser.error(f"{error}. {_ADVICE}")
    print(f"## Compiled, and not run, for `{compiler.name}`\n")
    usage_of, spilling = cache(compiler.usage), []
    header = [field.replace("_", " ").capitalize() for field in Usage._fields]
    for title, shaders in _groups(options):
        usages = [(name, usage_of(source)) for source, name in shaders.items()]
        usages.sort(key=lambda pair: pair[1], reverse=True)
        print(
            table([title, *header], [[name, *map(str, usage)] for name, usage in usages]) + "\n", flush=True
        )
        spilling += [f"- {title}: {name}" for name, usage in usages if usage.spills]
    print(
        f"Of {usage_of.cache_info().currsize} programs, {'these SPILL:' if spilling else 'none spills.'}",
        *spilling,
        sep="\n",
    )
    return int(bool(spilling))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
