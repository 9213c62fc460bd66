"""Made-up pictures, so few that a tutorial's epochs come to ten steps."""

import numpy as np
from torch.utils.data import Dataset


class _Pictures(Dataset):
    def __init__(self, root, train=True, transform=None, download=False):
        count = self.counts["train" if train else "test"]
        patterns = np.random.default_rng(0).random((10, *self.shape))
        noise = np.random.default_rng(count).random((count, *self.shape))
        self.targets = [7 * at % 10 for at in range(count)]
        self.data = (160 * patterns[self.targets] + 95 * noise).astype(np.uint8)
        self.transform = transform

    def __len__(self):
        return len(self.data)

    def __getitem__(self, at):
        return self.transform(self.data[at]), self.targets[at]


class FashionMNIST(_Pictures):
    shape, counts = (28, 28, 1), {"train": 100, "test": 64}


class CIFAR10(_Pictures):
    shape, counts = (32, 32, 3), {"train": 20, "test": 12}
