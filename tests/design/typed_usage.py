"""Everyday code, which mypy must accept with these types. It is checked, and never run."""

from typing import Any, assert_type

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim
from pywebgl.onnx import InferenceSession


@pw.compile
def scaled(x: pw.Array, factor: float) -> pw.Array:
    return x * factor


async def usage() -> None:
    x = pw.asarray(np.ones((4, 3)), pw.float32)
    assert_type(pw.tanh(x @ x.T + 1).sum(axis=0), pw.Array)
    assert_type(2 * x[0] > -x, pw.Array)
    assert_type(x == 1, pw.Array)
    assert_type(pw.where(x > 0, x, 0), pw.Array)
    assert_type(pw.topk(x, 2).indices, pw.Array)
    assert_type(pw.random.randn(2) + pw.linalg.norm(x), pw.Array)
    assert_type(x.shape, tuple[int, ...])
    assert_type(await x.numpy_async(), np.ndarray)
    assert_type(scaled(x, 2.0), pw.Array)
    await scaled.warm_up(x, 2.0)
    assert_type(pw.kernel("return a(i);", index="i", inputs="a")(x), pw.Array)

    model = nn.Sequential(nn.Linear(3, 2), nn.ReLU()).eval()
    assert_type(model, nn.Sequential)
    assert_type(F.cross_entropy(F.relu(model(x)), [0, 1, 0, 1]), pw.Array)
    assert_type(F.conv2d(x, x), pw.Array)
    assert_type(F.avg_pool2d(x, 2), pw.Array)
    F.max_pool2d(x, size=2)  # type: ignore[call-arg]
    assert_type(pw.load_safetensors("weights"), dict[str, pw.Array])
    optim.Adam(model.parameters(), lr=1e-3).param_groups[0]["lr"] = 0.1

    session = await InferenceSession.from_url("model.onnx")
    assert_type(session.run(None, {session.get_inputs()[0].name: x}), list[Any])
