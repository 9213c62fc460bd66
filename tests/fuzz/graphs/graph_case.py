"""One graph with its right results, and the running of it on the current backend."""

import contextlib
import dataclasses
import traceback

import numpy as np
from error_bounds import outside

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._backends.webgl.kernels.launch import Launches

_IMPORTS = """import numpy as np
import pywebgl as pw
from pywebgl._arrays import core, windows
"""
_PREFER = """from pywebgl._backends.webgl.kernels.launch import Launches
choose = Launches.choose  # as if tuning had chosen another method
Launches.choose = lambda self, key, methods, *rest: choose(self, key, [methods[{} % len(methods)]], *rest)
"""
# No result is read here, so the first call's have to survive the second.
_CALLS = """def calls(prepare, given):
    weights, results = {{name: x.copy() for name, x in given[0].items() if name[0] == "w"}}, []
    function = prepare(lambda **arguments: graph(**arguments, **weights))
    for values in given:
        for name in weights if results and {new_weights} else ():
            weights[name][...] = values[name]
        arguments = {{name: x.copy() for name, x in values.items() if name[0] == "a"}}
        returned = [*function(**arguments), *((arguments | weights)[name] for name in {written})]
        returned = [x.copy() for x in returned]  # a view would follow later writes
        for part in {parts}:
            core.compute(part)
        results += returned
    return results
"""
_COMPARE = """def run(backend, prepare):
    pw.set_backend(backend)
    given = [inputs(np.random.default_rng(seed)) for seed in ({seed}, {seed} + 1)]
    given = [{{name: pw.asarray(x, x.dtype) for name, x in g.items()}} for g in given]
    return core.read(calls(prepare, given))
found, right = run("webgl", {prepare})[{at}], run("numpy", lambda f: f)[{at}]
np.testing.assert_allclose(found[{index}], right[{index}], rtol=0, atol={radius:.3g})
"""
_MODES = {"plain": "lambda f: f", "compiled": "pw.compile"}


def script(definitions, written, together, new_weights):
    """From the text of `inputs(rng)` and `graph`. Inputs named "w..." are captured, not passed."""
    parts = "[returned]" if together else "[[x] for x in returned]"
    return _IMPORTS + definitions + _CALLS.format(written=written, parts=parts, new_weights=new_weights)


@dataclasses.dataclass
class Case:
    seed: int
    script: str
    method: int  # the place, among those that tuning would try, of the heavy kernels' method
    inputs: list = dataclasses.field(default_factory=list)  # for each of the two calls
    expected: list = dataclasses.field(default_factory=list)  # each result's value and radius
    digest: str = ""  # of the primitives and their shapes, without any value

    def definitions(self):
        scope = {}
        exec(self.script, scope)
        return scope

    def uploaded(self):
        return [{name: pw.asarray(x, x.dtype) for name, x in inputs.items()} for inputs in self.inputs]

    def shares(self):
        """How the results' elements are compared."""
        radii = [np.broadcast_to(r, x.shape).ravel() for x, r in self.expected]
        radii = np.concatenate(radii)
        kinds = {"exact": radii == 0, "bounded": (radii > 0) & (radii < np.inf), "unchecked": radii == np.inf}
        return {name: float(mask.mean()) for name, mask in kinds.items() if mask.size}

    async def failure(self):
        """What goes wrong, followed by a script that shows it; or None.

        All its work is queued before it first waits, so that several cases keep the driver busy.
        """
        calls, started, mode = self.definitions()["calls"], {}, "plain"
        try:
            given = self.uploaded()
            with _preferring(self.method):
                for mode, prepare in _MODES.items():
                    started[mode] = calls(eval(prepare), given)
            for mode, results in started.items():
                values = await core.read_async(results) if self.seed % 8 else core.read(results)
                for at, (found, expected) in enumerate(zip(values, self.expected, strict=True)):
                    if difference := _difference(found, *expected):
                        return self._report(mode, at, *difference)
        except Exception:
            return self._report(mode, 0, f"raises\n{traceback.format_exc(limit=-4)}", (), 0.0)
        return None

    def _report(self, mode, at, problem, index, radius):
        compare = _COMPARE.format(seed=self.seed, prepare=_MODES[mode], at=at, index=index, radius=radius)
        prefer = _PREFER.format(self.method) * bool(self.method)
        return f"seed {self.seed}, {mode}: result {at} {problem}\n\n{self.script}{prefer}{compare}"


def _difference(found, right, radius):
    """In words, with the first wrong element's index and radius; or None."""
    if (found.shape, found.dtype) != (right.shape, right.dtype):
        return f"is {found.dtype}{found.shape}, not {right.dtype}{right.shape}", (), 0.0
    wrong = outside(found, right, radius)
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    words = f"has {wrong.sum()} of {wrong.size} wrong, such as {found[first]} for {right[first]}"
    return words, first, np.broadcast_to(radius, wrong.shape)[first]


@contextlib.contextmanager
def _preferring(method):
    choose = Launches.choose
    try:
        if method:
            exec(_PREFER.format(method), {})
        yield
    finally:
        Launches.choose = choose
