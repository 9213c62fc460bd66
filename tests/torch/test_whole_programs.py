"""Other people's PyTorch programs, unchanged, against PyTorch.

The tutorials and nanoGPT are read from the folder that `$PYWEBGL_PROGRAMS` names.
"""

import os
import pickle
import string
from pathlib import Path

import numpy as np
import pytest
from whole_programs import Job, assert_same, run

pytestmark = [pytest.mark.backends, pytest.mark.one_driver]

# Each script of `programs/`, and the pinned wheels that it imports.
LIBRARIES = {
    "with_crf": ["pytorch-crf"],
    "with_einops": ["einops"],
    "with_lion": ["lion-pytorch"],
    "with_loralib": ["loralib"],
    "with_msssim": ["pytorch-msssim"],
    "with_rotary": ["rotary-embedding-torch", "einops"],
    "with_torchinfo": ["torchinfo"],
}
# Each tutorial, and how often it calls `backward`.
TUTORIALS = {
    "beginner_source/basics/tensorqs": 0,
    "beginner_source/basics/autogradqs": 4,
    "beginner_source/basics/quickstart": 10,
    "beginner_source/blitz/tensor": 0,
    "beginner_source/blitz/autograd": 2,
    "beginner_source/blitz/neural_networks": 2,
    "beginner_source/blitz/cifar10": 10,
    "intermediate_source/char_rnn_classification": 27,
}
TINY_GPT = (
    "--device=cpu --dataset=letters --n_layer=2 --n_head=2 --n_embd=16 --block_size=8 --batch_size=4 "
    "--gradient_accumulation_steps=2 --eval_iters=2 --eval_interval=5 --warmup_iters=2 --lr_decay_iters=10 "
    "--learning_rate=0.01"
)


def check(host, job, steps, tolerance=1e-4):
    actual, expected = run("pywebgl.torch", job), host(run, "torch", job)
    for name, (form, values) in expected[1].items():
        if name.endswith(": x_np"):  # made by np.array, whose integers have 32 bits in the page
            expected[1][name] = (form[0], f"torch.{np.dtype(int)}", form[2]), values
    assert sum(":" not in name and ", step" in name for name in expected[1]) == steps
    print(f"largest difference: {assert_same(actual, expected, tolerance):.1e}")


def read_checkout(names):
    folder = os.environ.get("PYWEBGL_PROGRAMS")
    return folder and {Path(name).name: Path(folder, name).read_bytes() for name in names}


def checkout(host, *names):
    return host(read_checkout, names) or pytest.skip("PYWEBGL_PROGRAMS names no folder of checkouts")


def made_up_names():
    """Three languages, each with letters of its own. The tutorial needs 64 names to train on."""
    stream, files = np.random.default_rng(0), {}
    for language, letters in {"Early": "abcdefg", "Middle": "fghijklmn", "Late": "mnopqrsé"}.items():
        names = ["".join(stream.choice(list(letters), 2 + at % 3)).title() for at in range(26)]
        files[f"data/names/{language}.txt"] = "\n".join(names).encode()
    return files


def made_up_text():
    letters = dict(enumerate("\n" + string.ascii_lowercase))
    tokens = np.random.default_rng(0).integers(1, 4, 400, np.uint16).cumsum() % len(letters)
    meta = {"vocab_size": len(letters), "itos": letters, "stoi": {x: at for at, x in letters.items()}}
    return {
        "data/letters/train.bin": tokens[:300].astype(np.uint16).tobytes(),
        "data/letters/val.bin": tokens[300:].astype(np.uint16).tobytes(),
        "data/letters/meta.pkl": pickle.dumps(meta),
    }


def test_a_training_script(host):
    check(host, Job(["small_classifier.py"]), steps=10)


@pytest.mark.slow
@pytest.mark.parametrize("script", LIBRARIES)
def test_library(host, asset, script):
    wheels = {f"{name}.whl": asset(name).read_bytes() for name in LIBRARIES[script]}
    check(host, Job([f"{script}.py"], wheels), steps=0 if script == "with_torchinfo" else 10)


@pytest.mark.slow
@pytest.mark.page_timeout(900)
@pytest.mark.parametrize("tutorial", TUTORIALS)
def test_tutorial(host, tutorial):
    files = checkout(host, f"tutorials/{tutorial}_tutorial.py")
    # Its ResNet normalises over four values, which puts PyTorch's own gradients 2e-4 from those of float64.
    tolerance = 1e-3 if tutorial.endswith("blitz/autograd") else 1e-4
    check(host, Job(list(files), files | made_up_names()), TUTORIALS[tutorial], tolerance)


@pytest.mark.slow
@pytest.mark.page_timeout(900)
def test_nanogpt(host):
    """Steps 0 to 10, each of two batches, and then text from the checkpoint."""
    files = checkout(host, *(f"nanoGPT/{name}.py" for name in ("train", "sample", "model", "configurator")))
    files |= made_up_text() | {"tiktoken.py": b""}  # imported, but unused with an alphabet of one's own
    sample = "sample.py --device=cpu --num_samples=1 --max_new_tokens=3 --top_k=1 --start=abcdefg"
    check(host, Job([f"train.py {TINY_GPT} --max_iters=10", sample], files), steps=22)
