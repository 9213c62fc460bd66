"""Lowering arrays' pending work to launches with no browser, for any device and at any size."""

import math

import numpy as np

from pywebgl._arrays import Array, core
from pywebgl._backends.webgl.kernels.launch import Launches
from pywebgl._backends.webgl.planning.lowering import Request, lower
from pywebgl._backends.webgl.storage import Layout
from pywebgl._backends.webgl.traits import traits_of
from pywebgl._ir import Graph
from pywebgl._lazy.capture import Capture, pending_order
from pywebgl._lazy.node import placeholder

DEVICES = {
    "software": traits_of("SwiftShader", side=8192, layers=2048, targets=8),
    "mesa": traits_of("llvmpipe", side=8192, layers=2048, targets=8),
    "gpu": traits_of("a GPU", side=8192, layers=2048, targets=8),
    "desktop": traits_of("NVIDIA GeForce", side=8192, layers=2048, targets=8),
    "phone": traits_of("Mali", side=2048, layers=256, targets=4),
    "two-targets": traits_of("a GPU", side=2048, layers=256, targets=2),
    "one-target": traits_of("a GPU", side=2048, layers=256, targets=1),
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
