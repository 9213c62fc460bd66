"""How fast the driver multiplies and adds when it has nothing to fetch."""

import numpy as np

import pywebgl as pw

_SIDE = 256
_CHAINS = 4  # independent of one another, so that none waits for the last result
_TURNS = 4  # of each chain in a round, so that the loop itself costs little
_ROUNDS = (32, 256, 2048)
_SHORTEST_SECONDS = 0.02

# A rotation keeps the values in range, and as uniforms its entries cannot be folded away.
_ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((4, 4)))[0].astype(np.float32)
_ENTRIES = {f"m{at}": float(entry) for at, entry in enumerate(_ROTATION.T.flat)}

_rotate = pw.kernel(
    f"""
    mat4 m = mat4({", ".join(_ENTRIES)});
    vec4 start = vec4(i, j, i + 1, j + 1);
    vec4 a = start, b = start + 1.0, c = start + 2.0, d = start + 3.0;
    for (int n = 0; n < rounds; n++) {{
      a = m * (m * (m * (m * a)));
      b = m * (m * (m * (m * b)));
      c = m * (m * (m * (m * c)));
      d = m * (m * (m * (m * d)));
    }}
    return dot(a + b + c + d, vec4(1));
    """,
    index="i, j",
    params=[*_ENTRIES, "int rounds"],
)


def _expected(rounds: int) -> np.ndarray:
    i, j = np.indices((_SIDE, _SIDE))
    starts = sum(np.stack([i, j, i + 1, j + 1], -1) + chain for chain in range(_CHAINS))
    return starts @ np.linalg.matrix_power(_ROTATION.astype(np.float64), _TURNS * rounds).sum(0)


def multiply_adds_per_second() -> float:
    """One checked measurement, by the clock that `pw.profile` uses for every kernel."""
    for rounds in _ROUNDS:
        with pw.profile() as profile:
            result = _rotate(shape=(_SIDE, _SIDE), rounds=rounds, **_ENTRIES).numpy()
        expected = _expected(rounds)
        if not np.abs(result - expected).max() <= 1e-3 * np.abs(expected).max():
            raise RuntimeError("the ceiling's shader gave a wrong result")
        seconds = profile.kernels[0].seconds
        if seconds >= _SHORTEST_SECONDS:
            break
    return result.size * rounds * _CHAINS * _TURNS * _ROTATION.size / seconds
