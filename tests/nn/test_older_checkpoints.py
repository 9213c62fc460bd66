"""Training goes on from files that revision 4131a18 wrote, in which every integer has 32 bits."""

from pathlib import Path

import numpy as np

import pywebgl as pw
from pywebgl import nn, optim

FOLDER = Path(__file__).parent / "checkpoint_4131a18"


def make():
    model = nn.Sequential(nn.Linear(3, 4, bias=False), nn.BatchNorm1d(4, momentum=None), nn.Linear(4, 2))
    opt = optim.Adam(model.parameters(), 0.1)
    return {"model": model, "optimiser": opt, "schedule": optim.lr_scheduler.StepLR(opt, 2, 0.5)}


def train(model, optimiser, schedule):
    x, labels = np.sin(np.arange(15, dtype=np.float32) ** 2).reshape(5, 3), [0, 1, 1, 0, 1]
    for _ in range(3):
        optimiser.step(pw.grad(lambda m: nn.functional.cross_entropy(m(x), labels))(model))
        schedule.step()


def test_training_resumes_as_that_revision_did():
    """It saved each part after one call of `train`, and the model again after a second."""
    parts = make()
    for name, part in parts.items():
        part.load_state_dict(pw.load_safetensors(FOLDER / f"{name}.safetensors"))
    train(**parts)
    found, expected = parts["model"].state_dict(), pw.load_safetensors(FOLDER / "later.safetensors")
    counter = "1.num_batches_tracked"
    assert (expected[counter].dtype, found[counter].dtype, found[counter].item()) == (np.int32, np.int64, 6)
    for name, x in expected.items():
        np.testing.assert_allclose(found[name].numpy(), x.numpy(), 1e-5, 1e-6, err_msg=name)
