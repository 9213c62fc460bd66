"""What this suite adds on the host to the plugin that other projects get: its subsets, and driven pages."""

from collections import defaultdict

import pytest

from pywebgl._tools.browser.chromium import DRIVERS, present_drivers
from pywebgl._tools.testing.browsers import BROWSERS, STOCK_BROWSERS
from pywebgl._tools.testing.places import ADDED_PROFILES, PAGE_JOB, Place, copy_for, place_of, wants_a_page
from pywebgl._tools.testing.plugin import run_if_async

# What Firefox and WebKit run, unless `--driver` asks for everything.
STOCK_SAMPLE = (
    "tests/arrays/test_array_pitfalls.py",
    "tests/arrays/elementwise/test_elementwise_rules.py",
    "tests/arrays/elementwise/test_elementwise_values.py::test_results_that_are_exact",
    "tests/backends/test_device.py::test_literals_are_exact_to_the_bit",
    "tests/backends/test_device.py::test_a_read_waits_for_a_draw_that_is_not_the_last",
    "tests/backends/test_waiting.py::test_short_work_is_awaited_without_a_timer",
    "tests/test_pictures.py::test_files_load_upright_with_their_stored_colours",
    "tests/test_pictures.py::test_a_profile_is_not_applied_and_half_a_file_is_refused",
    "tests/test_pictures.py::test_a_bitmap_that_was_transferred",
    "tests/test_pictures.py::test_draw_replaces_what_was_there",
    "tests/examples/test_resnet_example.py::test_it_names_photos_as_pytorch_does",
)
# Without --full these run on the last of the Chromium drivers alone, to keep CI short.
ON_ONE_DRIVER = ("tests/arrays/test_", "tests/examples/", "tests/fuzz/", "tests/nn/", "tests/onnx_")
SAMPLED = pytest.StashKey()
# What also runs on the Metal profile, unless a driver is named: each kernel, and a little of each layer.
METAL_SAMPLE = (
    "test_array_pitfalls.py::",
    "test_array_reductions.py::test_logsumexp_of_infinities",
    "test_elementwise_values.py::test_results_that_are_exact",
    "test_elementwise_values.py::test_special_values_survive_fusion",
    "test_elementwise_values.py::test_trigonometry_next_to_zeros_and_poles[sin]",
    "test_kernels.py::test_scatter_add",
    "test_kernels.py::test_what_lies_beside_a_view_does_not_leak_into_a_product",
    "test_nn_fusion.py::test_a_compiled_network_in_training",
    "test_nn_layers.py::test_layer[nn.LayerNorm(7)",
    "test_onnx_graphs.py::test_a_float16_model",
    "test_own_kernels.py::test_a_compile_error_names_the_line_and_loses_nothing",
    "test_own_kernels.py::test_views_constants_and_other_kernels_results_as_inputs",
    "test_random.py::test_every_backend_gives_the_same_numbers",
    "test_selection.py::",
    "test_window_gradients.py::test_usual_layers[depthwise]",
    "test_window_gradients.py::test_usual_layers[overlapping]",
    "test_window_gradients.py::test_usual_layers[stem]",
)
# What `--quick` runs unless paths are given: a little of each layer, with no model to download.
QUICK_SAMPLE = (
    "tests/arrays/test_array_mutation.py",
    "tests/arrays/test_array_pitfalls.py",
    "tests/arrays/test_array_products.py",
    "tests/arrays/elementwise/test_elementwise_rules.py",
    "tests/transforms/test_compile.py",
    "tests/backends/test_kernels.py",
    "tests/backends/test_window_kernels.py",
    "tests/nn/test_nn_fusion.py",
    "tests/onnx_models/test_onnx_session.py",
    "tests/onnx_operators/test_operator_facts.py",
    "tests/test_own_kernels.py",
    "tests/transforms/test_grad.py",
    "tests/optim/test_whole_step.py",
)


def pytest_addoption(parser):
    add = parser.addoption
    add("--quick", action="store_true", help="a sample of each layer, on NumPy and one driver")
    add("--full", action="store_true", help="also run the tests marked slow")
    add("--models", action="store_true", help="also run the large real models")


class DrivenPages:
    @pytest.fixture
    def browser(self, pytestconfig, driver):
        """Chromium on this run's driver. A test that uses it, or `page`, runs once per driver."""
        return pytestconfig.stash[BROWSERS].browser(driver)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.pluginmanager.register(DrivenPages())  # late, so that it replaces pytest-playwright's fixture
    option = config.option
    ADDED_PROFILES["one-target"] = lambda case: case.get_closest_marker("one_target")
    ADDED_PROFILES["gpu"] = lambda case: case.get_closest_marker("as_gpu")
    if not option.driver:
        ADDED_PROFILES["metal"] = lambda case: f"{case.path.name}::{case.name}".startswith(METAL_SAMPLE)
    if option.quick and config.args_source != pytest.Config.ArgsSource.ARGS:
        config.args = [str(config.rootpath / path) for path in QUICK_SAMPLE]
    samples = not option.driver and not option.quick
    config.stash[SAMPLED] = [name for name, tab in STOCK_BROWSERS.items() if samples and tab.find()]
    if not option.driver:
        present = present_drivers()
        option.driver = ["numpy", *(present[-1:] if option.quick else present)]
        option.driver += config.stash[SAMPLED]


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_pycollect_makeitem():
    collected = yield
    if not isinstance(collected, list):
        return collected
    return [item for case in collected for item in per_driver(case) if not left_out(item)]


def per_driver(case):
    if wants_a_page(case) or "browser" not in getattr(case, "fixturenames", ()):
        return [case]
    return [copy_for(case, Place(driver)) for driver in case.config.option.driver if driver in DRIVERS]


def left_out(item):
    place, option = place_of(item), item.config.option
    drivers = [name for name in option.driver if name in DRIVERS] or option.driver[-1:]
    last_driver = drivers[-1]
    if item.get_closest_marker("one_driver") and place.driver in DRIVERS and place.driver != last_driver:
        return True
    if PAGE_JOB not in item.stash:
        return False
    added_run = place.profile != option.profile
    repeated = place.driver in DRIVERS and place.driver != last_driver and not added_run
    if repeated and not option.full and item.nodeid.startswith(ON_ONE_DRIVER):
        return True
    if place.driver in item.config.stash[SAMPLED]:
        return added_run or not item.nodeid.startswith(STOCK_SAMPLE)
    only_driver = {"one-target": last_driver, "gpu": last_driver, "metal": drivers[0]}.get(
        place.profile, place.driver
    )
    return added_run and (option.quick or place.driver != only_driver)


def pytest_collection_modifyitems(config, items):
    for marker, option in (("slow", "full"), ("models", "models")):
        if not config.getoption(option):
            config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(marker)])
            items[:] = [item for item in items if not item.get_closest_marker(marker)]


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    return run_if_async(pyfuncitem)


def pytest_terminal_summary(terminalreporter):
    seconds = defaultdict(float)
    for reports in terminalreporter.stats.values():
        for report in reports:
            if isinstance(report, pytest.TestReport):
                seconds[report.fspath] += report.duration
    if len(seconds) > 1:
        terminalreporter.section("seconds per file")
        for path in sorted(seconds, key=seconds.__getitem__, reverse=True):
            terminalreporter.line(f"{seconds[path]:7.1f}  {path}")
