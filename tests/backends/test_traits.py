"""What a renderer's name says about a device."""

import pytest
from kernel_samples import decoding, products, views_and_folds, windows
from lowered import launches_of, request_for

from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._backends.webgl.storage import ceil_div, extent_for
from pywebgl._backends.webgl.traits import Traits, traits_of

TILED = [
    "Apple GPU",
    "ANGLE (Apple, ANGLE Metal Renderer: Apple M2)",
    "Mali-G78",
    "Adreno (TM) 740",
    "PowerVR",
]
BASIC = "ANGLE (Microsoft, Microsoft Basic Render Driver (0x0000008C) Direct3D11 vs_5_0 ps_5_0, D3D11)"
GEFORCE = "ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 Direct3D11 vs_5_0 ps_5_0, D3D11)"


def named(renderer, targets=8):
    return traits_of(renderer, 8192, 2048, targets)


def work():
    return [*products("float32"), *windows("float32"), *views_and_folds("float32"), *decoding()]


def test_an_unknown_renderer_is_a_gpu():
    assert named("WebKit WebGL") == named("") == Traits(8192, 2048, 8)
    assert named("").lanes >= 8192


@pytest.mark.parametrize("renderer", TILED)
def test_tiled_gpus_start_at_four_targets(renderer):
    assert (named(renderer).tile, named(renderer).targets, named(renderer, 2).tile) == (4, 8, 2)


def test_no_kernel_starts_with_more_targets_than_the_device_likes():
    launches = lower(request_for(work()), named("Apple GPU")).launches
    assert max(launch.output.layout.targets for launch in launches) == 4


@pytest.mark.parametrize("renderer", [BASIC, GEFORCE])
def test_no_method_samples_on_direct3d(renderer):
    launches = launches_of(work(), named(renderer))
    assert not any(form.sampled for launch in launches for form in launch.shader.inputs)
    assert named(renderer).has_few_lanes == (renderer == BASIC)


@pytest.mark.parametrize("side", [2048, 8192])
@pytest.mark.parametrize("targets", [1, 8])
def test_mesa_gets_many_squares_to_share_out_in_a_texture_that_holds_every_position(side, targets):
    traits = traits_of("llvmpipe", side=side, layers=256, targets=8)
    for positions in [int(1.3**power) for power in range(64)]:
        width, height, pages, *_ = extent_for(positions, targets, 4, traits)
        assert width * height * pages >= positions and max(width, height) <= side
        assert positions < 2048 or ceil_div(width, 64) * ceil_div(height, 64) >= 8
