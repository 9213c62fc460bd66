"""k-means clustering. The points go to the GPU once, and only the answer comes back."""

import numpy as np

import pywebgl as pw


def squared_distances(points, centres):
    return ((points[:, None] - centres) ** 2).sum(axis=-1)


def spread_out(points, k):
    """Starting centres: the first point, then each time the point farthest from those chosen."""
    centres = pw.tile(points[0], (k, 1))
    for at in range(1, k):
        centres[at] = points[squared_distances(points, centres).min(axis=1).argmax()]
    return centres


@pw.compile
def step(points, centres):
    """Move each centre to the mean of the points nearest to it. One with no points stays put."""
    labels = squared_distances(points, centres).argmin(axis=1)
    members = (labels == pw.arange(len(centres))[:, None]).astype(pw.float32)
    counts = members.sum(axis=1, keepdims=True)
    return pw.where(counts > 0, members @ points / counts, centres)


def kmeans(points, k, rounds=20):
    """The `k` centres, and each point's nearest."""
    points = pw.asarray(points, pw.float32)
    centres = spread_out(points, k)
    for _ in range(rounds):
        centres = step(points, centres)
    return centres, squared_distances(points, centres).argmin(axis=1)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    blobs = np.concatenate([rng.normal(centre, 1, (5000, 2)) for centre in [(0, 0), (9, 2), (3, 10)]])
    centres, labels = kmeans(blobs, 3)
    print("centres", centres, "sizes", pw.bincount(labels), sep="\n")
