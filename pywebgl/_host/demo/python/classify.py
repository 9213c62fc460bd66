"""Name a photo with ResNet-18."""

import json
import time
from pathlib import Path

import numpy as np
from resnet import preprocess, resnet18

import pywebgl as pw
import pywebgl.nn.functional as F

LABELS = json.loads(Path("labels.json").read_text())
model = resnet18().eval()
model.load_state_dict(pw.load_safetensors("resnet18.safetensors"))


@pw.compile  # traced once, then replayed as a list of draws
def predict(batch):
    return F.softmax(model(batch), dim=1)[0]


async def classify(photo):
    draws, started = pw.stats()["draws"], time.perf_counter()
    batch = preprocess(pw.from_image(photo))
    scores = await predict(batch).numpy_async()
    best = np.argsort(-scores)[:5]
    return {
        "labels": [(LABELS[i], float(scores[i])) for i in best],
        "milliseconds": 1000 * (time.perf_counter() - started),
        "draws": pw.stats()["draws"] - draws,
        "gpu_bytes": pw.stats()["gpu_bytes"],
    }


async def warm_up(photo):
    """Some drivers finish a shader only at its first draw."""
    batch = preprocess(pw.from_image(photo))
    await predict.warm_up(batch)
    await predict(batch).numpy_async()
    shaders = predict.glsl(batch)
    return {"renderer": pw.info()["renderer"], "shaders": shaders}
