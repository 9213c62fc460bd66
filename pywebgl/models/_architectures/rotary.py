"""The frequencies of rotary positions, and the ways in which models stretch them for longer texts."""

import math

import numpy as np

from .._config import Config


def rotary_frequencies(config: Config, size: int, context: int) -> tuple[np.ndarray, float]:
    """Radians per position for each pair of a head, and the factor by which queries and keys both grow."""
    given = {"rope_theta": config.get("rope_theta", None)} | config.get("rope_parameters", {})
    rope = Config(f"{config.name}: rope_scaling", given | config.get("rope_scaling", {}))
    for place in (config, rope):
        place.require(partial_rotary_factor=1.0)
    base = rope.number("rope_theta", 10_000.0)
    kind = rope.one_of("rope_type", ("default", "linear", "llama3", "yarn"), rope.get("type", "default"))
    # In float32, as the models were trained.
    frequencies = 1 / np.float32(base) ** (np.arange(0, size, 2, dtype=np.float32) / size)
    factor, gain = 1.0 if kind == "default" else rope.number("factor"), 1.0
    kept = np.zeros(size // 2)  # 1 for a pair that keeps its frequency, 0 for one that is slowed in full
    if kind in ("llama3", "yarn"):
        trained = rope.count("original_max_position_embeddings", context)
    if kind == "llama3":
        turns = trained * frequencies / math.tau
        kept = np.interp(turns, [rope.number("low_freq_factor"), rope.number("high_freq_factor")], [0, 1])
    elif kind == "yarn":
        first, last = (
            size / 2 * math.log(trained / (turns * math.tau), base)
            for turns in (rope.number("beta_fast", 32), rope.number("beta_slow", 1))
        )
        if rope.flag("truncate", True):
            first, last = math.floor(first), math.ceil(last)
        first, last = max(first, 0), min(last, size - 1)
        kept = np.interp(np.arange(size // 2), [first, last + 0.001 * (first == last)], [1, 0])
        gain = rope.number("attention_factor", 1 + 0.1 * math.log(max(factor, 1)))
    rope.refuse_the_rest()
    return (frequencies * (kept + (1 - kept) / factor)).astype(np.float32), gain
