"""Drivers finish a program at its first draw, for that draw's targets. `warm_up` gets that done."""

import contextlib

import numpy as np
import pytest
from gl_faults import faulty_driver

import pywebgl as pw
from pywebgl import nn, optim
from pywebgl._browser import run_script

pytestmark = [pytest.mark.browser, pytest.mark.one_driver]

# Notes what Direct3D, Metal and Mesa build at a draw: the program with its targets' number, type and mask.
_NOTE = """(gl, real, mode, ...rest) => {
  const program = gl.getParameter(gl.CURRENT_PROGRAM);
  const most = gl.getParameter(gl.MAX_DRAW_BUFFERS), mask = gl.getParameter(gl.COLOR_WRITEMASK);
  let targets = 0;
  while (targets < most && gl.getParameter(gl.DRAW_BUFFER0 + targets)) targets++;
  const bits = gl.getFramebufferAttachmentParameter(
    gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.FRAMEBUFFER_ATTACHMENT_RED_SIZE);
  pipelines.add(`${(program.number ??= pipelines.size)}: ${targets} of ${bits} bits, ${mask}, ${mode}`);
  real(mode, ...rest);
}"""
X = np.linspace(-1, 1, 8 * 32, dtype=np.float32).reshape(8, 32)


@contextlib.contextmanager
def noting_pipelines():
    pipelines = run_script("globalThis.pipelines = new Set()")
    with faulty_driver(drawArrays=_NOTE):
        yield lambda: set(pipelines)


def inference():
    model = nn.Sequential(nn.Linear(32, 32), nn.ReLU())
    return pw.compile(model), list(model.parameters())


def training():
    model = nn.Sequential(nn.Dropout(0.5), nn.Linear(32, 8))
    optimiser = optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

    @pw.compile
    def step(x):
        loss, grads = pw.value_and_grad(lambda model: (model(x) ** 2).mean())(model)
        optimiser.step(grads)
        return loss

    return step, list(model.parameters())


def writing_in_place():
    cache, at = pw.asarray(np.zeros((64, 32), np.float32)), pw.asarray(np.int32([3]))

    @pw.compile
    def append(x):
        cache[at] = x[:1]
        at[...] = at + 1
        return x @ cache.T

    return append, [cache, at]


@pytest.mark.parametrize("make", [inference, training, writing_in_place])
async def test_calls_after_a_warm_up_draw_nothing_new_and_give_the_same(make):
    async def results(warm):
        pw.random.seed(0)
        function, state = make()
        x = pw.asarray(X)
        if warm:
            await function.warm_up(x)
        before = pipelines()
        found = [function(x).numpy() for _ in range(3)]
        new = pipelines() - before
        return new, [*found, *[array.numpy() for array in state], pw.random.uniform(size=2).numpy()]

    with noting_pipelines() as pipelines:
        new, warmed = await results(warm=True)
        assert new == set()
        for found, wanted in zip(warmed, (await results(warm=False))[1], strict=True):
            np.testing.assert_array_equal(found, wanted)


async def test_a_warm_up_draws_programs_that_were_only_linked():
    with noting_pipelines() as pipelines:
        function, x = pw.compile(lambda x: x @ x.T), pw.asarray(X)
        pw.set_memory_limit(pw.stats()["gpu_bytes"])
        try:
            with pytest.raises(MemoryError):
                await function.warm_up(x)
        finally:
            pw.set_memory_limit(None)
        await function.warm_up(x)
        before = pipelines()
        np.testing.assert_allclose(function(x).numpy(), X @ X.T, atol=1e-5)
        assert pipelines() == before
