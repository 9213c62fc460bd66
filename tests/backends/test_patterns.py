"""Filling in a pattern gives the very launches that lowering would."""

from types import SimpleNamespace

import pytest
from kernel_samples import own_kernels, products, views_and_folds, windows, writes
from lowered import DEVICES, request_for, unknown

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._backends.webgl.kernels.launch import Method
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._backends.webgl.planning.planner import Pattern, Planner, _taken_apart
from pywebgl._backends.webgl.symbols import Formulas


def described(lowered):
    places = {value: at for at, value in enumerate([*lowered.inputs, *(x.output for x in lowered.launches)])}
    return [
        x._replace(output=x.output.layout, inputs=[places[v] for v in x.inputs], into=places.get(x.into))
        for x in lowered.launches
    ]


@pytest.mark.parametrize("device", ["software", "phone"])
@pytest.mark.parametrize("sample", [views_and_folds, writes, products, windows, lambda _: own_kernels()])
def test_every_kernel_can_be_lowered_with_every_number_a_symbol(sample, device):
    request, traits = request_for(list(sample("float32"))), DEVICES[device]
    _, numbers = _taken_apart(request)
    groups = [sorted(set(numbers)).index(number) for number in numbers]
    filled = Pattern(request, numbers, groups, traits, {}).filled(numbers)
    assert described(filled) == described(lower(request, traits))


def test_a_question_about_a_place_is_not_taken_for_the_constant_of_that_number():
    formulas = Formulas([7, 9])
    first, second = formulas.given
    assert len(range(second)) == 9  # asks `int` of place 1
    assert formulas.picker([first - 1, 1])(formulas.table_for([4, 9])) == (3, 1)


def planner_for(device, tuned):
    return Planner(SimpleNamespace(traits=DEVICES[device]), tuned)


def image_layers(n):
    x = F.max_pool2d(F.conv2d(unknown(2, 3, n + 8, 2 * n + 8), unknown(8, 3, 3, 3), padding=1), 2)
    return [F.softmax(x.reshape(2, -1), -1)]


def attention(n):
    x = unknown(n, 48).reshape(n, 3, 16).swapaxes(0, 1)
    return [(F.softmax(x @ x.mT, -1) @ x).swapaxes(0, 1).reshape(n, 48) @ unknown(48, 48)]


def offsets(n):
    x = unknown(200, 7)[n : 2 * n + 2]
    return [pw.cumsum(x, 0), pw.concat([x, x])]


def orders(n):
    return [pw.sort(unknown(3, 100 + 7 * n))]


@pytest.mark.parametrize("device", ["software", "phone"])
@pytest.mark.parametrize("work", [image_layers, attention, offsets, orders])
def test_other_sizes_get_the_launches_of_their_own_lowering(work, device):
    planner = planner_for(device, {})
    for n in range(2, 70):
        request = request_for(work(n))
        assert described(planner._lowered(request)) == described(lower(request, DEVICES[device])), n
    assert planner.lowerings < 50


def test_sums_that_are_cut_to_fill_a_gpu_need_few_patterns():
    planner = planner_for("gpu", {})
    for n in range(2, 400):
        request = request_for([F.layer_norm(unknown(n, 768) @ unknown(768, 384), (384,))])
        lowered = planner._lowered(request)
        if n % 9 == 0:
            assert described(lowered) == described(lower(request, DEVICES["gpu"])), n
    assert planner.lowerings < 15


def test_a_tuned_size_gets_its_own_method():
    def request(n):
        return request_for([unknown(n, 32) @ unknown(32, 8)])

    (key,) = lower(request(40), DEVICES["phone"]).choices
    planner = planner_for("phone", {key: Method("direct", 4, 4, False)})
    unrolled = [
        planner._lowered(request(n)).launches[-1].shader.template.unroll for n in (16, 24, 32, 40, 48)
    ]
    assert unrolled == [1, 1, 1, 4, 1]
