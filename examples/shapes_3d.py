"""Train a 3-D CNN to tell balls, rods and slabs apart in noisy volumes, which are made on the fly."""

from collections.abc import Callable

import numpy as np
from progress import Progress

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

SIDE = 8


def volumes(random: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Volumes (N, 1, D, H, W) that each hold one shape of some size and place, and their labels."""
    labels = random.integers(3, size=count)
    centres = random.uniform(2, SIDE - 3, (count, 3, 1, 1, 1))
    sizes = random.uniform(2, 3, (count, 1, 1, 1))
    offsets = np.abs(np.indices((SIDE,) * 3) - centres)
    axes = np.eye(3)[random.integers(3, size=count)].reshape(count, 3, 1, 1, 1)
    ball = np.linalg.norm(offsets, axis=1) < sizes
    rod = np.linalg.norm(offsets * (1 - axes), axis=1) < sizes * 0.6
    slab = (offsets * axes).sum(axis=1) < sizes * 0.3
    shapes = np.choose(labels.reshape(count, 1, 1, 1), [ball, rod, slab])
    return (shapes + random.normal(0, 0.1, shapes.shape)).astype(np.float32)[:, None], labels


def network() -> nn.Module:
    return nn.Sequential(
        nn.Conv3d(1, 8, 3, padding=1, bias=False),
        nn.BatchNorm3d(8),
        nn.ReLU(),
        nn.MaxPool3d(2),
        nn.Conv3d(8, 16, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool3d(SIDE // 2),
        nn.Flatten(),
        nn.BatchNorm1d(16),
        nn.Linear(16, 3),
    )


async def main(steps: int = 100, show: Callable[[Progress], object] = print) -> tuple[nn.Module, float]:
    """The trained model, and its accuracy on new volumes."""
    pw.random.seed(0)
    model, random, progress = network(), np.random.default_rng(0), Progress(steps, show)
    opt = optim.Adam(model.parameters(), lr=0.02)
    schedule = optim.lr_scheduler.CosineAnnealingLR(opt, T_max=steps)

    @pw.compile
    def step(x: pw.Array, labels: pw.Array) -> pw.Array:
        loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(x), labels))(model)
        opt.step(grads)
        return loss

    for _ in range(steps):
        await progress.add(step(*volumes(random, 16)))
        schedule.step()
    x, labels = volumes(random, 128)
    scores = await pw.compile(model.eval())(x).numpy_async()
    return model, float(np.mean(scores.argmax(axis=1) == labels))
