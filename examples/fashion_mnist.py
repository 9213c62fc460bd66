"""Train a small CNN on Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research; MIT licence).

In a notebook or page: `model, accuracy = await main(await download())`.
"""

import gzip
from collections.abc import Callable, Mapping

import numpy as np
from progress import Progress

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

SOURCE = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
FILES = [f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]
BATCH = 64


async def download(source: str = SOURCE) -> dict[str, bytes]:
    """The four files (30 MB), fetched by the browser from the folder at this URL."""
    from pyodide.http import pyfetch

    files = {}
    for name in FILES:
        response = await pyfetch(source + name)
        response.raise_for_status()
        files[name] = await response.bytes()
    return files


def unpack(files: Mapping[str, bytes], part: str) -> tuple[np.ndarray, np.ndarray]:
    """Images (N, 1, 28, 28) and labels (N,), as bytes."""
    images = np.frombuffer(gzip.decompress(files[f"{part}-images-idx3-ubyte.gz"]), np.uint8, offset=16)
    labels = np.frombuffer(gzip.decompress(files[f"{part}-labels-idx1-ubyte.gz"]), np.uint8, offset=8)
    return images.reshape(-1, 1, 28, 28), labels


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 16, 3, padding=1)
        self.conv2 = nn.Conv2d(16, 32, 3, padding=1)
        self.fc = nn.Linear(32 * 7 * 7, 10)

    def forward(self, images: pw.Array) -> pw.Array:
        x = (images / 255 - 0.286) / 0.353  # the training set's mean and deviation
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc(x.reshape(x.shape[0], -1))


async def train(model: Net, images: np.ndarray, labels: np.ndarray, progress: Progress) -> None:
    opt = optim.Adam(model.parameters(), lr=0.01)
    schedule = optim.lr_scheduler.CosineAnnealingLR(opt, T_max=progress.steps)

    @pw.compile
    def step(images: pw.Array, labels: pw.Array) -> pw.Array:
        loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(images), labels))(model)
        opt.step(grads)
        return loss

    await step.warm_up(images[:BATCH], labels[:BATCH])
    random, batches = np.random.default_rng(0), len(images) // BATCH
    for number in range(progress.steps):
        if number % batches == 0:
            order = random.permutation(len(images))[: batches * BATCH].reshape(batches, BATCH)
        chosen = order[number % batches]
        await progress.add(step(images[chosen], labels[chosen]))
        schedule.step()


async def accuracy(model: Net, images: np.ndarray, labels: np.ndarray) -> float:
    predict = pw.compile(lambda images: model(images).argmax(axis=1))
    guesses = [await predict(images[at : at + 250]).numpy_async() for at in range(0, len(images), 250)]
    return float(np.mean(np.concatenate(guesses) == labels))


async def main(
    files: Mapping[str, bytes],
    steps: int = 60_000 // BATCH,
    tested: int = 10_000,
    show: Callable[[Progress], object] = print,
) -> tuple[Net, float]:
    """The model after one epoch, by default, and its accuracy on the test set."""
    pw.random.seed(0)
    model = Net()
    await train(model, *unpack(files, "train"), Progress(steps, show))
    images, labels = unpack(files, "t10k")
    return model, await accuracy(model.eval(), images[:tested], labels[:tested])
