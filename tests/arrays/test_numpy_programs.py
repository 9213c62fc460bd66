"""Ordinary NumPy programs, which must give NumPy's answers with only the import changed."""

import io

import numpy
import pytest

import pywebgl


def fit_a_trend(np):
    years = np.arange(1990, 2020)
    level = 0.02 * (years - 1990) ** 2 + np.sin(years)
    curve = np.polyfit(years, level, 2)
    residual = level - np.polyval(curve, years)
    return curve, np.sqrt(np.mean(residual**2)), np.corrcoef(years, level)[0, 1]


def smooth_and_find_peaks(np):
    t = np.linspace(0, 4, 200)
    window = np.hanning(11)
    smooth = np.convolve(np.sin(2 * np.pi * t) + 0.2 * np.cos(90 * t), window / window.sum(), mode="same")
    peaks = np.where(np.r_[False, (smooth[1:-1] > smooth[:-2]) & (smooth[1:-1] > smooth[2:]), False])[0]
    lags = np.correlate(smooth, smooth, "full")[len(t) - 1 :]
    return peaks, np.argmax(lags[20:]) + 20, np.trapezoid(smooth**2, t)


def electric_field(np):
    y, x = np.mgrid[-2:2:24j, -2:2:30j]
    potential = 1 / np.hypot(x - 1, y - 0.3) - 0.5 / np.hypot(x + 1, y)
    ey, ex = np.gradient(-potential, y[:, 0], x[0])
    strength = np.sqrt(ex**2 + ey**2)
    return np.unravel_index(np.argmax(strength), np.shape(strength)), np.percentile(strength, [25, 75])


def mesh_normals(np):
    corners = np.array([[0, 0, 0], [2, 0, 0], [0, 3, 0], [0, 0, 1.5]])
    faces = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    a, b, c = corners[faces].transpose(1, 0, 2)
    normals, at_corners = np.cross(b - a, c - a), np.zeros_like(corners)
    np.add.at(at_corners, faces.ravel(), np.repeat(normals, 3, axis=0))
    at_corners /= np.linalg.norm(at_corners, axis=1, keepdims=True)
    return at_corners, np.einsum("ij,ij->", a, normals) / 6


def principal_components(np):
    t = np.arange(80.0)
    data = np.c_[np.sin(t), 2 * np.sin(t) + np.cos(3 * t), np.cos(t) / 4]
    variances, axes = np.linalg.eigh(np.cov(data, rowvar=False))
    return variances[::-1] / variances.sum(), np.abs((data - data.mean(0)) @ axes[:, -1])


def heat_equation(np):
    u = np.fromfunction(lambda i, j: np.exp(-((i - 6) ** 2 + (j - 9) ** 2) / 8), (14, 18))
    change = np.empty_like(u[1:-1, 1:-1])
    for _ in range(10):
        np.add(u[2:, 1:-1] + u[:-2, 1:-1], u[1:-1, 2:] + u[1:-1, :-2], out=change)
        np.subtract(change, 4 * u[1:-1, 1:-1], out=change)
        u[1:-1, 1:-1] += 0.2 * change
    file = io.BytesIO()
    np.savez(file, u=u)
    file.seek(0)
    with np.load(file) as saved:
        return (saved["u"],)


def drawdown(np):
    prices = 100 * np.cumprod(1 + 0.03 * np.sin(np.arange(120) ** 1.3 / 9))
    fall = 1 - prices / np.maximum.accumulate(prices)
    regime = np.select([fall > 0.2, fall > 0.05], [2, 1], 0)
    return fall.max(), np.bincount(regime), np.add.reduceat(np.diff(np.log(prices)), np.arange(0, 119, 30))


def readings_with_gaps(np):
    table = np.genfromtxt(io.StringIO("1,20.5,3\n2,,4\n3,22.5,\n4,19,8\n5,35,6"), delimiter=",")
    readings = np.delete(table, 0, axis=1)
    scores = (readings - np.nanmean(readings, axis=0)) / np.nanstd(readings, axis=0)
    np.copyto(readings, np.nanmedian(readings, axis=0), where=np.isnan(readings))
    return scores, readings, np.digitize(readings[:, 0], [20, 25, 30])


def nearest_neighbours(np):
    angle = np.arange(30) * 2.4
    points = np.stack([np.cos(angle), np.sin(angle)], 1) * np.sqrt(np.arange(1, 31))[:, None]
    distances = np.sqrt(((points[:, np.newaxis] - points) ** 2).sum(-1))
    pairs = distances[np.triu_indices(len(points), 1)]
    np.fill_diagonal(distances, np.inf)
    nearest = np.sort(np.argpartition(distances, 3, axis=1)[:, :3], axis=1)
    return nearest, pairs.mean(), np.histogram2d(*points.T, bins=3, range=[[-6, 6], [-6, 6]])[0]


def vibrating_plate(np):
    line = 2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1)
    plate = np.kron(line, np.eye(4)) + np.kron(np.eye(4), line)
    free = np.setdiff1d(np.arange(16), [5, 10])
    bordered = np.block([[plate[np.ix_(free, free)], np.ones((14, 1))], [np.ones((1, 14)), np.zeros((1, 1))]])
    return (np.linalg.solve(bordered, np.append(np.linspace(0, 1, 14), 0)),)


def simulated_claims(np):
    """The two libraries draw different numbers, so this gives facts that hold for both."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(3, 4000)
    sizes = rng.gamma(2, 50, int(counts.sum()))
    totals = np.bincount(np.repeat(np.arange(4000), counts), weights=sizes, minlength=4000)
    assert isinstance(totals, np.ndarray) and np.issubdtype(counts.dtype, np.integer)
    return abs(totals.mean() - 300) < 15, abs(np.mean(totals == 0) - np.exp(-3)) < 0.015


PROGRAMS = [
    fit_a_trend,
    smooth_and_find_peaks,
    electric_field,
    mesh_normals,
    principal_components,
    heat_equation,
    drawdown,
    readings_with_gaps,
    nearest_neighbours,
    vibrating_plate,
    simulated_claims,
]


def check(program):
    for found, expected in zip(program(pywebgl), program(numpy), strict=True):
        assert numpy.shape(found) == numpy.shape(expected)
        numpy.testing.assert_allclose(numpy.asarray(found), expected, rtol=2e-4, atol=2e-5)


@pytest.mark.parametrize("program", PROGRAMS)
def test_program(program):
    check(program)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("program", PROGRAMS)
def test_program_on_webgl(program):
    check(program)
