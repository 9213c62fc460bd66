"""ResNet-18, and how to prepare a photo for `timm/resnet18.a1_in1k`."""

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

SIDE = 224
CROP_FRACTION = 0.95
MEAN = np.array([0.485, 0.456, 0.406]).reshape(3, 1, 1)
STD = np.array([0.229, 0.224, 0.225]).reshape(3, 1, 1)


class BasicBlock(nn.Module):
    """Two 3×3 convolutions, added to their input."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(
            inputs, outputs, 3, stride, padding=1, bias=False
        )
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1 or inputs != outputs:
            projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(
                projection, nn.BatchNorm2d(outputs)
            )

    def forward(self, x: pw.Array) -> pw.Array:
        y = F.relu(self.bn1(self.conv1(x)))
        return F.relu(self.bn2(self.conv2(y)) + self.downsample(x))


class ResNet(nn.Module):
    """A residual network with `depth` blocks in each of its four stages."""

    def __init__(self, depth: int, num_classes: int) -> None:
        super().__init__()

        def stage(inputs: int, outputs: int, stride: int) -> nn.Sequential:
            first = BasicBlock(inputs, outputs, stride)
            return nn.Sequential(
                first,
                *(BasicBlock(outputs, outputs) for _ in range(depth - 1)),
            )

        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        self.layer1 = stage(64, 64, 1)
        self.layer2 = stage(64, 128, 2)
        self.layer3 = stage(128, 256, 2)
        self.layer4 = stage(256, 512, 2)
        self.global_pool = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Flatten()
        )
        self.fc = nn.Linear(512, num_classes)

    def features(self, x: pw.Array) -> pw.Array:
        """512 numbers for each image of (N, 3, H, W)."""
        x = self.maxpool(F.relu(self.bn1(self.conv1(x))))
        return self.global_pool(
            self.layer4(self.layer3(self.layer2(self.layer1(x))))
        )

    def forward(self, x: pw.Array) -> pw.Array:
        return self.fc(self.features(x))


def resnet18(num_classes: int = 1000) -> ResNet:
    """ResNet-18, with the `state_dict` keys of timm and torchvision."""
    return ResNet(2, num_classes)


def preprocess(frame: pw.Array) -> pw.Array:
    """A uint8 (H, W, 3) photo as (1, 3, 224, 224).

    Its short side is resized to 235, and the middle is cut out.
    """
    frame = pw.asarray(frame)
    if (
        frame.ndim != 3
        or frame.shape[2] != 3
        or frame.dtype != pw.uint8
        or frame.size == 0
    ):
        raise ValueError(
            "preprocess: a photo is uint8 (H, W, 3), "
            f"not {frame.dtype} {frame.shape}"
        )
    # The ends of a long strip would be cut off anyway,
    # after taking much memory to enlarge.
    top, left = (
        max(extent - 4 * min(frame.shape[:2]) - 8, 0) // 2
        for extent in frame.shape[:2]
    )
    frame = frame[top : frame.shape[0] - top, left : frame.shape[1] - left]
    short = int(SIDE / CROP_FRACTION)
    size = [
        short * extent // min(frame.shape[:2]) for extent in frame.shape[:2]
    ]
    image = F.interpolate(
        pw.permute_dims(frame, (2, 0, 1))[None],
        size,
        mode="bicubic",
        antialias=True,
    )
    top, left = (round((extent - SIDE) / 2) for extent in size)
    return (
        image[..., top : top + SIDE, left : left + SIDE] / 255 - MEAN
    ) / STD
