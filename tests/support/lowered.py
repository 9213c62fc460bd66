"""Lowering arrays' pending work to launches with no browser, for any device and at any size."""

import math

import numpy as np

from pywebgl._arrays import Array, core
from pywebgl._backends.webgl.kernels.launch import Launches
from pywebgl._backends.webgl.planning.lowering import Request, lower
from pywebgl._backends.webgl.storage import Layout, Traits
from pywebgl._ir import Graph
from pywebgl._lazy.capture import Capture, pending_order
from pywebgl._lazy.node import placeholder

DEVICES = {
    "software": Traits(side=8192, layers=2048, targets=8, software=True, slow_uniforms=True),
    "phone": Traits(side=2048, layers=256, targets=4, software=False),
    "two-targets": Traits(side=2048, layers=256, targets=2, software=False),
    "one-target": Traits(side=2048, layers=256, targets=1, software=False),
}


def unknown(*shape, dtype="float32"):
    """An input that has a shape and a type, but no values."""
    return Array(placeholder(core.constant(0, shape, np.dtype(dtype))._node))


def request_for(arrays):
    nodes = [x._node for x in arrays]
    capture = Capture(pending_order(nodes))
    graph = Graph(capture.instructions, tuple(capture.position[node] for node in nodes))
    layouts = [Layout.flat(math.prod(node.shape)) for node in capture.inputs]
    return Request(graph, tuple(layouts))


def launches_of(arrays, traits):
    """The launches that compute the arrays, and those of every method that tuning could choose instead."""
    lowered, others = lower(request_for(arrays), traits), Launches(traits)
    for choice in lowered.choices.values():
        for method in choice.methods[1:]:
            choice.lower(others, method)
    return lowered.launches + others.emitted
