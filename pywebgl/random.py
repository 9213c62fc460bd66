"""Seeded random arrays, made on the GPU, under NumPy's names.

A seed gives the same integers on every backend, and a compiled function draws the numbers that it would
draw uncompiled. They are not the numbers that NumPy gives for that seed. Do not use them for secrets.
"""

from ._random import (
    Generator,
    choice,
    default_rng,
    normal,
    permutation,
    rand,
    randint,
    randn,
    random,
    seed,
    shuffle,
    standard_normal,
    uniform,
)

__all__ = [
    "Generator",
    "choice",
    "default_rng",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "seed",
    "shuffle",
    "standard_normal",
    "uniform",
]
