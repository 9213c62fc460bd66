"""The examples that are plain array code."""

import runpy

import kmeans
import mandelbrot
import numpy as np
import pytest
from against_numpy import assert_values


def escape_time(c, rounds):
    z = 0
    for count in range(rounds):
        if abs(z) > 2:
            return count
        z = z * z + c
    return rounds


@pytest.mark.backends
def test_mandelbrot():
    plane = np.linspace(-2.2, 0.8, 61) + 1j * np.linspace(1.25, -1.25, 47)[:, None]
    expected = np.array([[escape_time(c, 30) for c in row] for row in plane.tolist()])
    counts = mandelbrot.mandelbrot(61, 47, rounds=30).numpy()
    assert 0.15 < (expected == 30).mean() < 0.3
    assert (counts != expected).sum() <= 3  # the boundary is chaotic, and this is float32 against float64


@pytest.mark.backends
def test_kmeans():
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 3, 1001)
    points = np.array([(0, 0, 5), (20, 2, 0), (3, 20, 1)])[truth] + rng.standard_normal((1001, 3))
    centres, labels = kmeans.kmeans(points, 3, rounds=4)
    found = labels.numpy()[[truth.tolist().index(blob) for blob in range(3)]]
    assert_values(labels, found[truth])
    means = [points[truth == blob].mean(0) for blob in range(3)]
    np.testing.assert_allclose(centres.numpy()[found], means, atol=1e-4)


@pytest.mark.parametrize("example, shown", [(mandelbrot, "@@@@@@@@"), (kmeans, "[5000 5000 5000]")])
def test_as_scripts(example, shown, capsys):
    runpy.run_path(example.__file__, run_name="__main__")
    assert shown in capsys.readouterr().out
