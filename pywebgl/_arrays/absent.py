"""NumPy's names that pywebgl lacks, and what to use instead. The coverage table is written from this."""

import difflib
from collections.abc import Iterable

import numpy as np

_ON_HOST = "use NumPy's own, on x.numpy()"

ADVICE = {
    "numpy": {
        "asmatrix bmat matrix": "use arrays with two axes, the @ operator and pw.block",
        "asfortranarray isfortran require": "arrays are always row-major; use pw.asarray",
        "broadcast": "use pw.broadcast_arrays or pw.broadcast_shapes",
        "common_type mintypecode": "use pw.result_type",
        "einsum_path": "pw.einsum chooses its own order",
        "emath": "convert to a complex type first, as in pw.sqrt(x + 0j)",
        "flatiter nditer nested_iters": "use whole-array functions, x.flat, pw.ndindex or pw.vmap",
        "frompyfunc ufunc": "use pw.vmap, pw.kernel or pw.vectorize",
        "fromregex memmap": "read the file with NumPy's own, and pass the result to pw.asarray",
        "in1d": "use pw.isin",
        "ma": "use pw.where, a reduction's where=, or the functions that skip NaN",
        "polynomial": "use pw.polyfit, pw.polyval and pw.poly1d",
        "row_stack": "use pw.vstack",
        "trapz": "use pw.trapezoid",
        "clongdouble complex256 float128 longdouble": "the widest types are pw.float64 and pw.complex128",
        "busday_count busday_offset busdaycalendar datetime64 datetime_as_string datetime_data is_busday "
        "isnat timedelta64": "arrays hold no dates; keep times as int64, or use NumPy's own",
        "bytes_ char character flexible object_ rec recarray record str_ strings void": "arrays hold only "
        "numbers; keep text, objects and records in NumPy",
        "getbufsize geterrcall setbufsize seterrcall": "the GPU has no such setting",
        "show_config show_runtime": "use pw.info",
        "ScalarType core ctypeslib dtypes f2py get_include lib sctypeDict test typecodes typename "
        "typing": "it is about NumPy itself, so import it from there",
    },
    "numpy.random": {
        "BitGenerator MT19937 PCG64 PCG64DXSM Philox SFC64 SeedSequence": "there is one generator; pass a "
        "seed to pw.random.default_rng, and use its spawn for independent streams",
        "random_integers": "use pw.random.randint(low, high + 1)",
    },
    "numpy.random.Generator": {
        "bit_generator": "use spawn, or a pw.random.RandomState's get_state and set_state"
    },
    "numpy.ndarray": {
        "ctypes data flags strides setflags": "the elements have no address here; use x.numpy()",
        "dump dumps": "use pw.save or pickle",
        "getfield setfield": "use x.view",
        "resize": "an array keeps its shape; use pw.resize",
    },
}


def advice(namespace: str, name: str) -> str | None:
    return next((text for names, text in ADVICE.get(namespace, {}).items() if name in names.split()), None)


def missing(module: str, name: str, present: Iterable[str]) -> AttributeError:
    """The error for `module.name`, where `module` is pywebgl or pywebgl.random."""
    hint = advice(module.replace("pywebgl", "numpy"), name)
    if hint is None and module == "pywebgl" and name in np.__all__:
        hint = _ON_HOST
    if hint is None and (close := difflib.get_close_matches(name, present, 1, 0.8)):
        hint = f"did you mean {close[0]}?"
    return AttributeError(f"module {module!r} has no attribute {name!r}" + (f": {hint}" if hint else ""))
