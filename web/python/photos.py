"""Name a photo, or a frame from the camera, with ResNet-18."""

import json
import time

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from resnet import preprocess, resnet18

model = resnet18().eval()


@pw.compile  # traced once, then replayed as a list of draws
def predict(batch):
    return F.softmax(model(batch), dim=1)[0]


async def classify(bitmap):
    photo = pw.from_image(bitmap)
    draws, started = pw.stats()["draws"], time.perf_counter()
    scores = await predict(preprocess(photo)).numpy_async()
    best = np.argsort(-scores)[:5]
    return {
        "labels": [(labels[i], float(scores[i])) for i in best],
        "seconds": time.perf_counter() - started,
        "draws": pw.stats()["draws"] - draws,
        "gpuBytes": pw.stats()["gpu_bytes"],
    }


def load(weights, names):
    global labels
    labels = json.loads(bytes(names))
    model.load_state_dict(pw.load_safetensors(weights))


async def warm_up():
    """Some drivers finish a shader only at its first draw."""
    batch = pw.zeros((1, 3, 224, 224))
    await predict.warm_up(batch)
    await predict(batch).numpy_async()
