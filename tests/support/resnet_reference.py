"""Pretrained ResNet-18 by PyTorch and Pillow."""

import numpy as np


def photo_and_tensor(name):
    """The pixels, and timm's evaluation transform of them."""
    from PIL import Image

    from pywebgl._tools.downloads.assets import asset

    image = Image.open(asset(name)).convert("RGB")
    width, height = (int(235 * extent / min(image.size)) for extent in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    crop = image.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + 224, top + 224))
    scaled = (np.asarray(crop) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return np.asarray(image), scaled.transpose(2, 0, 1)[None].astype(np.float32)


def torch_logits(x):
    import torch
    import torch.nn.functional as F
    from safetensors.torch import load_file

    from pywebgl._tools.downloads.assets import asset

    weights = load_file(asset("resnet18"))

    def layer(x, conv, norm, stride=1):
        filters = weights[f"{conv}.weight"]
        statistics = [weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")]
        return F.batch_norm(F.conv2d(x, filters, None, stride, filters.shape[-1] // 2), *statistics)

    x = F.max_pool2d(layer(torch.from_numpy(x), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for name in (f"layer{stage}.{block}" for stage in "1234" for block in "01"):
        halves = f"{name}.downsample.0.weight" in weights
        y = layer(x, f"{name}.conv1", f"{name}.bn1", 1 + halves).relu()
        skip = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2) if halves else x
        x = (layer(y, f"{name}.conv2", f"{name}.bn2") + skip).relu()
    return F.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"]).numpy()
