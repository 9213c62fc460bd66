"""From a seed to a graph: its text, two sets of inputs, and the right results for each.

`FAMILY` consecutive seeds share a skeleton: the steps, types and ranks, and sizes' remainders by four. They
differ in sizes, offsets, window geometry, scalars and values. Those are mostly uniforms, so a family shares
most of its programs, and compiling programs is what a graph costs.
"""

import contextlib
import hashlib
import math
import textwrap
import warnings

import graph_steps as steps
import graph_windows as windows
import numpy as np
from error_bounds import BoundedBackend, radius_of
from graph_case import Case, script
from graph_writer import DTYPES, FAMILY, MOST_ELEMENTS, Dice, Disagreement, Unsuitable, Writer

from pywebgl._arrays import core
from pywebgl._lazy import state

_MOVES = [steps.cut, steps.cut, steps.transpose, steps.transpose, steps.reshape, steps.reshape]
_MOVES += [steps.broadcast, steps.join, steps.pad, steps.rearrange]
_MAPS = [*[steps.binary] * 5, steps.cast, steps.cast, steps.unary, steps.select, steps.real]
_MAPS += [steps.outer, steps.generated]
_INDEXING = [steps.gather, steps.gather, steps.write, steps.write, steps.scatter]
_FOLDS = [*[steps.reduce] * 4, steps.locate, steps.normalize, steps.scan, steps.sort]
_ANY = [*_MOVES, *_MAPS, *_INDEXING, *_FOLDS, steps.matmul]
_CONVOLUTIONS = [*[windows.convolve] * 4, windows.convolve_transposed]
_AROUND_LAYERS = [*[steps.bias] * 12, steps.crowd, *_MOVES, *_MAPS, steps.reduce, steps.reduce, steps.write]

_WIDE = [windows.convolve_widely, windows.two_layers]
_WRITERS = [steps.matmul, steps.matmul, windows.convolve]  # of tiled layouts
_READERS = [*_CONVOLUTIONS, *[windows.pool, steps.matmul] * 2, *_INDEXING[1:], *_FOLDS[3:]]

# For each theme: the choices for steps that come before and after, then for each step that it is about.
THEMES = {
    "views": ([*_MOVES, *_MAPS], _MOVES),
    "maps": ([*_MOVES, *_MAPS, *_MAPS], _MAPS),
    "indexing": (_ANY, _INDEXING),
    "folds": (_ANY, _FOLDS),
    "crowded": ([steps.crowd, steps.reduce, steps.matmul, steps.transpose, steps.gather], [steps.crowd]),
    "long": ([*_MOVES, *_MAPS], [*_FOLDS, steps.matmul, steps.matmul, steps.scatter]),
    "matmul": ([*_AROUND_LAYERS, *[steps.matmul] * 8, steps.normalize], [steps.matmul]),
    "conv": ([*_AROUND_LAYERS, *_CONVOLUTIONS, *[windows.pool] * 3], _CONVOLUTIONS),
    "wide": ([*_AROUND_LAYERS, windows.convolve, windows.pool], _WIDE),
    "pool": ([*_AROUND_LAYERS, windows.convolve, windows.pool], [windows.pool]),
    "layouts": ([steps.bias], _WRITERS, [steps.regroup], _READERS),
    "writes": ([*_MAPS, steps.transpose, steps.patches, steps.write, steps.glimpse], [steps.patches]),
    "offsets": ([*_MAPS, *[steps.glimpse] * 6, steps.reduce, steps.matmul, steps.join], [steps.glimpse]),
}
_ROTA = [*THEMES, "conv", "matmul", "folds", "conv", "layouts"]


def theme_of(seed):
    return _ROTA[seed // FAMILY % len(_ROTA)]


def _family_shape(dice, theme):
    pick = dice.pick
    if theme == "wide":
        return [
            pick(1, 1, 1, 2),
            pick(32, 33, 35),
            *[2] * dice.chance(0.1),
            pick(16, 17, 18),
            pick(2, 3, 4, 5),
        ]
    if theme in ("conv", "pool"):
        rank = pick(1, 2, 2, 2, 2, 3)
        space = [pick(1, 2, 3) if rank == 3 else pick(1, 3, 4, 5, 6, 7) for _ in range(rank - 1)]
        return [pick(1, 1, 2, 3), pick(1, 2, 3, 4, 4, 5, 6, 8), *space, pick(1, 2, 4, 5, 6, 7, 8, 9, 14, 16)]
    if theme == "layouts":
        batch = [pick(1, 2, 3, 4) for _ in range(pick(0, 0, 1, 2))]
        return [*batch, pick(4, 8, 12, 16, 24), pick(4, 6, 8, 16)]
    if theme in ("writes", "offsets"):  # large enough for a write to be drawn as points
        return list(
            pick((9001,), (600, 8), (300, 16), (700, 7), (1500, 3), (2, 200, 12), (3, 260, 6), (5, 40, 4, 8))
        )
    if theme == "long":
        shape = [pick(1, 2, 3) for _ in range(dice.below(3))]
        length = pick(67, 256, 515, 1010) if len(shape) > 1 else pick(130, 1001, 2028, 2052, 4099, 8160)
        shape.insert(pick(len(shape), dice.below(len(shape) + 1)), length)
        return shape
    if theme == "matmul":
        batch = [pick(1, 2, 3) for _ in range(pick(0, 0, 1, 1, 2))]
        return [*batch, pick(1, 2, 3, 7, 8, 9, 17), pick(1, 2, 3, 4, 5, 8, 16, 18, 32, 64)]
    rank = pick(1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5)
    return [pick(1, 2, 3, 3, 4, 4, 5, 6, 7, 8) if rank < 4 else pick(1, 2, 2, 3, 4) for _ in range(rank)]


def _first_shape(g, theme):
    """The family's shape, plus fours that count the graph's place in it, so that no two are alike."""
    shape = _family_shape(g.form, theme)
    growing = [axis for axis, size in enumerate(shape) if size > 2] or [g.form.below(len(shape))]
    place, base = g.seed % FAMILY, math.ceil(FAMILY ** (1 / len(growing)))
    for axis in growing:
        place, digit = divmod(place, base)
        shape[axis] += 4 * digit
    if g.free.chance(0.05):
        axis = g.free.below(len(shape))
        shape[axis] = g.free.pick(0, 0, 1, shape[axis] + 1, shape[axis] + 2)
    return shape


def _write_steps(g, theme, differentiated):
    floats = ("f4",) * 7 + ("f2",)
    mostly_floats = theme in ("matmul", "conv", "pool", "layouts")
    dtypes = floats if differentiated or theme == "wide" else floats * (1 + mostly_floats) + DTYPES
    dtype = g.form.pick(*dtypes)
    dtype = "i4" if dtype == "?" and mostly_floats else dtype
    before, after = g.form.pick(0, 0, 1, 2), g.form.pick(0, 1, 1, 2, 2, 3, 5) // (1 + differentiated)
    while math.prod(shape := _first_shape(g, theme)) > MOST_ELEMENTS:
        pass
    g.terms.append(g.input(shape, dtype, weight=0.1))
    others, *main = THEMES[theme]
    for at, choices in enumerate([*[others] * before, *main, *[others] * after]):
        for attempt in range(6):
            g.reroll((at, attempt))
            x = g.terms[-1] if g.form.chance(0.85) and attempt < 3 else g.form.pick(*g.terms)
            inputs = dict(g.inputs)
            try:
                g.form.pick(*choices)(g, x)
                break
            except Unsuitable:
                g.inputs = inputs
    g.reroll("state")
    if not differentiated and g.form.chance(0.15):
        with contextlib.suppress(Unsuitable):
            steps.update(g, g.form.pick(*g.terms))


def _text(g, returned, name="graph"):
    body = textwrap.indent("\n".join([*g.lines, f"return {returned}"]), "    ")
    return f"def {name}({', '.join(g.inputs)}):\n{body}\n"


def _graph_text(g, differentiated):
    """The last result is an output, and so is any that nothing else uses, and by chance some others."""
    g.reroll("outputs")
    last = g.terms[-1]
    outputs = [x for x in g.terms[1:-1] if g.form.chance(0.1) or x.text not in g.used]
    returned = "[" + ", ".join(map(str, [*outputs, last])) + "]"
    floats = [at for at, (_, text) in enumerate(g.inputs.items()) if "np.float" in text]
    if not (differentiated and floats and last.kind == "f"):
        return _text(g, returned)
    by = tuple(at for at in floats if g.form.chance(0.7)) or (floats[0],)
    direction = g.input(last.shape, "f4", "rng.integers(-2, 3, {})", weight=0)
    names = ", ".join(g.inputs)
    if g.form.chance(0.85):
        gradients = f"pw.grad(loss, BY, has_aux=True)({names})"
        return _text(g, f"({last} * {direction}).sum(), {returned}", "loss") + (
            f"BY = {by}\ndef graph({names}):\n    gradients, results = {gradients}\n"
            "    return [*gradients, *results]\n"
        )
    return _text(g, f"({last} * {last} * {direction}).sum()", "loss") + (
        f"def slope({names}):\n    return pw.square(pw.grad(loss, {by[0]})({names})).sum()\n"
        f"BY = {by}\ndef graph({names}):\n    return pw.grad(slope, BY)({names})\n"
    )


def _source(g, graph):
    made = "".join(f"        {name}={text},\n" for name, text in g.inputs.items())
    return f"def inputs(rng):\n    return dict(\n{made}    )\n{graph}"


@contextlib.contextmanager
def _on(backend):
    before, state.backend = state.backend, backend
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        state.backend = before


def _case(seed, backend, differentiated, together, method):
    g = Writer(seed)
    try:
        _write_steps(g, theme_of(seed), differentiated)
    except Disagreement as error:
        raise Disagreement(f"seed {seed}: {error}\n{_source(g, _text(g, '...'))}") from error
    definitions = _source(g, _graph_text(g, differentiated))
    case = Case(seed, script(definitions, g.written, together, new_weights=g.free.chance(0.5)), method)
    scope = case.definitions()
    case.inputs = [scope["inputs"](np.random.default_rng(seed + call)) for call in (0, 1)]
    backend.graphs.clear()
    results = scope["calls"](lambda f: f, case.uploaded())
    radii = [radius_of(x._node.data) for x in results]
    case.expected = [(x, r if r.any() else 0.0) for x, r in zip(core.read(results), radii, strict=True)]
    case.digest = hashlib.blake2b(repr(backend.graphs).encode(), digest_size=6).hexdigest()
    return case


def random_case(seed, differentiated=None):
    """Raises `Disagreement` if the NumPy backend and NumPy differ on the way."""
    dice = Dice(f"calls {seed // FAMILY}")
    usually, together = dice.chance(0.3), dice.chance(0.75)
    method = dice.pick(0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 5)
    backend = BoundedBackend()
    with _on(backend):
        return _case(seed, backend, usually if differentiated is None else differentiated, together, method)
