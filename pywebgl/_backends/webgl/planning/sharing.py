"""Fewer programs: a kernel whose tail is part of another's borrows that one's program, and skips the rest.

A network has the same layer with and without a residual or an activation. Compiling a tiled kernel takes
as long as running it many times, and the steps that are skipped are slight beside its sum.
"""

import re
from typing import Any, NamedTuple

from ..kernels.accessors import InputForm
from ..kernels.expression import ExpressionForm
from ..kernels.launch import Launch
from ..kernels.shader import Shader
from ..kernels.work import row_cost

_MOST_STEPS = 16
_SLIGHT = 100  # a borrower's cost is at least this many times that of what it skips
_OF_THE_TAIL = re.compile(r"tail(?:_scalar)?\d+")


class _Fit(NamedTuple):
    """How a lender's tail stands in for a borrower's."""

    names: dict[str, str]  # the borrower's name for each of the lender's loads and scalars that it has
    skipped: frozenset[int]  # of the lender's steps


def with_programs_shared(launches: list[Launch]) -> list[Launch]:
    families: dict[Shader, dict[Shader, list[int]]] = {}
    for at, launch in enumerate(launches):
        shader = launch.shader
        if launch.multiply_adds and not launch.output.fixed and _is_simple(_tail(shader)):
            inputs = tuple([form for form in shader.inputs if not _OF_THE_TAIL.match(form.name)])
            uniforms = tuple([name for name in shader.uniforms if not _OF_THE_TAIL.match(name)])
            family = shader._replace(template=_with_tail(shader, None), inputs=inputs, uniforms=uniforms)
            families.setdefault(family, {}).setdefault(shader, []).append(at)
    launches = list(launches)
    for users in families.values():
        waiting = sorted(users, key=lambda shader: len(_tail(shader).steps))
        while len(waiting) > 1:
            lender = waiting.pop()
            fits = {x: _fit(x, lender, min([launches[at].cost for at in users[x]])) for x in waiting}
            found = {shader: fit for shader, fit in fits.items() if fit is not None}
            if found:
                optional = sorted({step for fit in found.values() for step in fit.skipped})
                template = _with_tail(lender, _tail(lender)._replace(optional=tuple(optional)))
                shared = lender._replace(template=template, uniforms=(*lender.uniforms, "tail_skipped"))
                own = {name: name for name in _OF_THE_TAIL.findall(" ".join(lender.uniforms))}
                for shader, fit in {**found, lender: _Fit(own, frozenset())}.items():
                    for at in users[shader]:
                        launches[at] = _moved(launches[at], shared, fit)
                waiting = [shader for shader in waiting if shader not in found]
    return launches


def _tail(shader: Shader) -> Any:
    return getattr(shader.template, "tail", None)


def _with_tail(shader: Shader, tail: ExpressionForm | None) -> Any:
    return shader.template._replace(tail=tail)  # type: ignore[attr-defined]


def _is_simple(tail: ExpressionForm | None) -> bool:
    return (
        tail is not None
        and len(tail.steps) <= _MOST_STEPS
        and all(step.op != "gather" and step.dtype.itemsize < 8 for step in tail.steps)
    )


def _fit(borrower: Shader, lender: Shader, cost: int) -> _Fit | None:
    small, large = _tail(borrower), _tail(lender)
    if (small.rank, small.lane, small.walk) != (large.rank, large.lane, large.walk):
        return None

    def reading(shader: Shader, load: int) -> tuple[object, list[InputForm]]:
        forms = [form._replace(name="") for form in shader.inputs if form.name == f"tail{load}"]
        return _tail(shader).loads[load], forms

    def paired(a: int, b: int, pairs: dict[int, tuple[int, bool]]) -> dict[int, tuple[int, bool]] | None:
        """`pairs` has, for a lender's step, the borrower's with the same value, and whether it is skipped."""
        if b in pairs:
            return pairs if pairs[b][0] == a else None
        one, other = small.steps[a], large.steps[b]
        if one.dtype != other.dtype:
            return None
        if one.op == other.op and (
            reading(borrower, one.param) == reading(lender, other.param)
            if one.op == "load"
            else one.op != "map" or one.param is other.param
        ):
            found: dict[int, tuple[int, bool]] | None = pairs | {b: (a, False)}
            for operands in zip(one.operands, other.operands, strict=True):
                found = found and paired(*operands, found)
            if found:
                return found
        passed = large.passed_on(b)
        return None if passed is None else paired(a, passed, pairs | {b: (a, True)})

    pairs = paired(len(small.steps) - 1, len(large.steps) - 1, {})
    if pairs is None:
        return None
    skipped = frozenset([b for b, (_, skips) in pairs.items() if skips])
    wasted = [step for b, step in enumerate(large.steps) if b in skipped or b not in pairs]
    waste = sum([row_cost(x.param, "f") // 8 + 1 if x.op == "map" else 16 * (x.op == "load") for x in wasted])
    if _SLIGHT * waste * borrower.output.targets > cost:  # type: ignore[union-attr]
        return None
    prefixes = {"load": "tail", "const": "tail_scalar"}
    names = {
        f"{prefix}{large.steps[b].param}": f"{prefix}{small.steps[a].param}"
        for b, (a, _) in pairs.items()
        if (prefix := prefixes.get(large.steps[b].op))
    }
    return _Fit(names, skipped)


def _moved(launch: Launch, shader: Shader, fit: _Fit) -> Launch:
    """The launch under another shader. What only skipped steps read is any texture's first texel."""

    def own_name(name: str) -> str:
        return _OF_THE_TAIL.sub(lambda found: fit.names.get(found[0], "unused"), name)

    numbers = dict(zip(launch.shader.uniforms, launch.uniforms, strict=True))
    numbers["tail_skipped"] = sum([1 << step for step in fit.skipped])
    values = {form.name: value for form, value in zip(launch.shader.inputs, launch.inputs, strict=True)}
    words = {
        launch.shader.uniforms[at]: word
        for at, word in zip(launch.scalars[::2], launch.scalars[1::2], strict=True)
    }
    names = list(map(own_name, shader.uniforms))
    return launch._replace(
        shader=shader,
        inputs=tuple([values.get(own_name(form.name), launch.inputs[0]) for form in shader.inputs]),
        uniforms=tuple([numbers.get(name, 0) for name in names]),
        scalars=tuple([x for at, name in enumerate(names) if name in words for x in (at, words[name])]),
    )
