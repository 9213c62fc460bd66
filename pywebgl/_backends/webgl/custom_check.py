"""What must be asked of the driver before a user's kernel runs.

It is compiled by itself, so that an error comes at the call and names the user's line.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._errors import ShaderError
from ..._ir import CustomKernel
from ..._ir.custom import without_comments
from .device import Device
from .kernels.custom import has_loops, set_apart, signature, value_type
from .kernels.glsl import names, parameters

_LOG_LINE = re.compile(r"^ERROR: \d+:(\d+): (.*)", re.MULTILINE)
_MOST_ERRORS = 5


class _Trial(NamedTuple):
    text: str

    def source(self) -> str:
        return self.text

    def samplers(self) -> list[str]:
        return []


def may_cut_short(device: Device, kernel: CustomKernel) -> bool:
    return has_loops(kernel) and device.description["cuts_loops"]


def check(
    device: Device,
    kernel: CustomKernel,
    inputs: Sequence[tuple[np.dtype, int]],
    params: Sequence[np.dtype],
    dtype: np.dtype,
) -> None:
    """Raise ShaderError unless the kernel compiles for inputs of these types and ranks."""
    rows = [(line, "") for line in ("#version 300 es", "precision highp float;", "precision highp int;")]

    def declare(text: str, origin: str) -> None:
        rows.append((set_apart(text), origin))

    def quote(code: str, part: str) -> None:
        for number, (text, original) in enumerate(
            zip(without_comments(code).split("\n"), code.split("\n"), strict=True), 1
        ):
            declare(text, f"line {number} of the {part}:\n    {original.strip()}")

    if kernel.coordinates:
        declare(f"int shape[{len(kernel.coordinates)}];", "the name `shape`")
    given = []
    for name, (kind, rank) in zip(kernel.inputs, inputs, strict=True):
        given.append(f"{value_type(kind)} {name}({parameters(names('at', rank))})")
        sizes = f"int {name}_shape[{rank}];" if rank else ""
        declare(f"{sizes} {given[-1]} {{ return {value_type(kind)}(0); }}", f"the input name `{name}`")
    quote(kernel.header, "header")
    declare(
        f"{signature(kernel, dtype, params, 'kernel_body')} {{",
        "the header's end, or an index or parameter name",
    )
    quote(kernel.body.rstrip(), "body")
    rows += [("}", rows[-1][1]), ("out uvec4 target0; void main() { target0 = uvec4(0); }", rows[-1][1])]

    try:
        device.link([device.program(_Trial("\n".join(text for text, _ in rows)))])
    except ShaderError as error:
        found = _LOG_LINE.findall(str(error))[:_MOST_ERRORS]
        if not found:
            raise ShaderError(f"kernel: {error}") from None
        reports = [
            f"{problem.replace('user_xkernel_body', 'body').replace('user_x', '')}, "
            f"in {rows[min(int(number), len(rows)) - 1][1]}"
            for number, problem in found
        ]
        context = f"The body is that of `{signature(kernel, dtype, params, 'body')}`"
        context += f", given {', '.join(f'`{text}`' for text in given)}" if given else ""
        raise ShaderError("kernel: " + "\n".join([*reports, context])) from None
