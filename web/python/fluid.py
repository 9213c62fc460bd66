"""Ink in water, by the "stable fluids" method of Jos Stam."""

import js
import numpy as np

import pywebgl as pw

GRID = 80, 128  # of the flow; the ink has finer cells
COLOURS = [[0.03, 0.3, 1.0], [1.0, 0.45, 0.03], [0.9, 0.06, 0.4]]
canvas = js.OffscreenCanvas.new(1, 1)

BETWEEN_CELLS = """
float NAME_at(vec2 at, int c) {
    int y = int(floor(at[0])), x = int(floor(at[1]));
    vec2 left = vec2(NAME(y, x, c), NAME(y + 1, x, c));
    vec2 right = vec2(NAME(y, x + 1, c), NAME(y + 1, x + 1, c));
    vec2 rows = mix(left, right, fract(at[1]));
    return mix(rows[0], rows[1], fract(at[0]));
}
"""

# A kernel is the GLSL for one element. Its inputs are functions.
carry = pw.kernel(
    """
    float scale = float(shape[0]) / float(flow_shape[0]);
    vec2 here = vec2(y, x), cell = (here + 0.5) / scale - 0.5;
    vec2 speed = vec2(flow_at(cell, 0), flow_at(cell, 1));
    return field_at(here - scale * speed, c);
    """,
    header=BETWEEN_CELLS.replace("NAME", "field")
    + BETWEEN_CELLS.replace("NAME", "flow"),
    index="y, x, c",
    inputs=["field", "flow"],
)
relax = pw.kernel(
    """
    float around = p(y - 1, x) + p(y + 1, x) + p(y, x - 1) + p(y, x + 1);
    return (around - outflow(y, x)) / 4.0;
    """,
    index="y, x",
    inputs=["p", "outflow"],
)
slope = pw.kernel(
    "return (a(y + 1 - c, x + c) - a(y - 1 + c, x - c)) / 2.0;",
    index="y, x, c",
    inputs=["a"],
)


def gradient(a):
    return slope(a, shape=(*a.shape, 2))


def dabs(brushes, values, shape):
    """A soft spot of each brush's values, where that brush is."""
    down, across = (
        pw.exp(-(((pw.arange(n) + 0.5) / n * cells - at[:, None]) ** 2) / 7)
        for n, cells, at in zip(shape, GRID, brushes.T[:2], strict=True)
    )
    return pw.einsum("bc,bx,by->yxc", values, across, down)


@pw.compile  # kernels and array code together become one replay
def step(flow, pressure, ink, brushes, swirl, fade):
    """A brush is a row: its place, its push and its colour."""
    flow = 0.995 * carry(flow, flow) + dabs(brushes, brushes[:, 2:4], GRID)

    # Feed the small eddies, which a coarse grid would smooth away.
    spin = gradient(flow[..., 1])[..., 0] - gradient(flow[..., 0])[..., 1]
    inward = gradient(abs(spin))
    inward /= pw.linalg.norm(inward, axis=2, keepdims=True) + 1e-3
    sideways = pw.stack([inward[..., 1], -inward[..., 0]], axis=2)
    flow += swirl * spin[..., None] * sideways

    # Water cannot be squeezed: find the pressure that prevents it.
    outflow = (
        gradient(flow[..., 0])[..., 0] + gradient(flow[..., 1])[..., 1]
    )
    pressure = 0.9 * pressure
    for _ in range(16):
        pressure = relax(pressure, outflow)
    inside = (flow - gradient(pressure))[1:-1, 1:-1]
    flow = pw.pad(inside, ((1, 1), (1, 1), (0, 0)))  # still at the walls

    fresh = dabs(brushes, brushes[:, 4:], ink.shape[:2])
    ink = (1 - fade) * carry(ink, flow) + fresh
    return flow, pressure, ink


def fountains(time):
    """Three brushes that circle and sway."""
    turn = 0.006 * time + np.array([0, 2.1, 4.2])
    aim = turn + np.pi + 0.7 * np.sin(0.045 * time + 3 * turn)
    place = np.c_[0.5 + 0.36 * np.sin(turn), 0.5 + 0.38 * np.cos(turn)]
    return np.c_[place * GRID, np.sin(aim), np.cos(aim), COLOURS]


def spirals():
    """Brushes along three arms, for a picture of water at rest."""
    along = np.linspace(0.03, 1, 120)[:, None] ** 0.6
    turn = (7 * along + [0, 2.1, 4.2]).ravel()
    reach = np.repeat(along, 3)[:, None] * [0.4, 0.43]
    place = 0.5 + reach * np.c_[np.sin(turn), np.cos(turn)]
    return place * GRID, np.tile(COLOURS, (len(along), 1))


def reset(detail, inked):
    global state, time
    fine = detail * GRID[0], detail * GRID[1]
    ink = dabs(*spirals(), fine) if inked else pw.zeros((*fine, 3))
    state, time = (pw.zeros((*GRID, 2)), pw.zeros(GRID), ink), 0
    return picture()


async def picture():
    pw.draw(1 - 0.96 * pw.exp(-state[2]), canvas)
    await state[1][0, 0].numpy_async()  # keep pace with the GPU
    return canvas.transferToImageBitmap()


async def frame(pointer, flowing, swirl, fade):
    """One step. `pointer` is y, x, dy, dx, as shares of the picture."""
    global state, time
    time += 1
    brushes = np.r_[fountains(time), np.zeros((1, 7))]
    brushes[:3, 2:] *= flowing
    if pointer:
        place, move = np.reshape(pointer, (2, 2)) * GRID
        brushes[3] = *place, *np.clip(move, -5, 5), 0.2, 1.4, 1.1
    state = step(
        *state, brushes, np.array(swirl, float), np.array(fade, float)
    )
    return await picture()
