"""Every backend and transform has a row for every primitive."""

from pywebgl._backends.numpy import PRIMITIVES as NUMPY
from pywebgl._backends.webgl.planning.kernel_table import KERNELS
from pywebgl._ir import Elementwise
from pywebgl._ir import primitives as ir
from pywebgl._transforms.batching.rules import RULES as BATCHING
from pywebgl._transforms.gradients import rules, window_rules


def test_the_list_names_every_primitive():
    classes = {x for x in vars(ir).values() if isinstance(x, type) and hasattr(x, "result")}
    assert classes == ir.PRIMITIVES


def test_primitives_with_equal_fields_differ():
    names = [kind._field_defaults["name"] for kind in (ir.PRIMITIVES | ir.SOURCES) - {Elementwise}]
    assert len(set(names)) == len(names)


def test_numpy_computes_every_primitive():
    assert set(NUMPY) == ir.PRIMITIVES | {ir.Iota}


def test_webgl_fuses_or_has_a_kernel_for_every_primitive():
    assert set(KERNELS) == ir.PRIMITIVES - ir.MOVEMENTS - ir.POINTWISE


def test_every_primitive_with_a_float_result_has_a_gradient():
    added_up_together = {ir.Slice}
    assert {*rules.RULES, *window_rules.RULES} == ir.PRIMITIVES - {ir.Argsort} - added_up_together


def test_vmap_batches_every_primitive():
    assert set(BATCHING) == ir.PRIMITIVES
