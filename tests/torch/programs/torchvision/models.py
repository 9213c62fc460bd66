"""ResNet-18 at its full size, with random weights."""

from torch import nn


class ResNet18_Weights:
    DEFAULT = None


def _normalised(inputs, outputs, size, stride):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.first, self.second = _normalised(inputs, outputs, 3, stride), _normalised(outputs, outputs, 3, 1)
        self.shortcut = _normalised(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()
        self.relu = nn.ReLU(inplace=True)

    def forward(self, x):
        y = self.second(self.relu(self.first(x)))
        y += self.shortcut(x)
        return self.relu(y)


class _ResNet(nn.Module):
    def __init__(self, widths):
        super().__init__()
        self.stem = nn.Sequential(_normalised(3, widths[0], 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1))
        self.blocks = nn.Sequential(*map(_Block, widths, widths[1:]))
        self.pool = nn.AdaptiveAvgPool2d((1, 1))
        self.fc = nn.Linear(widths[-1], 1000)

    def forward(self, x):
        return self.fc(self.pool(self.blocks(self.stem(x))).flatten(1))


def resnet18(weights=None):
    return _ResNet([64, 64, 64, 128, 128, 256, 256, 512, 512])
