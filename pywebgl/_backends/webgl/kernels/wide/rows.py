"""Elementwise rows on 64-bit types.

A row's GLSL for one element is the first of these that exists:

- its own text under the key "d" (float64), "q" (int64) or "Q" (uint64);
- for integers, the library's function with the row's name after `i64_` or `u64_`;
- its 32-bit expression, with each operator and function replaced by the library's for the type.
"""

import ast
import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....._ir import Elementwise
from ..glsl import scalar_type
from ..library.wide import Work, definition, for_four_lanes, work_of
from .values import converted, literal, prefix

_KEYS = {"f": "d", "i": "q", "u": "Q"}
_OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "mul"}
_BITWISE: dict[type, str] = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^"}
_RENAMED = {"greatest": "max", "least": "min"}
_FORMS = {
    "select": "pick({0}, {1}, {2})",
    "bvec4": "bool({0})",
    "both": "all(bvec2({0}, {1}))",
    "either": "any(bvec2({0}, {1}))",
    "T": "{0}",
}
_INTEGER_FORMS = {
    "notEqual": "({0} != {1})",
    "lessThan": "@_less({0}, {1})",
    "greaterThan": "@_less({1}, {0})",
    "lessThanEqual": "!@_less({1}, {0})",
    "greaterThanEqual": "!@_less({0}, {1})",
}


def row_function(row: Elementwise, operands: Sequence[np.dtype], result: np.dtype) -> str:
    """The row's GLSL as a function called `@`, on four lanes."""
    scalar = _scalar_function(row, tuple(operands), result)
    return f"{scalar}\n{for_four_lanes('row_lanes', scalar)}".replace("row_lanes", "@").replace(
        "row_lane", "@_lane"
    )


@functools.lru_cache(1024)
def row_work(row: Elementwise, operands: tuple[np.dtype, ...], result: np.dtype) -> Work:
    scalar = _scalar_function(row, operands, result)
    return work_of(for_four_lanes("row_lanes", scalar).partition("{")[2], scalar)


def step_work(op: str, param: Any, operands: tuple[np.dtype, ...], result: np.dtype) -> Work:
    """Of a step in an expression."""
    if op == "map":
        return row_work(param, operands, result)
    return work_of(converted("x", operands[0], result) if op == "cast" else "")


def _scalar_function(row: Elementwise, operands: tuple[np.dtype, ...], result: np.dtype) -> str:
    dtype, letters = operands[-1], "abcdef"[: len(operands)]
    text = row.glsl_for(_KEYS[dtype.kind])
    if text is None and dtype.kind != "f" and definition(named := f"{prefix(dtype)}_{row.name}"):
        text = f"{named}({', '.join(letters)})"
    if text is None:
        text = _translated(row, dtype)
    arguments = ", ".join(f"{scalar_type(operand)} {x}" for operand, x in zip(operands, letters, strict=True))
    body = text.strip() if "return" in text else f"return {text};"
    return f"{'bool' if row.predicate else scalar_type(result)} row_lane({arguments}) {{\n{body}\n}}"


def _translated(row: Elementwise, dtype: np.dtype) -> str:
    """GLSL's expressions are near enough to Python's for its parser. What is not understood is refused."""
    refusal = TypeError(f"{row.name}: {dtype} is not supported on WebGL")
    integers = dtype.kind != "f"
    forms = _FORMS | _INTEGER_FORMS if integers else _FORMS

    def call(name: str, *operands: ast.expr) -> str:
        arguments = list(map(written, operands))
        if name in forms:
            return forms[name].format(*arguments).replace("@", prefix(dtype))
        if not definition(function := f"{prefix(dtype)}_{_RENAMED.get(name, name)}"):
            raise refusal
        return f"{function}({', '.join(arguments)})"

    def written(node: ast.expr) -> str:
        match node:
            case ast.Name(name) if len(name) == 1 or name in ("true", "false"):
                return name
            case ast.Constant(int() | float()) | ast.UnaryOp(ast.USub(), ast.Constant()):
                return literal(ast.literal_eval(node), dtype)
            case ast.UnaryOp(ast.Invert(), operand):
                return f"~{written(operand)}"
            case ast.BinOp(left, operator, right) if type(operator) in _BITWISE:
                return f"({written(left)} {_BITWISE[type(operator)]} {written(right)})"
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return call(_OPERATORS[type(operator)], left, right)
            case ast.Call(ast.Name(name), operands):
                return call(name, *operands)
        raise refusal

    try:
        return written(
            ast.parse(re.sub(r"\b(\d+)u\b", r"\1", row.glsl_for(dtype.kind) or ""), mode="eval").body
        )
    except SyntaxError:
        raise refusal from None
