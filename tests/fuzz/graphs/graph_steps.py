"""The steps that graphs are made of. Each takes a `Writer` and the array to work on."""

import numpy as np
from graph_writer import DTYPES, Term, Unsuitable


def require(condition):
    if not condition:
        raise Unsuitable


def any_axis(g, x):
    require(x.ndim)
    return g.form.below(x.ndim) - x.ndim * g.free.below(2)


def resized(shape, axis, size):
    return tuple(size if at == axis % len(shape) else old for at, old in enumerate(shape))


def operand(g, shape, dtype, weight=0.4):
    """An array of this shape: an earlier result, a new input, or a view of one."""
    shape, dtype = tuple(shape), np.dtype(dtype)
    earlier = [term for term in g.terms if term.shape == shape and term.dtype == dtype]
    how, which, axis = g.form.random(), g.form.random(), g.form.below(len(shape))
    if earlier and how < 0.35:
        return earlier[int(which * len(earlier))]
    if how < 0.75 or not shape:
        return g.input(shape, dtype, weight=weight)
    if how < 0.85:
        order = g.form.order(len(shape))
        base = g.input([shape[order.index(at)] for at in range(len(shape))], dtype, weight=weight)
        return Term(f"{base}.transpose({order})", shape, dtype)
    if how < 0.97:
        start, size = g.offset(9), shape[axis]
        stored, cut = [(start + size, f"{start}:"), (size, "::-1"), (2 * size, "1::2")][int(which * 3)]
        base = g.input(resized(shape, axis, stored), dtype, weight=weight)
        return Term(f"{base}[{':, ' * axis}{cut}]", shape, dtype)
    return Term(f"pw.broadcast_to({g.input(resized(shape, axis, 1), dtype)}, {shape})", shape, dtype)


def partner(g, shape, dtype):
    """An array that broadcasts to `shape`."""
    if g.form.chance(0.5):
        shape = [size if g.form.chance(0.55) else 1 for size in shape][g.form.below(len(shape)) :]
    return operand(g, shape, dtype)


def indices(g, shape, size):
    """Valid ones, negative too: given, or computed on the device."""
    require(size)
    dtype = g.form.pick("i4", "i8")
    if g.form.chance(0.3):
        return Term(f"({operand(g, shape, dtype)} % {size})", tuple(shape), np.dtype(dtype))
    return g.input(shape, dtype, f"rng.integers({-size}, {size}, {{}})")


def as_float(g, x):
    return x if x.kind == "f" else g.step(f"{x}.astype(np.float32)")


def _slices(g, shape, whole=0.4):
    parts = []
    for size in shape:
        start, stop = g.offset(size), size - g.offset(size // 2)
        cuts = (f"{start}:", f":{stop}", f"{start}:{stop}", "::-1", f"{start}::2", "::3", f"{stop}::-2")
        cut = g.form.pick(*cuts, str(start - size) if size else ":")
        parts.append(":" if g.form.chance(whole) else cut)
    return ", ".join(parts) or "..."


def _shape_of(x, key):
    return eval(f"x[{key}]", {"x": np.broadcast_to(0, x.shape)}).shape


# Views and copies


def cut(g, x):
    g.step(f"{x}[{g.form.pick('', '', '', 'None, ')}{_slices(g, x.shape)}]")


def transpose(g, x):
    require(x.ndim > 1)
    g.step(f"{x}.transpose({g.form.order(x.ndim)})")


def reshape(g, x):
    axis, shape = any_axis(g, x) % x.ndim, x.shape
    size = shape[axis]
    factor = next((n for n in g.form.pick((2, 3, 5), (4, 3, 2), (3, 7, 2)) if size % n == 0), 1)
    split = g.form.pick((factor, size // factor), (size // factor, factor))
    merged = int(np.prod(shape[axis : axis + 2]))
    shapes = (*shape[:axis], *split, *shape[axis + 1 :]), (*shape[:axis], merged, *shape[axis + 2 :])
    g.step(f"{x}.reshape({g.form.pick(*shapes, *shapes, (x.size,), shape[::-1])})")


def regroup(g, x):
    """Split axes and shuffle them, as between attention's heads, or between tokens and a map."""
    shape = []
    for size in x.shape:
        factor = next((n for n in g.form.pick((2, 3), (4, 2), (3, 4, 2)) if size % n == 0), 1)
        split = g.form.pick([size], [factor, size // factor], [size // factor, factor])
        shape += split if len(shape) < 3 and factor > 1 else [size]
    shape = (*[1] * (g.form.pick(3, 4, 4) - len(shape)), *shape)
    last = len(shape) - 1
    order = g.form.pick(g.form.order(len(shape)), (0, last, *range(1, last)), tuple(range(len(shape))))
    cuts = [g.form.pick(*":::::", "1:" if shape[at] > 1 else ":", "::-1", "::2") for at in order]
    g.step(f"{x}.reshape({shape}).transpose({order})[{', '.join(cuts)}]")


def broadcast(g, x):
    axis = g.form.below(x.ndim + 1)
    shape = (*x.shape[:axis], g.size(2, 3, 4), *x.shape[axis:])
    g.step(f"pw.broadcast_to(pw.expand_dims({x}, {axis}), {shape})")


def join(g, x):
    axis, stacked = any_axis(g, x), g.form.chance(0.3)
    count = g.form.pick(1, 1, 1, 2, 3)
    parts = [
        operand(g, x.shape if stacked else resized(x.shape, axis, g.size()), x.dtype) for _ in range(count)
    ]
    parts.insert(g.form.below(count + 1), x)
    g.step(f"pw.{'stack' if stacked else 'concat'}([{', '.join(map(str, parts))}], axis={axis})")


def pad(g, x):
    require(x.ndim)
    widths = tuple((g.offset(6), g.offset(6)) if g.form.chance(0.6) else (0, 0) for _ in x.shape)
    modes = ("'edge'", "'wrap'", "'reflect'", "'symmetric'", "'constant'")
    g.step(f"pw.pad({x}, {widths}, {g.form.pick(*modes, f'constant_values={g.scalar(x.dtype)}')})")


def rearrange(g, x):
    axis, offset = any_axis(g, x), g.offset(6) - 2
    texts = [f"roll({x}, {offset}, {axis})", f"repeat({x}, {g.size(2, 3)}, {axis})", f"flip({x})"]
    texts.append(f"tile({x}, {resized((1,) * x.ndim, axis, 2)})")
    if x.ndim > 1:
        texts += [f"tril({x}, {offset})", f"triu({x}, {offset})", f"diagonal({x}, {offset}, -2, -1)"]
    g.step(f"pw.{g.form.pick(*texts)}")


# Elementwise

_UNARY = {
    "f": "negative abs square sign floor ceil trunc rint isnan isfinite isinf signbit nan_to_num logical_not",
    "i": "negative abs square sign invert logical_not",
    "u": "negative square sign invert",
    "b": "invert logical_not",
}
_ARITHMETIC = "+ + + - - * * * maximum minimum"
_BINARY = {
    "f": f"{_ARITHMETIC} {_ARITHMETIC} / // % fmod fmax fmin copysign < <= == != > logical_and",
    "i": f"{_ARITHMETIC} // % fmod & | ^ << >> < >= == logical_xor",
    "b": "+ * & | ^ == < maximum logical_or",
}
_BINARY["u"] = _BINARY["i"]
_REAL = (
    *("exp(pw.minimum({}, 9))", "expm1({} / 8)", "exp2(-abs({}))", "log(abs({}) + 0.5)", "log1p(abs({}))"),
    *("log2({})", "log10(abs({}))", "sqrt(abs({}) + 1)", "sqrt({})", "cbrt({})", "reciprocal({} + 0.125)"),
    *("sin({})", "cos({})", "tan({})", "asin({} / 4)", "acos({} / 4)", "atan({})", "tanh({})", "tanh({})"),
    *("sinh({} / 8)", "cosh({} / 8)", "asinh({})", "acosh(abs({}) + 2)", "atanh({} / 8)", "pow({}, 3)"),
)


def cast(g, x):
    dtype = np.dtype(g.form.pick("f4", "f4", "i4", *DTYPES))
    if x.kind != "f" or dtype.kind not in "iu":
        g.step(f"{x}.astype(np.{dtype.name})")
    elif g.form.chance(0.5):  # NumPy leaves floats that do not fit to the processor
        g.step(f"{x}.astype(np.{dtype.name})", numpy=False)
    else:
        g.step(f"pw.fmin(abs({x}), 127).astype(np.{dtype.name})")


def unary(g, x):
    g.step(f"pw.{g.form.pick(*_UNARY[x.kind].split())}({x})")


def binary(g, x):
    op, dtype, widen = g.form.pick(*_BINARY[x.kind].split()), x.dtype, ""
    if g.form.chance(0.12) and op in (*_ARITHMETIC.split(), "<", "=="):
        dtype = np.dtype(g.form.pick(*DTYPES))
        promoted = np.promote_types(x.dtype, dtype)
        codes = {x.dtype.str[1:], dtype.str[1:]}
        # Which float a 64-bit integer and a narrower float give depends on where the integer came from.
        require(not (codes & {"i8", "u8"} and codes & {"f2", "f4"}))
        require(op in ("+", "-", "*") or not ("u8" in codes and promoted == np.float64))
        widen = "i4 u4" if promoted == np.float64 and codes & {"f2", "f4"} else ""
    other = g.scalar(dtype) if g.form.chance(0.25) and dtype == x.dtype else partner(g, x.shape, dtype)
    a, b = (x, other) if g.form.chance(0.7) else (other, x)
    text = f"pw.{op}({a}, {b})" if op.isidentifier() else f"{a} {op} {b}"
    keeps_infinity = op == "//" and x.kind == "f"  # as the standard asks, where NumPy gives NaN
    g.step(text, numpy=f"np.where(np.isinf({a}), {a} / {b}, {text})" if keeps_infinity else True, widen=widen)


def outer(g, x):
    require(x.kind != "b")
    g.step(f"{x}[..., None] {g.form.pick('*', '+')} {operand(g, [g.size()], x.dtype)}")


def select(g, x):
    other, low = partner(g, x.shape, x.dtype), g.scalar(x.dtype)
    how = g.form.below(4)
    if how == 0:
        g.step(f"pw.where({partner(g, x.shape, '?')}, {x}, {other})")
    elif how == 1:
        g.step(f"pw.where({x} > {other}, {low}, {x})")
    else:
        require(x.kind != "b")
        g.step(f"pw.maximum({x}, 0)" if how == 2 else f"pw.clip({x}, {low}, {low + 6})")


def real(g, x):
    x, how = as_float(g, x), g.form.random()
    if how < 0.7:
        g.step(f"pw.{g.form.pick(*_REAL).format(x)}")
    elif how < 0.85:
        g.step(f"pw.{g.form.pick('sigmoid', 'erf', 'erfc')}({x})", numpy=False)
    else:
        g.step(f"pw.{g.form.pick('hypot', 'atan2', 'logaddexp', 'pow')}({x}, {partner(g, x.shape, x.dtype)})")


def crowd(g, x):
    """More operands, or more work, than one shader takes."""
    require(x.kind != "b" and x.size < 5000)
    parts, text = [x, *(partner(g, x.shape, x.dtype) for _ in range(g.form.pick(2, 7, 9, 13, 17)))], str(x)
    for at in range(g.form.pick(len(parts), len(parts), 30)):
        text = g.form.pick("({} + {})", "({} - {})", "pw.maximum({}, {})").format(
            text, parts[-at % len(parts)]
        )
    g.step(text)


def generated(g, x):
    """Arrays that take no memory."""
    require(x.ndim and x.kind != "b")
    line = f"pw.arange({x.shape[-1]}, dtype=np.int32).astype(np.{x.dtype.name})"
    g.step(g.form.pick(f"{x} + {line}", f"pw.full_like({x}, 2) * {x}", f"pw.full_like({x}, 3)"))


# Indexing and writes


def gather(g, x):
    axis = any_axis(g, x) % x.ndim
    size, before, how = x.shape[axis], ":, " * axis, g.form.below(5)
    if how == 0:
        g.step(f"pw.take_along_axis({x}, {indices(g, resized(x.shape, axis, g.size()), size)}, {axis})")
    elif how == 1:
        g.step(f"{x}[{before}{[g.free.below(size) for _ in range(g.size())]}]")
    elif how == 2 and axis + 1 < x.ndim:
        count = g.size()
        g.step(f"{x}[{before}{indices(g, [count], size)}, ..., {indices(g, [count], x.shape[-1])}]")
    else:
        shape = [g.size(1, 2, 3, 4) for _ in range(g.form.below(3))]
        g.step(f"pw.take({x}, {indices(g, shape, size)}, axis={axis})")


def write(g, x):
    require(x.ndim)
    order = g.form.order(x.ndim)
    view, shape = g.form.pick(
        *[("$", x.shape)] * 2,
        (f"$.transpose({order})", tuple(x.shape[at] for at in order)),
        ("$.reshape(-1)", (x.size,)),
        ("$[::-1]", x.shape),
    )
    key = _slices(g, shape)
    value = partner(g, _shape_of(x._replace(shape=shape), key), x.dtype)
    value = g.form.pick(value, value, value, g.scalar(x.dtype), f"pw.flip({view}[{key}]).copy()")
    g.step(f"$ = {x}.copy()\n{view}[{key}] {g.form.pick('=', '=', '+=', '*=')} {value}")


def _small_region(g, shape, movable=False):
    """A key whose form the family shares, at offsets that it does not."""
    items = []
    for axis, extent in enumerate(shape):
        size, start = min(extent, g.form.pick(1, 1, 2, 3, 4, 8)), g.form.pick(g.offset, g.free.below)
        at = start(extent - size + 1)
        choices = [str(at), f"{at}:{at + size}", f"{at}:{at + size}", f"{at}:{at + size}:2"]
        items.append(g.form.pick(*choices, *[":"] * (4 if axis == len(shape) - 1 else extent < 8)))
    key = ", ".join(items)
    if movable and (whole := [axis for axis, item in enumerate(items) if item.isdigit()]):
        items[whole[0]] = str(g.input((), "i4", f"rng.integers(-{shape[whole[0]]}, {shape[whole[0]]}, {{}})"))
    return key, ", ".join(items)


def patches(g, x):
    """Small writes to one array, which are drawn in place, with reads of it between them."""
    require(x.ndim and x.size)
    lines = [f"$ = {x}.copy()"]
    for _ in range(g.form.pick(1, 2, 3, 5)):
        key, moved = _small_region(g, x.shape, movable=g.form.chance(0.3))
        value = partner(g, _shape_of(x, key), x.dtype)
        value = g.form.pick(value, value, g.scalar(x.dtype), f"pw.flip($[{key}]).copy()")
        line = f"$[{moved}] {g.form.pick('=', '=', '+=')} {value}"
        lines.append(g.form.pick(line, line, line, f"old = $.copy()\n{line}\n$ = pw.maximum($, old)"))
    g.step("\n".join(lines))


def glimpse(g, x):
    require(x.ndim and x.size)
    g.step(f"{x}[{_small_region(g, x.shape)[0]}]")


def update(g, x):
    """A write that outlasts the call: to an argument, or to captured state."""
    require(x.ndim)
    state, key = g.input(x.shape, x.dtype, weight=0.6), g.form.pick("...", _slices(g, x.shape))
    g.step(f"$ = {state} + {x}\n{state}[{key}] = $[{key}]")
    g.written.append(state.text)


def scatter(g, x):
    axis = any_axis(g, x) % x.ndim
    count, before, how = g.size(), ":, " * axis, g.form.below(5)
    if how == 0:
        g.step(f"$ = {x}.copy()\n$[{operand(g, x.shape[: axis + 1], '?')}] = {g.scalar(x.dtype)}")
        return
    shape = resized(x.shape, axis, count)
    index, updates = indices(g, shape if how == 1 else [count], x.shape[axis]), partner(g, shape, x.dtype)
    if how == 1:
        g.step(f"$ = {x}.copy()\npw.put_along_axis($, {index}, {updates}, {axis})")
    elif how == 2:
        g.step(f"$ = {x}.copy()\n$[{before}{index}] {g.form.pick('=', '+=')} {updates}")
    else:
        ufunc, key = g.form.pick("add", "add", "maximum", "minimum", "multiply"), "slice(None), " * axis
        text = f"$ = {x}.copy()\nnp.{ufunc}.at($, ({key}{index},), pw.broadcast_to({updates}, {shape}))"
        g.step(text, widen="f2")


# Reductions, scans and sorts


def reduce(g, x):
    name = g.form.pick(*["sum"] * 6, "max", "max", "min", "prod", "any", "all", "count_nonzero", "mean")
    axes = tuple(at for at in range(x.ndim) if g.form.chance(0.4)) or g.form.pick(None, any_axis(g, x))
    g.step(f"pw.{name}({x}, axis={axes}, keepdims={g.form.chance(0.5)})", widen="f2")


def locate(g, x):
    axis = g.form.pick(None, *[any_axis(g, x)] * 3)
    g.step(f"pw.{g.form.pick('argmax', 'argmin')}({x}, axis={axis}, keepdims={g.form.chance(0.5)})")


def normalize(g, x):
    x, axis = as_float(g, x), any_axis(g, x)
    require(x.size)
    name = g.form.pick("softmax", "log_softmax", "logsumexp", "var", "nansum", None, None)
    if name is None:
        g.step(f"{x} - pw.{g.form.pick('max', 'sum')}({x}, axis={axis}, keepdims=True)", x.dtype == "f4")
    else:
        g.step(f"pw.{name}({x}, axis={axis})", numpy=hasattr(np, name), widen="f2")


def scan(g, x):
    axis = any_axis(g, x)
    g.step(f"pw.{g.form.pick('cumsum', 'cumsum', 'cumsum', 'cumprod', 'diff')}({x}, axis={axis})", widen="f2")


def sort(g, x):
    axis, how = any_axis(g, x), g.form.below(4)
    if how < 2:
        g.step(f"pw.{('sort', 'argsort')[how]}({x}, axis={axis}, stable=True)")
        return
    k = min(g.size(1, 2, 3, 5), x.shape[axis])
    if how == 2:
        first = f"np.flip(np.sort({x}, {axis}), {axis}).take(np.arange({k}), {axis})"
        g.step(f"pw.topk({x}, {k}, {axis}).values", first)
    else:
        first = f"np.argsort({x}, {axis}, stable=True).take(np.arange({k}), {axis})"
        g.step(f"pw.topk({x}, {k}, {axis}, largest=False).indices", first)


# Products


def matmul(g, x):
    require(x.ndim)
    how, free = g.form.random(), g.size(1, 2, 3, 4, 5, 8, 8, 12, 13, 16, 33)
    batch = [size if g.form.chance(0.7) else 1 for size in x.shape[:-2]] if g.form.chance(0.5) else []
    if how < 0.4:
        text = f"{x} @ {operand(g, [*batch, x.shape[-1], free], x.dtype, 0.6)}"
    elif how < 0.65:
        text = f"{x} @ {operand(g, [*batch, free, x.shape[-1]], x.dtype, 0.6)}.mT"
    elif how < 0.8:
        text = f"{operand(g, [*batch, free, x.shape[max(-2, -x.ndim)]], x.dtype)} @ {x}"
    elif how < 0.85:
        text = f"{x} @ {operand(g, x.shape[-1:], x.dtype)}"
    elif how < 0.93:
        require(x.ndim > 1 and x.size * min(x.shape[-2:]) < 2_000_000)
        text = f"{x} @ {x}.mT" if x.shape[-2] <= x.shape[-1] or x.size < 500 else f"{x}.mT @ {x}"
    else:
        labels, axis = "abcdef"[: x.ndim], any_axis(g, x)
        kept = "".join((labels.replace(labels[axis], "z"))[at] for at in g.form.order(x.ndim))
        other = operand(g, [free, x.shape[axis]], x.dtype)
        text = f"pw.einsum('{labels},z{labels[axis]}->{kept}', {x}, {other})"
    g.step(text, widen="f2")


def bias(g, x):
    """What follows a layer in a network, and so becomes its tail."""
    require(x.ndim > 1 and x.kind != "b")
    shape = g.form.pick(x.shape[-1:], *[(x.shape[1], *[1] * (x.ndim - 2))] * 2, x.shape)
    text = f"{x} {g.form.pick('+', '+', '*')} {operand(g, shape, x.dtype, 0.7)}"
    g.step(g.form.pick(text, f"pw.maximum({text}, 0)"))
