"""Teach a pretrained ResNet-18 new classes from a few photos, by training only its last layer."""

from collections.abc import Callable, Sequence
from os import PathLike

import numpy as np
from progress import Progress
from resnet import MEAN, STD, resnet18

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

SIDE = 64


def crops(
    random: np.random.Generator, photos: Sequence[np.ndarray], each: int
) -> tuple[np.ndarray, np.ndarray]:
    """`each` random squares of every (H, W, 3) photo, some mirrored, and which photo they are from."""
    labels, squares = np.repeat(np.arange(len(photos)), each), []
    for label in labels:
        photo = photos[label]
        side = int(min(photo.shape[:2]) * random.uniform(0.6, 0.9))
        top, left = (random.integers(extent - side + 1) for extent in photo.shape[:2])
        spots = np.arange(SIDE) * side // SIDE
        squares.append(photo[np.ix_(top + spots, left + spots[:: random.choice([-1, 1])])])
    normalised = (np.stack(squares).transpose(0, 3, 1, 2) / 255 - MEAN) / STD
    return normalised.astype(np.float32), labels


async def main(
    weights: bytes | PathLike[str],
    photos: Sequence[np.ndarray],
    steps: int = 12,
    show: Callable[[Progress], object] = print,
) -> tuple[nn.Module, float]:
    """A model with one class for each photo, and its accuracy on new crops of the same photos."""
    pw.random.seed(0)
    model = resnet18()
    model.load_state_dict(pw.load_safetensors(weights))
    model.requires_grad_(False)
    model.fc = nn.Linear(512, len(photos))
    model.eval()  # batch norm keeps the statistics that it learnt on ImageNet
    opt = optim.Adam(model.fc.parameters(), lr=0.01)
    random, progress = np.random.default_rng(0), Progress(steps, show, every=2)

    @pw.compile
    def step(x: pw.Array, labels: pw.Array) -> pw.Array:
        loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(x), labels))(model)
        opt.step(grads)
        return loss

    for _ in range(steps):
        await progress.add(step(*crops(random, photos, 2)))
    x, labels = crops(random, photos, 6)
    scores = await pw.compile(model)(x).numpy_async()
    return model, float(np.mean(scores.argmax(axis=1) == labels))
