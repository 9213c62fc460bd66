"""The shaders of 64-bit types, with no browser: valid, within every limit, and absent from other programs."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

import pytest
from kernel_samples import elementwise_rows, products, views_and_folds, windows, writes
from lowered import DEVICES, launches_of, unknown
from test_glsl_validity import assert_highp, complaints

import pywebgl as pw
from pywebgl._arrays.elementwise.table import apply_row
from pywebgl._backends.webgl.kernels import library
from pywebgl._backends.webgl.kernels.library import wide
from pywebgl._ir import Elementwise

WIDE = ["int64", "uint64", "float64"]
# Their callers give them one word at a time.
BY_WORDS = ("random_bits", "random_below", "bitwise_count", "within")
FILES = sorted(Path(wide.__file__).parent.glob("*.glsl"))


def test_every_row_conversion_and_kernel_is_valid():
    pairs = itertools.product(WIDE, [*WIDE, "float32", "float16", "int8", "uint32", "bool"])
    casts = [unknown(5, dtype=a).astype(b) for pair in pairs for a, b in (pair, pair[::-1])]
    rows = [x for x in elementwise_rows(WIDE) if x._node.op.name not in BY_WORDS]
    launches = launches_of([*rows, *casts], DEVICES["phone"])
    for device, dtype in zip(["software", "one-target"], ["float64", "uint64"], strict=True):
        arrays = [*views_and_folds(dtype), *writes(dtype), *products(dtype)]
        launches += launches_of([*arrays, *(windows(dtype) if dtype == "float64" else ())], DEVICES[device])
    sources = [shader.source() for shader in dict.fromkeys(launch.shader for launch in launches)]
    assert sum("wide4" in source for source in sources) > 200
    for source in sources:
        assert_highp(source)
        assert not re.search(r"\b(mix|isnan|isinf)\(", source), source
    points = [
        source.replace("\n", "\n#define VERTEX_STAGE\n", 1) for source in sources if "VERTEX_STAGE" in source
    ]
    assert points and complaints(sources, points) == ""


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_every_loop_states_its_rounds(file):
    text = "".join(library.parse(file.read_text("utf-8")).values())
    assert len(re.findall(r"\b(?:for|while)\b", text)) == len(re.findall(r"\bfor \(.*< ROUNDS\(\d+\)", text))


def test_rounds_are_counted_through_calls_and_loops():
    assert wide.work_of("u64_add_x4(a, b)").rounds == 0
    assert wide.work_of("i64_power_of(a, b)").rounds == 65
    assert wide.work_of("i64_power_of_x4(a, b)").rounds == 5 * (1 + 65)
    assert (
        wide.work_of("for (int i = 0; i < ROUNDS(9); i++) { u64_power_of(a, b); } u64_power_of(a, b);").rounds
        == 725
    )


def test_a_long_formula_is_shared_among_shaders_and_draws():
    x = unknown(2**24, dtype="float64")
    for _ in range(8):
        x = pw.sin(x) % x
    launches = launches_of([x.sum()], DEVICES["phone"])
    heavy = [launch for launch in launches if "f64_sin(" in launch.shader.source()]
    assert len(heavy) == 8
    assert all(launch.cost > 4 * 1000 and "row_length" not in launch.shader.uniforms for launch in heavy)
    (product, *_) = launches_of(
        [unknown(4096, 4096, dtype="float64") @ unknown(4096, 4096, dtype="float64")], DEVICES["phone"]
    )
    terms = product.multiply_adds / product.output.layout.positions
    assert DEVICES["phone"].safe_cost / product.cost * terms * 100 <= 2**30  # 100 operations a term


def test_a_sum_takes_a_plain_head_but_none_with_many_branches():
    x = unknown(200, dtype="float64")
    assert len(launches_of([((x - 1) * x).sum()], DEVICES["software"])) == 1
    for _ in range(5):
        x = x + 1
    assert len(launches_of([x.sum()], DEVICES["software"])) == 2


def test_a_product_is_not_drawn_twice_for_the_two_words_of_its_tail():
    launches = launches_of([(unknown(64, 64) @ unknown(64, 64)).astype("float64")], DEVICES["phone"])
    assert not any(launch.shader.output.words_apart for launch in launches)


@pytest.mark.parametrize("text", ["a >> 31", "ivec4(uvec4(a))", "unheard_of(a)", "return a;"])
def test_a_row_that_cannot_be_translated_is_refused(text):
    x = apply_row(Elementwise("odd", None, {"i": text}), unknown(5, dtype="int64"))
    with pytest.raises(TypeError, match="odd: int64 is not supported"):
        launches_of([x], DEVICES["phone"])[0].shader.source()


def test_32_bit_work_imports_none_of_it():
    program = """if True:
        import sys, lowered, pywebgl as pw
        pw.set_backend("numpy")
        x = lowered.unknown(9, 9)
        y = pw.cumsum(pw.sort(pw.exp(x @ x)), 0).sum()
        for launch in lowered.launches_of([y], lowered.DEVICES["phone"]):
            launch.shader.source()
        print(*sys.modules)"""
    paths = [
        str(Path(sys.modules[name].__file__).parents[up]) for name, up in [("lowered", 0), ("pywebgl", 1)]
    ]
    command = [sys.executable, "-c", f"import sys; sys.path[:0] = {paths}\n{program}"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    kernels = [name for name in modules if ".kernels." in name]
    assert kernels and not [name for name in kernels if "wide" in name]
