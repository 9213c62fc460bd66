"""One step of the demo's fluid, in float64 NumPy."""

import numpy as np


def sample(field, y, x):
    """Bilinear, with the edges repeated."""
    total = 0
    for row in (np.floor(y), np.floor(y) + 1):
        for column in (np.floor(x), np.floor(x) + 1):
            weight = (1 - abs(y - row)) * (1 - abs(x - column))
            at = [np.clip(i, 0, n - 1).astype(int) for i, n in zip((row, column), field.shape, strict=False)]
            total = total + weight[..., None] * field[at[0], at[1]]
    return total


def neighbours(a):
    """Above, below, left and right."""
    p = np.pad(a, 1, mode="edge")
    return p[:-2, 1:-1], p[2:, 1:-1], p[1:-1, :-2], p[1:-1, 2:]


def slopes(a):
    above, below, left, right = neighbours(a)
    return (below - above) / 2, (right - left) / 2


def step(flow, pressure, ink, brushes, swirl, fade):
    def carried_and_dabbed(field, kept, values):
        scale = len(field) / len(flow)
        y, x = np.indices(field.shape[:2])
        cell_y, cell_x = (y + 0.5) / scale, (x + 0.5) / scale
        speed = scale * sample(flow, cell_y - 0.5, cell_x - 0.5)
        result = kept * sample(field, y - speed[..., 0], x - speed[..., 1])
        for brush, value in zip(brushes, values, strict=True):
            result += np.exp(-((cell_y - brush[0]) ** 2 + (cell_x - brush[1]) ** 2) / 7)[..., None] * value
        return result

    down, across = np.moveaxis(carried_and_dabbed(flow, 0.995, brushes[:, 2:4]), 2, 0)
    spin = slopes(across)[0] - slopes(down)[1]
    toward_y, toward_x = slopes(abs(spin))
    force = swirl * spin / (np.hypot(toward_y, toward_x) + 1e-3)
    down, across = down + force * toward_x, across - force * toward_y

    pressure, outflow = 0.9 * pressure, slopes(down)[0] + slopes(across)[1]
    for _ in range(16):
        pressure = (sum(neighbours(pressure)) - outflow) / 4
    flow = np.dstack([down, across]) - np.dstack(slopes(pressure))
    flow[[0, -1]] = flow[:, [0, -1]] = 0
    return flow, pressure, carried_and_dabbed(ink, 1 - fade, brushes[:, 4:])
