"""Train a small CNN on MNIST digits, then read a drawn one."""

import time
import zlib

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

TESTED = 1000  # the first digits are never trained on
random = np.random.default_rng(1)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 8, 5)
        self.conv2 = nn.Conv2d(8, 16, 3)
        self.fc = nn.Linear(16 * 5 * 5, 10)

    def forward(self, pixels):
        x = pixels[:, None] / 255
        x = F.max_pool2d(F.relu(self.conv1(x)), 2)
        x = F.max_pool2d(F.relu(self.conv2(x)), 2)
        return self.fc(x.reshape(len(x), -1))


async def train(steps):
    """Train a new network, and report after every ten steps."""
    global model
    model = Net()
    opt = optim.Adam(model.parameters(), lr=0.02)
    schedule = optim.lr_scheduler.CosineAnnealingLR(opt, T_max=steps)

    @pw.compile  # forward, backward and update become one replay
    def step(pixels, labels):
        def cost(model):
            return F.cross_entropy(model(pixels), labels)

        loss, grads = pw.value_and_grad(cost)(model)
        opt.step(grads)
        return loss

    await step.warm_up(*batch())
    for _ in range(steps // 10):
        started, losses = time.perf_counter(), []
        for _ in range(10):
            losses.append(step(*batch()))
            schedule.step()
        losses = await pw.stack(losses).numpy_async()
        seconds = (time.perf_counter() - started) / 10
        yield {
            "losses": losses.tolist(),
            "seconds": seconds,
        }


def batch():
    """64 training digits, nudged so that their place matters less."""
    chosen = random.integers(TESTED, len(images), 64)
    nudge = random.integers(-1, 2, 2)
    return np.roll(images[chosen], nudge, (1, 2)), labels[chosen]


async def accuracy():
    guesses = await model(images[:TESTED]).argmax(axis=1).numpy_async()
    return float(np.mean(guesses == labels[:TESTED]))


async def snapshot():
    """What the page keeps of the network, for `restore`."""
    weights = {
        name: (await values.numpy_async()).tolist()
        for name, values in model.state_dict().items()
    }
    return {"weights": weights, "accuracy": await accuracy()}


def restore(weights):
    global model
    model = Net()
    model.load_state_dict({k: np.array(v) for k, v in weights.items()})


async def read(drawing):
    ink = await pw.from_image(drawing)[..., 0].numpy_async()
    if not ink.any():
        return None
    pixels = framed(ink)
    return {"scores": await chances(pixels), "pixels": pixels.ravel()}


async def chances(pixels):
    scores = model(pw.asarray(np.reshape(pixels, (1, 28, 28))))
    return (await F.softmax(scores, 1)[0].numpy_async()).tolist()


def framed(ink):
    """As in MNIST: 20 pixels across, its centre of mass in 28 × 28."""
    marginals = ink.sum(axis=1), ink.sum(axis=0)
    cell = max(np.ptp(np.flatnonzero(m)) + 1 for m in marginals) / 20

    def averaging(marginal):
        at = np.arange(len(marginal))
        centre = np.average(at + 0.5, weights=marginal)
        edges = centre + cell * (np.arange(29) - 14.5)
        return np.diff(np.clip(edges[:, None] - at, 0, 1), axis=0) / cell

    down, across = map(averaging, marginals)
    return np.rint(down @ ink @ across.T).astype(np.uint8)


def test_digit():
    return images[random.integers(TESTED)].ravel()


def load(data):
    """Each row is 784 pixels and a label."""
    global images, labels
    rows = np.frombuffer(zlib.decompress(data), np.uint8).reshape(-1, 785)
    rows = np.random.default_rng(0).permutation(rows)
    images, labels = rows[:, :-1].reshape(-1, 28, 28), rows[:, -1]
