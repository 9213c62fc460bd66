"""The Gray-Scott reaction: two chemicals that grow a coral pattern, as a few lines of GLSL.

In a page: `await animate(js.document.querySelector("canvas"))`.
"""

import asyncio

import numpy as np

import pywebgl as pw

react = pw.kernel(
    """
    float u = state(0, y, x), v = state(1, y, x), own = chemical == 0 ? u : v;
    float around = state(chemical, y - 1, x) + state(chemical, y + 1, x)
                 + state(chemical, y, x - 1) + state(chemical, y, x + 1) - 4.0 * own;
    float converted = u * v * v;
    if (chemical == 0) return u + 0.2 * around - converted + feed * (1.0 - u);
    return v + 0.1 * around + converted - (feed + kill) * v;
    """,
    index="chemical, y, x",
    inputs=["state"],
    params=["feed", "kill"],
    boundary="wrap",
)


def seeded(size: int) -> pw.Array:
    """A dish full of the first chemical, with a patch of the second in the middle."""
    state = np.stack([np.ones((size, size)), np.zeros((size, size))])
    middle = slice(size * 2 // 5, size * 3 // 5)
    state[0, middle, middle] = 0.5
    state[1, middle, middle] = np.random.default_rng(0).uniform(0.2, 0.3, state[1, middle, middle].shape)
    return pw.asarray(state)


@pw.compile
def advance(state: pw.Array, steps: int = 20) -> pw.Array:
    for _ in range(steps):
        state = react(state, feed=0.0545, kill=0.062)
    return state


async def animate(canvas, size: int = 192, frames: int = 500) -> pw.Array:
    state = seeded(size)
    for _ in range(frames):
        state = advance(state)
        pw.draw(state[1], canvas, cmap="magma", vmax=0.4)
        await state[1, 0, 0].numpy_async()  # keeps pace with the GPU
        await asyncio.sleep(1 / 60)
    return state
