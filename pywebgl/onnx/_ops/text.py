"""Counting n-grams of integer tokens."""

from collections.abc import Sequence

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import from_host
from ..._arrays.indexing import scatter_rows
from .attributes import Count, Size, Sizes
from .common import fold, zeros
from .limits import unrolled
from .registry import operator


@operator("TfIdfVectorizer", 9, "int[_,*]", choices={"mode": ("TF", "IDF", "TFIDF")})
def tf_idf(
    x: Array,
    *,
    max_gram_length: Count,
    max_skip_count: Size,
    min_gram_length: Count,
    mode: str,
    ngram_counts: Sizes,
    ngram_indexes: Sizes,
    pool_int64s: Sequence[int],
    weights: Sequence[float] = (),
) -> Array:
    pools = np.split(np.array(pool_int64s, np.int64), ngram_counts[1:])
    if x.ndim > 2 or min_gram_length > max_gram_length:
        raise ValueError(
            f"it cannot count {min_gram_length}- to {max_gram_length}-grams in the shape {x.shape}"
        )
    if any(len(pool) % n for n, pool in enumerate(pools, 1)) or not (
        0 < len(ngram_indexes) == sum(len(pool) // n for n, pool in enumerate(pools, 1))
    ):
        raise ValueError("ngram_counts does not cut the pool into one n-gram for each of ngram_indexes")
    if len(weights) not in (0, max(ngram_indexes) + 1):
        raise ValueError(f"it has {len(weights)} weights for {max(ngram_indexes) + 1} counts")
    tokens = pw.astype(x if x.ndim == 2 else x[None], pw.int64)
    (batch, length), first = tokens.shape, 0
    counts = zeros((max(ngram_indexes) + 1, batch), tokens)
    for n, pool in enumerate(pools, 1):
        grams, first = pool.reshape(-1, n), first + len(pool) // n
        if not (min_gram_length <= n <= max_gram_length and len(grams)):
            continue
        table = from_host("TfIdfVectorizer", grams[..., None, None], None, x)
        places = from_host("TfIdfVectorizer", ngram_indexes[first - len(grams) : first], None, x)
        for gap in unrolled(2 if n == 1 else min(max_skip_count + 1, length) + 1)[1:]:
            starts = max(length - (n - 1) * gap, 0)
            matches = [tokens[:, at * gap : at * gap + starts] == table[:, at] for at in range(n)]
            counts = scatter_rows("sum", counts, 0, 1, places, pw.sum(fold(pw.logical_and, matches), axis=2))
    y = pw.astype(counts.mT > 0 if mode == "IDF" else counts.mT, pw.float32)
    if mode != "TF" and weights:
        y = y * from_host("TfIdfVectorizer", weights, None, x)
    return y if x.ndim == 2 else y[0]
