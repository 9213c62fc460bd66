"""One graph with its right results, and the running of it on the current backend."""

import contextlib
import dataclasses
import traceback

import numpy as np
from error_bounds import outside

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._backends.webgl.kernels.launch import Launches

_IMPORTS = (
    "import numpy as np\nimport pywebgl as pw\nfrom pywebgl._arrays import convolution, core, pooling\n"
)
_PREFER = """from pywebgl._backends.webgl.kernels.launch import Launches
choose = Launches.choose  # as if tuning had chosen another method
Launches.choose = lambda self, key, methods, *rest: choose(self, key, [methods[{} % len(methods)]], *rest)
"""
_COMPARE = """def run(backend, prepare):
    pw.set_backend(backend)
    first, second = (inputs(np.random.default_rng(seed)) for seed in ({seed}, {seed} + 1))
    weights = {{name: pw.asarray(x) for name, x in first.items() if name[0] == "w"}}
    function = prepare(lambda **arguments: graph(**arguments, **weights))
    for given in (first, second):
        for name in weights if given is second and {new_weights} else ():
            weights[name][...] = given[name]
        results = function(**{{name: pw.asarray(x) for name, x in given.items() if name[0] == "a"}})
        yield from {read}
for found, right in zip(list(run("webgl", {prepare})), list(run("numpy", lambda f: f))):
    np.testing.assert_allclose(found, right, rtol=0, atol={radius:.3g}, strict=True)
"""


@dataclasses.dataclass
class Case:
    seed: int
    source: str  # defines `inputs(rng)` and `graph`; inputs named "w..." are captured, not passed
    method: int  # the place, among those that tuning would try, of the heavy kernels' method
    together: bool  # whether the results are read as one graph, or one after another
    new_weights: bool  # for the second call
    calls: list = dataclasses.field(default_factory=list)  # the inputs, and each result's value and radius
    digest: str = ""  # of the primitives and their shapes, without any value

    def functions(self):
        scope = {}
        exec(_IMPORTS + self.source, scope)
        return scope["inputs"], scope["graph"]

    def shares(self):
        """How the results' elements are compared."""
        radii = [np.broadcast_to(r, x.shape).ravel() for _, expected in self.calls for x, r in expected]
        radii = np.concatenate(radii)
        kinds = {"exact": radii == 0, "bounded": (radii > 0) & (radii < np.inf), "unchecked": radii == np.inf}
        return {name: float(mask.mean()) for name, mask in kinds.items() if mask.size}

    async def failure(self):
        """What goes wrong, followed by a script that shows it; or None.

        All its work is queued before it first waits, so that several cases keep the driver busy.
        """
        graph, reads, mode = self.functions()[1], {}, "plain"
        try:
            given = [{name: pw.asarray(x) for name, x in inputs.items()} for inputs, _ in self.calls]
            with _preferring(self.method):
                for mode in ("plain", "compiled"):
                    reads[mode] = self._start(graph, given, mode)
            for mode, results in reads.items():
                values = await core.read_async(results) if self.together else [x.numpy() for x in results]
                if problem := self._problem(values):
                    return self._report(mode, *problem)
        except Exception:
            return self._report(mode, traceback.format_exc(limit=-4), 0.0)
        return None

    def _start(self, graph, given, mode):
        """Both calls' results. None is read yet, so the first call's have to survive the second."""
        weights = {name: x.copy() for name, x in given[0].items() if name[0] == "w"}

        def function(**arguments):
            return graph(**arguments, **weights)

        call, results = pw.compile(function) if mode == "compiled" else function, []
        for inputs in given:
            for name in weights if results and self.new_weights else ():
                weights[name][...] = inputs[name]
            returned = call(**{name: x.copy() for name, x in inputs.items() if name[0] == "a"})
            for part in [returned] if self.together else [[x] for x in returned]:
                core.compute(part)
            results += returned
        return results

    def _problem(self, values):
        values = iter(values)
        for call, (_, expected) in enumerate(self.calls, 1):
            for at, (right, radius) in enumerate(expected):
                if difference := _difference(next(values), right, radius):
                    widest = np.max(radius, where=radius < np.inf, initial=0)
                    return f"call {call}, result {at} {difference}", widest
        return None

    def _report(self, mode, problem, radius):
        compare = _COMPARE.format(
            **vars(self),
            read="core.read(results)" if self.together else "[x.numpy() for x in results]",
            prepare="pw.compile" if mode == "compiled" else "lambda f: f",
            radius=radius,
        )
        script = _IMPORTS + _PREFER.format(self.method) * bool(self.method) + self.source + compare
        return f"seed {self.seed}, {mode}: {problem}\n\n{script}"


def _difference(found, right, radius):
    if (found.shape, found.dtype) != (right.shape, right.dtype):
        return f"is {found.dtype}{found.shape}, not {right.dtype}{right.shape}"
    wrong = outside(found, right, radius)
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    slack = np.broadcast_to(radius, wrong.shape)[first]
    values = f"{found[first]!r} at {first}, not {right[first]!r} ± {slack:.3g}"
    return f"has {wrong.sum()} of {wrong.size} wrong: {values}"


@contextlib.contextmanager
def _preferring(method):
    choose = Launches.choose
    try:
        if method:
            exec(_PREFER.format(method), {})
        yield
    finally:
        Launches.choose = choose
