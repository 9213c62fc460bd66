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


async def warm_up():
    """Some drivers finish a shader only at its first draw."""
    blank = pw.zeros((1, 3, 224, 224))
    await predict.warm_up(blank)
    await predict(blank).numpy_async()
    shaders = predict.glsl(blank)
    return {"renderer": pw.info()["renderer"], "shaders": shaders}
