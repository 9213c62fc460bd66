"""Every kind of shader, through Khronos's reference compiler. Drivers forgive much that it does not."""

import gc
import importlib
import itertools
import pkgutil
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from lowered import DEVICES, launches_of, unknown

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._arrays import core
from pywebgl._arrays.elementwise.table import apply_row
from pywebgl._backends.webgl import kernels
from pywebgl._backends.webgl.kernels import library
from pywebgl._primitives import CustomKernel, Elementwise
from pywebgl._primitives import primitives as ir

TYPES = ["float32", "float16", "int32", "int8", "uint32", "uint16", "bool"]


def complaints(fragments, vertices=()):
    """What glslangValidator has against the shaders, with the first that it refuses; "" if nothing."""
    validator = shutil.which("glslangValidator")
    assert validator, "glslangValidator is missing: install Debian's glslang-tools, or Homebrew's glslang"
    named = {f"{at}.frag": text for at, text in enumerate(fragments)}
    named |= {f"{at}.vert": text for at, text in enumerate(vertices)}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in named.items():
            Path(folder, name).write_text(text, "utf-8")
        result = subprocess.run([validator, *named], cwd=folder, capture_output=True, text=True)
    found = re.search(r"^(\S+)\n(?:ERROR|WARNING).*", result.stdout, re.MULTILINE)
    if found:
        return f"{found[0]}\n{named.get(found[1])}"
    return f"status {result.returncode}: {result.stdout}{result.stderr}" if result.returncode else ""


def assert_highp(source):
    """Only a phone shows the difference: there, the defaults are 16 bits for ints and less for samplers."""
    assert source.startswith("#version 300 es\n"), source
    assert not re.search(r"\b(mediump|lowp)\b", source), source
    for kind in {"float", "int", *re.findall(r"uniform (\w*sampler\w+)", source)}:
        assert f"precision highp {kind};" in source, source


def elementwise_rows():
    """Each row that shaders can be asked for, wherever it is defined, on each kind of operand."""
    importlib.import_module("pywebgl.random")
    rows = [x for x in gc.get_objects() if type(x) is Elementwise]
    for row in sorted(rows, key=lambda row: (row.name, *row.glsl.values())):
        # A kernel's own rows come with that kernel, and rows with no NumPy form belong to other tests.
        if row.numpy is None or "webgl.kernels" in (getattr(row.numpy, "__module__", None) or ""):
            continue
        for dtype in TYPES:
            if text := row.glsl_for(np.dtype(dtype).kind):
                count = 1 + max(map("abcdef".index, re.findall(r"\b[a-f]\b", text)), default=0)
                yield apply_row(row, *[unknown(5, dtype=dtype)] * count)


def conversions():
    for source, target in itertools.product(TYPES, repeat=2):
        yield unknown(5, dtype=source).astype(target)


def views_and_folds(dtype):
    x, index = unknown(3, 37, 7, dtype=dtype), unknown(70, dtype="int32")
    yield from (
        x.T.ravel(),
        x[:, ::2, 1:],
        x[1, 2],
        pw.take(x, index),
        pw.argsort(x),
        x.max((0, 2)),
        x.min(1),
    )
    yield from (pw.cumsum(x, 1), pw.cumprod(x.ravel()), x.prod(), x.sum(0))
    yield unknown(2**27, dtype=dtype)[::-3]  # in several pages
    for at in (3, unknown(dtype="int32")):  # writes to a row
        table = unknown(300, 1024, dtype=dtype)
        table[at] = unknown(1024, dtype=dtype)
        yield table
    for kind in ("sum", "set", "max"):
        rows = (x[0], index, unknown(70, 7, dtype=dtype))
        yield core.apply(ir.Scatter(kind), *rows)


def writes(dtype):
    base = unknown(900, 64, dtype=dtype)
    for shape in ((1, 64), (1, 3), (800, 60)):
        yield core.apply(ir.Update((1, 0)), base, unknown(*shape, dtype=dtype))
    yield core.apply(ir.Update((0, 0), 0), base, unknown(1, 64, dtype=dtype), unknown(dtype="int32"))


def products(dtype):
    for a, b in [((16, 16), (16, 12)), ((2, 9, 7), (2, 7, 5)), ((1, 9001), (9001, 2))]:
        yield unknown(*a, dtype=dtype) @ unknown(*b, dtype=dtype) + 1
        yield unknown(*a, dtype=dtype) @ unknown(*b[:-2], b[-1], b[-2], dtype=dtype).mT


def windows(dtype):
    def layers(x, wide, narrow, each):
        x = F.relu(F.conv2d(x, wide, padding=1))
        yield F.conv2d(x, narrow, stride=2, dilation=3)
        yield F.conv_transpose2d(x, narrow.swapaxes(0, 1), stride=2)
        yield F.conv2d(x, each, groups=38)
        yield from (F.max_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 9, 1), F.max_pool2d(x, 2, 1, dilation=2))

    shapes = [(2, 33, 28, 28), (38, 33, 3, 3), (3, 38, 2, 5), (38, 1, 3, 3)]
    arrays = [unknown(*shape, dtype=dtype) for shape in shapes]
    yield from layers(*arrays)
    yield F.conv2d(F.relu(F.conv2d(*arrays[:2], padding=1)), arrays[1].swapaxes(0, 1), padding=1)
    if dtype == "float32":
        yield from pw.grad(lambda arrays: sum((y * y).sum() for y in layers(*arrays)))(arrays)
    for shape, size in [((1, 5, 4, 5, 6), 2), ((1, 1, 2, 200, 200), (2, 199, 199))]:
        yield from F.max_pool3d(unknown(*shape, dtype=dtype), size, return_indices=True)


def own_kernels():
    body = "int n = 0; while (n < 3 && bool(a(i, j - n))) n++; return a(i, n + int(t) + shape[0]);"
    for dtype, boundary in zip(TYPES, itertools.cycle(["edge", "wrap", "constant"])):
        for watched, shape in [(False, (3, 5)), (True, (3, 5, 2))]:
            kernel = CustomKernel(body, "", ("i", "j"), ("a",), ("t",), boundary, watched)
            x = unknown(3, 5, dtype=dtype)
            yield core.apply(ir.UserKernel(kernel, shape, x.dtype), x, unknown())


@pytest.fixture(scope="module")
def shaders():
    def on(device, arrays):
        return [launch.shader for launch in launches_of(arrays, DEVICES[device])]

    found = on("phone", [*elementwise_rows(), *conversions(), *own_kernels()])
    for device, dtypes in zip(DEVICES, [TYPES[::2], TYPES[:1], TYPES[1:2], TYPES[3:4]], strict=True):
        for dtype in dtypes:
            numeric = [] if dtype == "bool" else [*products(dtype), *windows(dtype)]
            found += on(device, [*views_and_folds(dtype), *writes(dtype), *numeric])
    return {shader: shader.source() for shader in dict.fromkeys(found)}


def test_the_sample_has_every_template_and_library_function(shaders):
    modules = [
        importlib.import_module(f"{kernels.__name__}.{module.name}")
        for module in pkgutil.iter_modules(kernels.__path__)
    ]
    classes = {x for module in modules for x in vars(module).values() if isinstance(x, type)}
    seen = {type(part) for shader in shaders for part in (shader.template, *shader.template)}
    assert {x for x in classes if hasattr(x, "glsl") and hasattr(x, "_fields")} - seen == set()
    words = set(re.findall(r"\w+", "".join(shaders.values())))
    for file in Path(library.__file__).parent.glob("*.glsl"):
        assert library.parse(file.read_text("utf-8")).keys() - words == set(), file.name


def test_elementwise_functions_have_no_loops():
    for launch in launches_of(list(elementwise_rows()), DEVICES["phone"]):
        assert not re.search(r"\b(for|while)\b", launch.shader.source())


def test_generated_shaders_are_valid_and_declare_highp(shaders):
    for source in shaders.values():
        assert_highp(source)
    points = [source for source in shaders.values() if "VERTEX_STAGE" in source]
    vertices = [source.replace("\n", "\n#define VERTEX_STAGE\n", 1) for source in points]
    assert vertices and complaints(shaders.values(), vertices) == ""


def test_no_shader_uses_a_built_in_function_that_metal_spoils(shaders):
    for source in shaders.values():
        assert not re.search(r"\b(mix|isnan|isinf)\(", source), source


def test_float_literals_survive_firefox(shaders):
    """Its parser reads what is under 1e-37 as 0 and the largest float as infinite, and it keeps 8 digits."""
    text = re.sub("//.*", "", "\n".join(shaders.values()))
    numbers = {float(found) for found in re.findall(r"\b\d+(?:\.\d*(?:e[-+]?\d+)?|e[-+]?\d+)", text)} - {0}
    assert len(numbers) > 50
    for number in numbers:
        assert 1e-37 <= number <= 3.4e38
        assert number.is_integer() or np.float32(f"{float(np.float32(number)):.8g}") == np.float32(number)


@pytest.mark.parametrize(
    "fault", ["float x = 1;", "int filter;", "ivec4 x = mix(ivec4(0), ivec4(1), bvec4(0));"]
)
def test_the_validator_holds_shaders_to_es_300(fault):
    assert "ERROR" in complaints([f"#version 300 es\nprecision highp float;\nvoid main() {{ {fault} }}"])


@pytest.mark.browser
def test_all_that_reaches_the_driver_from_start_up_on(host):
    """With the vertex shaders, the self-check, pictures, and the trial of a user's kernel."""
    import js
    from gl_faults import faulty_driver

    js.seenShaders = js.Array.new()
    record = "(gl, real, shader, source) => { seenShaders.push(source); real(shader, source); }"
    with faulty_driver(shaderSource=record):
        canvas = js.OffscreenCanvas.new(1, 1)
        pw.draw(pw.full((2, 3, 3), 7, "uint8"), canvas)
        double = pw.kernel("return 2u * a(i);", index="i", inputs="a")
        assert double(pw.from_image(canvas).ravel()).numpy().tolist() == [14] * 18
    sources = set(js.seenShaders)
    vertices = [source for source in sources if "gl_Position" in source]
    fragments = list(sources.difference(vertices))
    assert vertices and len(fragments) >= 5
    for source in fragments:  # in a vertex shader, highp is the default
        assert_highp(source)
    assert host(complaints, fragments, vertices) == ""
