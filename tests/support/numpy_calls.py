"""Sample calls, each an expression in `np` and the arrays below, to run with NumPy and with pywebgl."""

import io

import numpy

# ruff: noqa: E501
_rng = numpy.random.default_rng(0)
_holes = _rng.normal(size=(4, 7)).astype("f4")
_holes[[0, 0, 1, 3], [0, 4, 6, 2]] = numpy.nan
INPUTS = {
    "v": _rng.normal(size=9).astype("f4"),
    "w": _rng.normal(size=4).astype("f4"),
    "m": _rng.normal(size=(3, 4)).astype("f4"),
    "t": _rng.normal(size=(2, 3, 4)).astype("f4"),
    "cloud": _rng.normal(size=(60, 3)).astype("f4"),
    "rising": numpy.cumsum(_rng.uniform(0.5, 2, 9)).astype("f4"),
    "holes": _holes,
    "edge": numpy.array([0, -0.0, 1, -2.5, 3, 1e-3, numpy.inf, -numpy.inf, numpy.nan], "f4"),
    "i": numpy.array([3, 1, 4, 1, 5, 9, 2, 6, 5], "i4"),
    "k": numpy.array([[2, 0, 1, 2], [1, 1, 0, 2], [0, 2, 2, 1]], "i4"),
    "u": numpy.array([[0, 7, 200], [255, 16, 1]], "u1"),
    "z": (_rng.normal(size=5) + 1j * _rng.normal(size=5)).astype("c8"),
    "none": numpy.zeros(0, "f4"),
}


def reread(save, load, *args, **named):
    file = io.BytesIO()
    save(file, *args, **named)
    file.seek(0)
    return load(file)


def evaluated(call, library):
    """The call's result, followed by the inputs that it names, which it may have written to."""
    code = compile(call, "<call>", "eval")
    given = {name: library.array(x) for name, x in INPUTS.items() if name in code.co_names}
    return [eval(code, {"np": library, "reread": reread, **given}), *given.values()]


# A line that starts with * runs on WebGL in the default suite.
_TABLE = """
np.shape(m), np.shape([[1, 2]]), np.ndim(t), np.ndim(3), np.size(m), np.size(t, 1), isinstance(m, np.ndarray)
np.isscalar(m), np.isscalar(m.sum()), np.isscalar(2.0), np.iterable(m), np.iterable(m.sum())
np.amax(m, 1), np.amin(m), np.array_equiv(m, m[None]), np.array_equiv(m, v), np.array_equiv(w * 0, m * 0)
np.promote_types("i1", "u1"), np.min_scalar_type(i.max()), np.min_scalar_type(i), np.issubdtype(m.dtype, np.floating)
np.may_share_memory(v, v[2:]), np.may_share_memory(v, w), np.shares_memory(v[::2], v[1::2]), np.shares_memory(m.T, m[1])
np.asanyarray(m), np.ascontiguousarray(m.T), np.asarray_chkfinite(m), list(np.ndenumerate(k)), list(np.ndindex(2, 2))
np.array2string(m, precision=2), np.array_str(k), "0.1," in np.array_repr(m * 0 + 0.123, precision=1)
np.iscomplexobj(z), np.isrealobj(z), np.iscomplex(z), np.isreal(v), np.real_if_close(v + 0j), np.real_if_close(z), np.sort_complex(z), np.sort_complex(w)
np.mgrid[0:3, 1:8:2], np.mgrid[-1:1:5j], np.mgrid[0:1:3j, 0:2], np.ogrid[:3, :4]
np.r_[w, 0, 1:4], np.r_[0:1:5j], np.r_[m, m], np.r_["1", m, m], np.r_["0,2", w, w], np.r_["0,2,0", w, w], np.c_[v, rising], np.c_[m, m[:, 0]]
m[np.ix_([0, 2], [1, 3])], m[np.ix_(m[:, 0] > 0, k[0])], m[np.s_[1:, ::2]], np.index_exp[1]
np.indices((2, 3)), np.indices((2, 3), sparse=True), np.indices(()), np.fromfunction(lambda a, b: a * 10 + b, (2, 3))
* np.unravel_index(m.argmax(), m.shape), np.unravel_index(i, (2, 5), "F"), np.unravel_index([7, 2], (3, 4))
np.ravel_multi_index(k[:2], (3, 3)), np.ravel_multi_index((i, i), (4, 5), ("wrap", "clip"), "F")
np.diag_indices(3, 3), np.diag_indices_from(m[:, :3]), np.tril_indices(3, -1, 4), np.triu_indices(3, 1)
np.tril_indices_from(m), np.triu_indices_from(m, 1), np.mask_indices(3, np.triu, 1)
np.logspace(0, 2, 5), np.logspace(0, 3, 4, base=2, dtype=int), np.logspace(w, 1, 3, axis=1), np.logspace(0, 1, 3, base=rising)
np.geomspace(1, 1000, 4), np.geomspace(rising, 50, 4), np.geomspace(-rising[0], -9, 3, False)
np.tri(3, 4, 1), np.tri(2, dtype=bool), np.diagflat(k[:2], 1), np.vander(w), np.vander(i, 3, True), np.vander(w, 0)
np.bartlett(5), np.blackman(6), np.hamming(7), np.hanning(1), np.kaiser(5, 3)
np.linspace(0, 1, 5, retstep=True), np.linspace(w, 2, 3, axis=-1), np.linspace([0, 1], 3, 4), np.linspace(0, 1j, 3), np.linspace(z, 0, 4, False, True)
np.linspace(0, 1, 7, dtype=np.float64), np.linspace(-3, 9, 5, dtype=np.int64), np.linspace(w[0], 1, 0)
np.arange(2**40, 2**40 + 9, 4, dtype=np.int64), np.arange(2**63, 2**63 + 3, dtype=np.uint64), np.arange(9, 0, -4, dtype=np.uint64), np.arange(0, 1, 0.1, dtype=np.float64), np.arange(3, dtype=np.complex64)
np.zeros_like(m, shape=(2,)), np.full_like(k, 7, shape=(1, 2)), np.concatenate([i, i], dtype="f4"), np.stack([k, k], dtype="f4")
np.atleast_3d(v, m, t, 1.0), np.atleast_3d(v), np.rollaxis(t, 2), np.rollaxis(t, 0, 3), np.rollaxis(t, 0, -1)
np.hsplit(m, 2), np.hsplit(v, [2]), np.vsplit(m, 3), np.dsplit(t, [1, 3])
np.block([[m, k], [k, m]]), np.block([w, 1, v]), np.block([[w], [m]]), np.block([t, t]), np.block(m)
[np.pad(x, ((1, 3), (2, 0)), mode) for x in (m, k) for mode in ("maximum", "minimum", "mean", "median", "linear_ramp")], np.pad(v, 2, "mean", stat_length=(2, 3)), np.pad(v, 4, "linear_ramp", end_values=(5, -4))
np.arange(stop=3), np.arange(start=1, stop=2, step=0.25), np.linspace(start=0, stop=1, num=3), np.arange(1.7e9, 1.7e9 + 3), np.linspace(1.7e9, 1.7e9 + 1, 3), np.arange(2**24, 2**24 + 3.0)
[(np.cov(s, s), np.nanstd(s), np.gradient(s), np.gradient(i, s), np.trapezoid(i, s), np.nanmedian(s), np.histogram2d(s, i, 2)[0], np.linspace(s[0], s[1], 3)) for s, i in [(np.arange(9, dtype=np.int64) ** 2 + 1_700_000_000_000, i)]]
np.average(m, 1, w, True), np.average(m, 0, returned=True), np.nansum(holes, 0, "f2")[0].dtype, np.nanmean(holes, dtype="f4"), np.interp(v * 9, rising, v, period=4), [np.percentile(x, [30, 50], 1, method=how) for x in [m] for how in ("lower", "higher", "nearest", "midpoint")]
[np.histogram(x, rule) for x in (cloud, i, w * 0) for rule in ("auto", "fd", "rice", "scott", "sqrt", "sturges")], np.histogram(cloud, "auto", (-1, 2))
np.unique(cloud > 0, True, True, True, 0), np.unique(np.tile(k, 2), axis=1), np.unique(t.round(), axis=-1), np.unique(m[:0], axis=0), np.isin(i, k, assume_unique=False)
np.take(v, i * 3 - 9, mode="wrap"), m.take([-1, 9], 1, mode="clip"), t.reshape(4, -1, order="F"), m.ravel("F"), np.atleast_2d(v, 1), np.array(v, ndmin=3), m.item(5), m.item(1, 2), m.item((2, 0))
np.resize(m, (2, 9)), np.resize(v, 3), np.resize(none, 2)
np.delete(m, 1, 0), np.delete(m, [0, -1], 1), np.delete(m, np.s_[::3]), np.delete(v, i[:3]), np.delete(v, v > 0), np.delete(v, [])
np.insert(m, 1, 5, 1), np.insert(m, 1, [1, 2, 3], 1), np.insert(m, [1], [[1], [2], [3]], 1), np.insert(v, [7, 2, 2, -1], w), np.insert(v, 9, w), np.insert(m, np.s_[1:], w, 0), np.insert(v, [], 1)
np.trim_zeros(k[1] - 1), np.trim_zeros(np.pad(w, 2), "b"), np.trim_zeros(w * 0), np.trim_zeros(np.pad(m, 1))
np.packbits(m > 0), np.packbits(k, 1, "little"), np.unpackbits(u), np.unpackbits(u, 0, -3, "little"), np.unpackbits(u, 1, 30)
* np.select([v > 1, v > 0], [v, 2 * v], -1), np.select([i > 4], [1])
np.piecewise(v, [v < 0, v > 1], [lambda x: -x, 7, np.sin]), np.piecewise(v, v < 0, [1]), np.piecewise(i, [i > 2, i > 4], [1, 2])
np.choose(k, [m, 5, w]), np.choose(i, [v, rising], mode="wrap"), k.choose([10, 20], mode="clip")
np.compress([0, 1, 1], m, 0), m.compress(w > 0, 1), np.compress(w > 0, m), np.extract(m > 0, m)
np.copyto(m, w, where=k > 0), np.copyto(v, 2), np.putmask(t, t > 0, [1, 2, 3, 4, 5])
* np.place(m, k > 0, [1, 2, 3]), np.put(v, [0, -1, 3], [7, 8]), rising.put(i + 5, 0, "wrap")
np.fill_diagonal(m, [7, 8]), np.fill_diagonal(cloud, 5, True), np.fill_diagonal(k.T, 9), np.fill_diagonal(t[:, :2, :2], 1)
m.flat[5], m.T.flat[2:7], list(k.flat), len(t.flat), m.flat.__setitem__(np.s_[::5], [1, 2]), setattr(k, "flat", 3), t.flatten("F"), t[0].base is t, t.base
np.gradient(m), np.gradient(v, rising, edge_order=2)
np.gradient(i, 2), np.gradient(m, 2.0, rising[:4]), np.gradient(t, axis=1, edge_order=2), np.gradient(holes, axis=1), np.gradient(w[:2]), np.gradient(z), np.gradient(w, u.ravel()[:4])
np.trapezoid(v), np.trapezoid(v, rising), np.trapezoid(m, dx=0.5, axis=0), np.trapezoid(m, rising[:3], axis=0), np.trapezoid(t, m), np.trapezoid(i), np.trapezoid(none)
np.ediff1d(m), np.ediff1d(i, [7, 8], 0), np.unwrap(v * 4), np.unwrap(m * 9, 5, 0), np.unwrap(i, period=4), np.unwrap(i, period=5), np.unwrap(none)
* np.convolve(v, w), np.correlate(i, k[0], "same")
[f(a, b, mode) for f, a, b in [(np.convolve, v, w), (np.convolve, w, v), (np.convolve, i, i[:3]), (np.correlate, v, w), (np.correlate, w, v), (np.correlate, w[:3], w), (np.correlate, z, z[:2]), (np.correlate, z[:2], z), (np.convolve, v > 0, w > 0)] for mode in ("full", "same", "valid")]
np.cross(cloud, cloud[0]), np.cross(m, k, axis=0), np.cross(i[:3], [1, 2, 3])
np.kron(m, k), np.kron(w, t), np.kron(2, w), np.vdot(m, k), np.vdot(z, z[::-1]), np.matvec(t, w), np.vecmat(w[:3], t), np.vecmat(z[:3], m)
np.fix(edge), np.sinc(v * 9), np.sinc(i), np.sinc(edge), np.heaviside(edge, 0.5), np.modf(edge), np.spacing(v), np.float_power(i, -2)
np.logaddexp2(edge, edge[:, None]), np.logaddexp2(v * 500, 1)
np.union1d(i, k), np.intersect1d(i, k), np.intersect1d(i, k, return_indices=True), np.setdiff1d(i, k), np.setdiff1d(k[0, :3], [0], True), np.setxor1d(i, k), np.intersect1d(v, none)
* np.lexsort((v, i)), np.lexsort(k)
np.partition(v, 3)[3], np.sort(np.argpartition(v, -3)[-3:]), np.sort(m.argpartition(1)[:, :1]), np.partition(m, (0, 1, 2), 0), w.partition(range(4))
np.nanvar(holes, 1, ddof=1), np.nanstd(holes), np.nanargmax(holes, 1)
np.nanprod(holes, 0), np.nancumsum(holes, 1), np.nancumprod(holes), np.nanargmin(holes), np.nanvar(i), np.nanvar(holes[:1], 0), np.nanstd(z)
np.nanmedian(holes, 1), np.nanmedian(holes[:1], 0, keepdims=True), np.nanmedian(i), np.nanpercentile(holes, [10, 85], 0), np.nanquantile(t, 0.3, (0, 2))
[np.nanquantile(x, [0, 0.3, 0.5, 1], 1, method=how) for x in [holes] for how in ("lower", "higher", "nearest", "midpoint")]
np.cov(cloud.T), np.corrcoef(v, rising)
np.cov(v), np.cov(cloud, rowvar=False, bias=True), np.cov(m, k, ddof=2), np.cov(v, rising, fweights=i, aweights=rising), np.cov(z, z * z), np.corrcoef(cloud, rowvar=False), np.corrcoef(v)
np.digitize(v, [-1, 0, 1]), np.digitize(i, [6, 4, 1]), np.digitize(i, np.sort(i), True), np.digitize(i, np.sort(i)[::-1], True), np.digitize(v, [0])
* np.histogram2d(cloud[:, 0], cloud[:, 1], (3, 4))
np.histogram2d(v, rising, [-1, 0, 2, 9], weights=rising), np.histogram2d(v, i, 3, [[-1, 1], [0, 9]], True), np.histogramdd(cloud, (2, 3, 2)), np.histogramdd(v, 3), np.histogram_bin_edges(v, 4)
np.polyval(w, m), np.polyval([1, 2, 3], i), np.polyval(w, 2), np.polyadd(v, w), np.polysub(w, v), np.polymul(w, v), np.polydiv(i, [2, 1, 1]), np.polydiv(w, v), np.polydiv([1, 0, -1], [1, 1])
np.polyder(v, 2), np.polyder(i), np.polyint(w), np.polyint(i, 2, [1, 2]), np.poly(w), np.poly([1j, -1j])
[(p(2.0), p.order, p[1], (p * p - 1).c, (2 - p).c, (p / 2).c, (p**2).c, p(p).c, p.deriv().c, p.integ().c, str(p), p == -p) for p in [np.poly1d(k[2]), np.poly1d([1, 2], True)]]
np.polyfit(rising, v, 2), np.polyfit(rising + 2000, i, 1, w=rising), np.polyfit(cloud[:, 0], cloud, 1, cov=True), [(fit[0], fit[1], int(fit[2]), fit[3]) for fit in [np.polyfit(i, v, 2, full=True)]]
np.sort(np.roots([1, -3, 2, 0])), np.sort(np.roots(w).imag), np.poly(m[:, :3])
np.apply_along_axis(np.sort, 1, t), np.apply_along_axis(lambda x: x.sum(), 0, m), np.apply_along_axis(np.diag, 1, t), np.apply_over_axes(np.sum, t, [0, 2])
np.vectorize(lambda a, b: a if a > b else b)(v, 0.5), np.vectorize(divmod)(i, 2)
reread(np.save, np.load, m), dict(reread(np.savez, np.load, u, z=z)), dict(reread(np.savez_compressed, np.load, k=k))
reread(np.save, np.load, np.asarray([1 / 3], np.float64)), reread(np.savetxt, np.loadtxt, m), np.genfromtxt(["1,,3"], delimiter=",")
np.fromfile(__import__("os").devnull, np.int16), np.fromstring("1 2", sep=" "), np.fromiter(range(3), np.int16), np.frombuffer(m.tobytes(), np.float32)
* m.view(np.int32), m.view(np.uint8), k.astype("u1").view("u4"), k.byteswap()
m.view(np.complex64), z.view("f4"), k.view(np.int64), m.view("u2").view("f4"), z.byteswap().view("u4"), m.view(), (m > 0).view("u1"), u.byteswap(True)
* np.add(m, w, out=m) is m, np.sqrt(abs(v), v) is v, np.multiply(t, 2, out=t, where=t > 0), np.sum(t, 0, out=m)
np.add(u, u, dtype=np.int32), np.sqrt(i, dtype="f4"), np.less(v, 0.5, dtype=bool), np.divmod(i, 2, out=(k.ravel()[:9], i)), np.add(1, 2, out=w), np.multiply(v, 2.5, out=i, casting="unsafe")
np.matmul(m, m.T, out=t[0, :, :3]), np.dot(m, w, out=v[:3]), np.clip(w, 0, 1, out=w), np.cumsum(i, out=i), m.mean(0, out=w), np.concatenate([w, w], out=v[1:]), np.einsum("ij->j", m, out=w), m.round(1, out=m), np.max(m, out=None)
np.sum(m, 1, where=k > 0), m.prod(where=w > 0, initial=2), m.max(1, where=k > 1, initial=-9), np.min(none, initial=3), np.mean(m, 0, where=k > 0), m.std(where=k > 0, ddof=1), np.all(m > 0, 1, where=k > 1), np.any(m > 0, where=False), u.sum(initial=300)
np.add.reduce(m), np.multiply.reduce(k, (0, 1)), np.maximum.reduce(m, 1, keepdims=True), np.logical_and.reduce([v > 0, i > 2]), np.add.reduce(u, None, initial=1), np.minimum.reduce([v, rising])
np.subtract.reduce(m, 1), np.logaddexp.reduce(t, (0, 2)), np.bitwise_or.reduce(i), np.bitwise_and.reduce(u[:0]), np.hypot.reduce(v, where=v > 0), np.logical_xor.reduce(k), np.divide.reduce(i, initial=7)
* np.maximum.accumulate(v), np.add.accumulate(m, 1), np.add.reduceat(v, [0, 4, 2, 7])
np.subtract.accumulate(m), np.multiply.accumulate(u), np.logical_or.accumulate(k, 1), np.maximum.reduceat(m, [0, 2], 1), np.subtract.reduceat(v, [1, 5]), np.subtract.outer(w, m), np.greater.outer(i, w)
np.add.at(v, i - 1, rising), np.subtract.at(m, (k[0], k[1]), 1), np.maximum.at(w, [0, 0], [5, 3]), np.negative.at(rising, [1, 1, 2]), np.bitwise_xor.at(i, [0, 3, 0], [1, 2, 4])
"""
CALLS = [line.removeprefix("* ") for line in _TABLE.strip().splitlines()]
SAMPLE = [line.removeprefix("* ") for line in _TABLE.splitlines() if line.startswith("* ")]

# Each raises the same error in both libraries.
REFUSED = """
np.unravel_index(i, (2, 2))
np.unravel_index(-1, (2, 2))
np.unravel_index(v, (9, 9))
np.ravel_multi_index((i, i), (4, 5))
np.choose(i, [v, v])
np.delete(v, 9)
np.insert(v, 10, 0)
np.block([[m], m])
np.vsplit(v, 3)
np.select([i], [v])
np.copyto(i, v)
np.putmask(m, v > 0, 1)
np.put(v, 9, 1)
np.fill_diagonal(t, 0)
np.gradient(v[:1])
np.gradient(v, w)
np.convolve(v, none)
np.convolve(m, v)
np.convolve(v, w, "circular")
np.cross(w, w)
np.partition(v, 9)
np.nanargmax(holes[:1], 0)
np.nanquantile(v, 2)
np.cov(t)
np.cov(v, aweights=-rising)
np.digitize(v, i)
np.histogram2d(v, w)
np.polyfit(v, w, 1)
np.asarray_chkfinite(edge)
np.geomspace(w * 0, 1)
np.unpackbits(i)
np.add(v, 1, out=i)
np.add(v, 1, out=w)
np.add(v, 1, dtype=np.int32)
np.add(v, 1, where=i)
np.add(v, 1, colour=1)
np.sum(m, 0, out=t)
np.max(m, where=k > 0)
np.subtract.reduce(m, (0, 1))
np.add.reduceat(v, [9])
u.view(np.int32)
""".strip().splitlines()
