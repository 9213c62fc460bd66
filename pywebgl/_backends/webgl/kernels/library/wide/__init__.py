"""The library for 64-bit types, which only shaders that hold one are given.

Its functions take one element, a `uvec2` of the low word and the high. Any of them can be called on four
lanes by adding `_x4` to its name. Every loop states its most rounds as `ROUNDS(n)`, so that the work of
a call can be counted.
"""

import functools
import re
from typing import NamedTuple

from .. import definitions_in, shared

_FOUR_LANES = "_x4"
_VECTORS = {"uvec2": "wide4", "float": "vec4", "int": "ivec4", "uint": "uvec4", "bool": "bvec4"}
_HEAD = re.compile(r"(\w+) (\w+)\(([^)]*)\)")
_CALL = re.compile(r"\b(\w+)\(")
_ALIAS = re.compile(r"#define \w+ (\w+)\s*$")
_LOOP = re.compile(r"\bfor \([^;]*;[^;]*ROUNDS\((\d+)\)[^;]*;[^)]*\)\s*")
_CHARACTERS_IN_AN_OPERATION = 32  # names are long here, and calls and rare branches are counted too
_BRANCH = re.compile(r"\?|&&|\|\||\bif\b")
_LONGEST_UNROLLED = 400  # characters of a function that is copied for each lane, where others get a loop


class Work(NamedTuple):
    """Of a piece of GLSL with all its calls inlined, as drivers do, and with every branch taken."""

    written: int  # characters
    run: int  # characters, counted again for each round
    rounds: int
    branches: int  # inside a loop, each one doubles SwiftShader's time to compile

    @property
    def cost(self) -> int:
        return self.run // _CHARACTERS_IN_AN_OPERATION


@functools.cache
def _own() -> dict[str, str]:
    return definitions_in(__package__)


@functools.lru_cache(4096)
def definition(name: str) -> str | None:
    """With the 32-bit overloads of the same name."""
    if name.endswith(_FOUR_LANES):
        scalar = name.removesuffix(_FOUR_LANES)
        return for_four_lanes(name, _function(scalar))
    return shared().get(name, "") + _own().get(name, "") or None


def _function(name: str) -> str:
    """The text of a function of this library, or "". A macro may stand for another's name."""
    text = definition(name) if name.endswith(_FOUR_LANES) else _own().get(name)
    return _function(alias[1]) if (alias := _ALIAS.match(text or "")) else text or ""


def for_four_lanes(name: str, scalar: str) -> str:
    """A function called `name` that applies the function `scalar` to each lane of its arguments."""
    head = _HEAD.match(scalar)
    assert head, f"the library has no function for {name}"
    result, function = _VECTORS[head[1]], head[2]
    types = {name: _VECTORS[kind] for kind, name in map(str.split, head[3].split(","))}
    declared = ", ".join(f"{kind} {name}" for name, kind in types.items())

    def call(lane: str) -> str:
        lanes = [
            f"uvec2({x}.low.{lane}, {x}.high.{lane})" if types[x] == "wide4" else f"{x}.{lane}" for x in types
        ]
        return f"{function}({', '.join(lanes)})"

    work = work_of(scalar.partition("{")[2])
    if work.written <= _LONGEST_UNROLLED and not work.rounds:
        make = "wide4_of" if result == "wide4" else result
        return f"{result} {name}({declared}) {{\nreturn {make}({', '.join(map(call, 'xyzw'))});\n}}\n"
    # The lanes take turns in first place, because an index that varies is slow.
    turns = [f"{x} = turned({x}, uvec2(0));" if types[x] == "wide4" else f"{x} = {x}.yzwx;" for x in types]
    start, step = (
        ("wide4_of(0)", f"turned(results, {call('x')})")
        if result == "wide4"
        else (f"{result}(0)", f"{result}(results.yzw, {call('x')})")
    )
    return f"""{result} {name}({declared}) {{
        {result} results = {start};
        for (int lane = 0; lane < ROUNDS(4); lane++) {{
          results = {step};
          {" ".join(turns)}
        }}
        return results;
      }}
      """


def work_of(glsl: str, local: str = "") -> Work:
    """`local` is one more function that the text may call."""
    if not (loop := _LOOP.search(glsl)):
        own = _HEAD.match(local)
        calls = [
            work_of(local.partition("{")[2]) if own and name == own[2] else _work_of_call(name)
            for name in _CALL.findall(glsl)
        ]
        length = len(" ".join(glsl.split()))
        return Work(*map(sum, zip(Work(length, length, 0, len(_BRANCH.findall(glsl))), *calls, strict=True)))
    end, count = _statement_end(glsl, loop.end()), int(loop[1]) + 1  # Mesa runs the round that leaves too
    body, rest = work_of(glsl[loop.end() : end], local), work_of(glsl[: loop.start()] + glsl[end:], local)
    return Work(
        rest.written + body.written,
        rest.run + count * body.run,
        rest.rounds + count * (1 + body.rounds),
        rest.branches + 1 + body.branches,
    )


@functools.lru_cache(4096)
def _work_of_call(name: str) -> Work:
    # Of overloads, the first stands for all.
    text = _function(name) or shared().get(name, "")
    return work_of(text[text.index("{") : _statement_end(text, text.index("{"))] if "{" in text else "")


def _statement_end(glsl: str, start: int) -> int:
    depth = 0
    for mark in re.compile("[{};]").finditer(glsl, start):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if not depth:
            return mark.end()
    return len(glsl)
