"""Every part of the demo page, driven as a visitor would. The tests share one page, and so one Python.

The default sample is the start, the fluid's step, the photos and the playground. The rest is `slow`.
"""

import ast
import contextlib
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from demo_references import cosines, digit_chances, held_out_digits, photo_chances
from demo_visitor import DESK, MARKUP, PARTS, PATIENCE, PHONE, visiting
from PIL import Image, ImageOps
from playwright.sync_api import expect

from pywebgl._tools.browser.chromium import driver_of, launch
from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites.site import DEMO

pytestmark = pytest.mark.one_driver
ODD_TEXT = f"{MARKUP} \u202eשלום 👩‍🔬 Ünï 日本 '\"\\ {{x}} &amp;"


def jpeg(image, **options):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90, **options)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def visitor_on(playwright, tmp_path_factory):
    film = tmp_path_factory.mktemp("camera") / "coffee.mjpeg"
    film.write_bytes(jpeg(Image.open(asset("coffee.png"))))
    camera = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={film}"]
    visitors = {}

    def arrive(driver):
        if driver not in visitors:
            browser = stack.enter_context(launch(playwright, driver, flags=camera))
            visitor = visitors[driver] = stack.enter_context(visiting(browser))
            visitor.page.goto(visitor.url)
        return visitors[driver]

    with contextlib.ExitStack() as stack:
        yield arrive


@pytest.fixture
def visitor(visitor_on, browser, driver):
    """Each part is left with real results in it, which must also fit a phone."""
    visitor = visitor_on(driver)
    visitor.errors.clear()
    yield visitor
    visitor.page.set_viewport_size(PHONE)
    fits = visitor.fits()
    visitor.page.set_viewport_size(DESK)
    assert fits
    assert visitor.errors == []
    assert "hacked" not in visitor.page.title()
    assert [url for url in visitor.requests if not url.startswith((visitor.url, "blob:"))] == []


def fetches(visitor, path):
    return sum(path in url for url in visitor.requests)


def test_python_starts_in_a_worker_and_no_model_comes_unasked(visitor, driver):
    for name in PARTS:
        visitor.open(name)
    expect(visitor.page.locator("#runtime")).to_have_text("Python is ready", timeout=PATIENCE)
    assert driver_of(visitor.page.inner_text("#renderer")) == driver
    assert fetches(visitor, "/models/") == 0
    assert visitor.runs("import js\njs.self.constructor.name") == "'DedicatedWorkerGlobalScope'\n"


def test_paused_water_has_a_still_picture_and_stays_paused(visitor):
    part = visitor.open("fluid")
    part.get_by_label("Detail").select_option("2")
    visitor.waits()
    assert np.mean(visitor.pixels("canvas")[..., :3].max(axis=2) > 100) > 0.2
    visitor.press("Clear")
    visitor.waits()
    assert visitor.pixels("canvas")[..., :3].max() == 10  # no ink: 4% grey
    expect(part.locator(".status")).to_have_text("Paused")
    expect(part.locator(".play")).to_have_text("Play")


def test_the_python_shown_is_the_python_that_runs(visitor):
    visitor.open("fluid")
    visitor.press("Play")
    visitor.sees(".status", "Running")
    visitor.press("Pause")
    visitor.waits()
    shown = visitor.code("Python source")
    assert shown == (DEMO / "python/fluid.py").read_text("utf-8")
    assert visitor.runs("import inspect, fluid\nprint(inspect.getsource(fluid), end='')") == shown


@pytest.mark.slow
def test_stirring_the_fluid(visitor):
    part = visitor.open("fluid")
    part.get_by_label("Fountains").uncheck()
    visitor.press("Clear")
    visitor.press("Play")
    visitor.sees(".rate", "frames/s")
    assert visitor.pixels("canvas")[..., :3].max() == 10  # no ink: 4% grey
    visitor.drags(".surface", (0.25, 0.25), (0.26, 0.25))
    part.locator(".surface").press("ArrowDown")
    inked = """([canvas, x, y]) =>
        canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data[1] > 40"""
    canvas = part.locator("canvas").element_handle()
    visitor.page.wait_for_function(inked, arg=[canvas, 0.5, 0.55], polling=50)
    visitor.drags(".surface", (0.8, 0.2))
    visitor.page.wait_for_function(inked, arg=[canvas, 0.8, 0.2], polling=50)
    visitor.press("Pause")
    visitor.waits()
    assert not visitor.page.evaluate(inked, [canvas, 0.8, 0.8])
    assert "flow_at(cell, 0)" in "".join(all_shaders(visitor))


def all_shaders(visitor):
    visitor.shaders()
    choice = visitor.page.get_by_role("combobox", name="Kernel")
    for index in range(choice.locator("option").count()):
        choice.select_option(index=index)
        yield (source := visitor.code("GLSL source"))
        if "flow_at" in source:
            return


def test_a_step_of_the_fluid_agrees_with_numpy(visitor):
    visitor.open("fluid")
    visitor.press("Clear")
    visitor.waits()
    comparison = """
import fluid
state = np.zeros((80, 128, 2)), np.zeros((80, 128)), np.zeros((160, 256, 3))
state = [x + np.sin(np.indices(x.shape).T @ [0.21, 0.13, 1.7][: x.ndim]).T for x in state]
inputs = *state, np.r_[fluid.fountains(9), [[30, 40, 2, -3, 1, 0, 0.5]]], np.array(0.1), np.array(0.02)
print([float(abs(a.numpy() - b).max() / abs(b).max()) for a, b in zip(fluid.step(*inputs), step(*inputs))])
"""
    reference = (Path(__file__).parents[1] / "support/fluid_reference.py").read_text()
    errors = json.loads(visitor.runs(reference + comparison))
    assert len(errors) == 3 and max(errors) < 1e-4


def choose_file(visitor, name, content, kind="image/png"):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.press("Choose a photo")
    chooser.value.set_files({"name": name, "mimeType": kind, "buffer": content})


def expect_guess(visitor, name, label):
    expect(visitor.part.locator(".caption")).to_have_text(name, timeout=PATIENCE)
    visitor.waits()
    assert label in next(iter(visitor.bars()))


def test_naming_photos(visitor):
    part = visitor.open("photos")
    with visitor.serving("models/resnet18.safetensors", None):
        visitor.press("Load ResNet-18 (47 MB)")
        visitor.is_told("models/resnet18.safetensors: HTTP 404")
    expect(part.get_by_role("progressbar")).to_be_hidden()

    part.locator(".status").evaluate(
        """e => new MutationObserver(() => (window.said ??= []).push(e.textContent))
            .observe(e, {childList: true})"""
    )
    visitor.press("Try again")
    expect(part.get_by_role("alert")).to_be_hidden()
    expect(part.locator(":focus")).to_be_visible()  # it has moved on from the button
    for name in ("Tripod", "Coffee"):  # the page answers while it loads, and the last choice wins
        visitor.press(name)
    expect_guess(visitor, "coffee.png", "espresso")
    assert "Downloading ResNet-18: 47 of 47 MB" in visitor.page.evaluate("said")

    visitor.press("Cat")
    expect_guess(visitor, "chelsea.png", "cat")
    assert visitor.bars() == pytest.approx(photo_chances("chelsea.png"), abs=0.003)  # Pillow rounds pixels
    assert int(part.locator(".draws").inner_text()) > 20
    titles, source = visitor.shaders()
    assert "Conv" in titles and source.startswith("#version 300 es")

    choose_file(visitor, f"{ODD_TEXT}.txt", b"not a picture")
    visitor.is_told(f"“{ODD_TEXT}.txt” is not a picture")
    choose_file(visitor, f"{ODD_TEXT}.jpg", jpeg(Image.open(asset("coffee.png"))))
    expect_guess(visitor, f"{ODD_TEXT}.jpg", "espresso")

    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.open(asset("coffee.png")).rotate(90, expand=True).save(
        file, "WEBP", exif=exif, lossless=True, method=0
    )
    choose_file(visitor, "turned.webp", file.getvalue(), "image/webp")
    expect_guess(visitor, "turned.webp", "espresso")
    assert visitor.bars() == pytest.approx(photo_chances("coffee.png"), abs=0.003)
    assert visitor.pixels(".photo").shape == (400, 600, 4)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def shown_for(visitor, name, content):
    """The picture that the page makes of a file."""
    choose_file(visitor, name, content, "application/octet-stream")
    expect(visitor.part.locator(".caption")).to_have_text(name, timeout=PATIENCE)
    return visitor.pixels(".photo")[..., :3]


@pytest.mark.slow
def test_the_model_knows_every_sample(visitor):
    visitor.open("photos")
    for button, name, label in (
        ("Motorcycle", "motorcycle_left.png", "moped"),
        ("Tripod", "camera.png", "tripod"),
    ):
        visitor.press(button)
        expect_guess(visitor, name, label)
        assert visitor.bars()[label] == pytest.approx(photo_chances(name)[label], abs=0.01)
    assert [fetches(visitor, f"samples/{name}") for name in ("chelsea.png", "camera.png")] == [1, 1]


@pytest.mark.slow
def test_pictures_are_classified_as_they_are_seen(visitor):
    visitor.open("photos")
    coffee, cat = (
        Image.open(asset(name)).convert("RGB").resize((451, 300)) for name in ("coffee.png", "chelsea.png")
    )
    hidden = Image.new("RGBA", (451, 300))
    hidden.paste(cat)
    hidden.putalpha(0)
    hidden.paste(coffee.crop((100, 0, 351, 300)), (100, 0))
    on_white = Image.alpha_composite(Image.new("RGBA", hidden.size, "white"), hidden).convert("RGB")
    np.testing.assert_array_equal(
        shown_for(visitor, "cut-out.png", saved(hidden, "PNG", icc_profile=None)), on_white
    )
    visitor.waits()
    chances = visitor.bars()
    shown_for(visitor, "flat.bmp", saved(on_white, "BMP"))
    visitor.waits()
    assert visitor.bars() == chances

    drawing = '<svg xmlns="http://www.w3.org/2000/svg" {}><rect width="50%" height="100%" fill="red"/></svg>'
    for number, size in enumerate(
        ['viewBox="0 0 2 1"', 'width="90000" height="45000"', 'width="4" height="2"']
    ):
        shown = shown_for(visitor, f"{number}.svg", drawing.format(size).encode())
        assert shown.shape == (512, 1024, 3)
        assert shown[500, [500, 520]].tolist() == [[255, 0, 0], [255, 255, 255]]
    visitor.sees(".status", "Best guess")

    small = coffee.resize((48, 32))
    for kind, orientation in [*(("WEBP", n) for n in range(2, 9)), ("PNG", 5), ("JPEG", 8)]:
        exif = Image.Exif()
        exif[0x0112] = orientation
        file = saved(small, kind, exif=exif, lossless=True, quality=95, subsampling=0, icc_profile=None)
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
        np.testing.assert_allclose(shown_for(visitor, f"{orientation}.{kind}", file), upright, atol=3)
    for mode, kind in (("CMYK", "JPEG"), ("P", "GIF"), ("1", "PNG"), ("LA", "PNG")):
        file = saved(small.convert(mode), kind, icc_profile=None)
        assert (
            abs(
                shown_for(visitor, f"{mode}.{kind}", file) - Image.open(io.BytesIO(file)).convert("RGB")
            ).mean()
            < 3
        )
    assert shown_for(visitor, "strip.png", saved(Image.new("RGB", (40_000, 3)), "PNG")).shape == (3, 24, 3)
    visitor.waits()
    for name, content in (
        ("scan.tif", saved(small, "TIFF")),
        ("empty.png", b""),
        ("half.svg", b"<svg><rect"),
    ):
        choose_file(visitor, name, content)
        visitor.is_told(f"“{name}” is not a picture")
    visitor.press("Cat")
    expect_guess(visitor, "chelsea.png", "cat")


@pytest.mark.slow
def test_the_camera(visitor):
    part = visitor.open("photos")
    visitor.page.context.grant_permissions([])
    visitor.press("Camera")
    visitor.is_told("The camera was refused")

    visitor.page.context.grant_permissions(["camera"])
    visitor.press("Camera")
    expect(part.locator(".caption")).to_have_text("Camera", timeout=PATIENCE)
    for _ in range(2):  # labels keep coming
        part.locator(".bars").evaluate("list => list.replaceChildren()")
        visitor.sees(".bars li:first-child", "espresso")
    visitor.press("Camera")
    visitor.waits()
    expect(part.locator(".caption")).to_have_text("The camera's last view")
    assert next(iter(visitor.bars())) == "espresso"
    red, _, blue, _ = visitor.pixels(".photo").mean(axis=(0, 1))
    assert red > 2 * blue  # the coffee

    visitor.press("Camera")
    expect(part.locator(".caption")).to_have_text("Camera", timeout=PATIENCE)
    track = part.locator("video").evaluate_handle("video => video.srcObject.getTracks()[0]")
    visitor.open("selftest")
    assert track.evaluate("track => track.readyState") == "ended"


@pytest.mark.slow
def test_photos_as_phones_save_them_and_by_drop_and_paste(visitor):
    visitor.open("photos")
    on_its_side = (
        Image.open(asset("coffee.png")).rotate(90, expand=True).resize((6532, 9798))
    )  # 64 megapixels
    exif = Image.Exif()
    exif[0x0112] = 6
    choose_file(visitor, "phone.jpg", jpeg(on_its_side, exif=exif))
    expect_guess(visitor, "phone.jpg", "espresso")
    assert visitor.part.locator(".photo").evaluate("c => [c.width, c.height]") == [
        768,
        512,
    ]  # all that Python gets
    assert visitor.bars()["espresso"] == pytest.approx(photo_chances("coffee.png")["espresso"], abs=0.03)

    hand_over = """([kind, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], `${kind}.jpg`));
        const Kind = kind === "drop" ? DragEvent : ClipboardEvent;
        document.dispatchEvent(new Kind(kind, {dataTransfer: data, clipboardData: data}));
    }"""
    for kind, photo, label in (("drop", "chelsea.png", "cat"), ("paste", "coffee.png", "espresso")):
        visitor.page.evaluate(hand_over, [kind, list(jpeg(Image.open(asset(photo))))])
        expect_guess(visitor, f"{kind}.jpg", label)


def search(visitor, query, sentences):
    part = visitor.open("sentences")
    part.get_by_role("textbox").fill("\n".join(sentences))
    part.get_by_role("searchbox").fill(query)
    part.get_by_role("searchbox").press("Enter")


def expect_cosines(visitor, query, sentences):
    """The page's model has 8-bit weights and activations, which moves a cosine by a few hundredths."""
    visitor.waits()
    expected = {text: max(0, cosine) for text, cosine in cosines(query, sentences).items()}
    assert visitor.bars() == pytest.approx(expected, abs=0.04)
    assert next(iter(visitor.bars())) == max(expected, key=expected.get)


@pytest.mark.slow
def test_searching_by_meaning(visitor):
    sentences = [
        "Shares fell sharply.",
        "The kitten dozed off.",
        "A café crème, s'il vous plaît ☕",
        "<b>&amp;</b>",
    ]
    search(visitor, "a sleeping cat", [*sentences, "", sentences[0]])
    expect_cosines(visitor, "a sleeping cat", sentences)
    assert "matmul" in visitor.shaders()[0].lower()

    search(visitor, " ", sentences)
    visitor.is_told("Type something")
    search(visitor, "numbers", map(str, range(201)))
    visitor.is_told("There are 201 sentences, and the limit is 200")
    search(visitor, "x" * 1001, sentences)
    visitor.is_told("up to 1,000 characters")
    search(visitor, "stock market", sentences)
    expect_cosines(visitor, "stock market", sentences)


@pytest.mark.slow
def test_searching_odd_and_long_text(visitor):
    sentences = [ODD_TEXT, "[PAD] tokens [SEP] as text", "It rains. " * 60 + "The cat sleeps. " * 20 + "End"]
    search(visitor, ODD_TEXT, sentences)
    expect_cosines(visitor, ODD_TEXT, sentences)


@pytest.mark.slow
def test_a_word_that_touches_an_emoji_is_found(visitor):
    apart = {
        "🍕pizza🍕": "🍕 pizza 🍕",
        "♥pizza": "♥ pizza",
        "pizza👍🏽": "pizza 👍 🏽",
        "A train": "A train",
    }
    search(visitor, "pizza", apart)
    visitor.waits()
    expected = cosines("pizza", apart.values())
    assert visitor.bars() == pytest.approx({text: expected[apart[text]] for text in apart}, abs=0.04)


def test_a_part_says_which_other_it_waits_for(visitor):
    visitor.starts("import asyncio, js\nwhile not hasattr(js, 'enough'):\n    await asyncio.sleep(0.05)")
    visitor.sees(".status", "Running")
    visitor.open("fluid")
    visitor.press("Clear")
    visitor.sees(".status", "Waiting for “Playground”")
    visitor.page.workers[0].evaluate("self.enough = true")
    visitor.sees(".status", "Paused")


@pytest.mark.slow
def test_training_stopped_early_says_so_and_its_network_is_kept(visitor):
    def chances():
        visitor.sees(".sure", "% sure")
        visitor.waits()
        return part.locator(".columns li").evaluate_all(
            "rows => rows.map(r => +r.style.getPropertyValue('--share'))"
        )

    part = visitor.open("digits")
    part.get_by_label("Length of training").select_option("1000")
    visitor.press("Train")
    visitor.sees(".status", "Training")
    visitor.press("Stop training")
    visitor.sees(".status", re.compile(r"Stopped at step \d+0 of 1000"))
    visitor.drags(".surface", (0.5, 0.1), (0.5, 0.9))
    before, figures = chances(), part.locator(".figures").inner_text()

    visitor.page.reload()
    assert chances() == pytest.approx(before, abs=1e-6)
    assert part.locator(".figures").inner_text() == figures
    visitor.press("Train")
    visitor.sees(".status", "Training")
    visitor.page.get_by_role("button", name="Stop", exact=True).press("Enter")
    visitor.waits()
    expect(part.locator(".status")).to_have_text("Stopped")
    visitor.press("Clear")
    visitor.waits()


def train(visitor, steps):
    part = visitor.open("digits")
    part.get_by_label("Length of training").select_option(str(steps))
    visitor.press("Train")
    curve = part.locator(".curve")
    partly = re.compile(r"Loss over [1-9]0 steps")
    expect(curve).to_have_attribute("aria-label", partly, timeout=PATIENCE)  # the curve is live
    visitor.sees(".status", "Trained")
    visitor.waits()
    first, last = re.search(
        rf"{steps} steps: from (\S+) to (\S+)", curve.get_attribute("aria-label")
    ).groups()
    assert float(first) == pytest.approx(np.log(10), abs=0.15) and float(last) < 0.8
    return float(part.locator(".accuracy").inner_text().rstrip("%")) / 100


@pytest.mark.slow
def test_training_and_then_drawing_a_digit(visitor):
    visitor.open("digits")
    visitor.runs("import pywebgl as pw\npw.random.seed(0)")
    accuracy = train(visitor, 100)
    part = visitor.part
    visitor.drags(".surface", (0.1, 0.1), (0.45, 0.1), (0.25, 0.6))  # small, and in a corner
    visitor.waits()
    expect(part.locator(".guess")).to_have_text("7")
    seen = visitor.pixels(".seen")[..., 0]
    chances = part.locator(".columns li").evaluate_all(
        "rows => rows.map(r => +r.style.getPropertyValue('--share'))"
    )
    assert np.average(np.indices((28, 28)), axis=(1, 2), weights=seen) == pytest.approx(14, abs=0.1)

    visitor.press("Clear")
    visitor.sees(".guess", "?")
    for key in ["Shift+ArrowUp"] * 6 + ["ArrowDown"] * 12:
        part.locator(".surface").press(key)
    visitor.waits()
    expect(part.locator(".guess")).to_have_text("1")

    dump = "import digits\n{k: v.tolist() for k, v in digits.model.state_dict().items()}"
    weights = ast.literal_eval(visitor.runs(dump))
    images, labels = held_out_digits()
    assert accuracy == pytest.approx(np.mean(digit_chances(weights, images).argmax(1) == labels), abs=0.0015)
    assert accuracy > 0.88
    np.testing.assert_allclose(chances, digit_chances(weights, seen[None])[0], atol=1e-4)

    visitor.open("digits")
    visitor.press("Show a test digit")
    visitor.waits()
    shown = visitor.pixels(".surface canvas")[..., 0].reshape(28, 10, 28, 10).mean(axis=(1, 3))
    assert abs(images - shown).mean(axis=(1, 2)).min() < 8


@pytest.mark.slow
def test_the_usual_training_reads_95_in_100(visitor):
    assert train(visitor, 300) > 0.95


def test_the_playground_shows_text_pictures_and_shaders(visitor):
    code = f"""import sys, pywebgl as pw
x = pw.arange(6.0).reshape(2, 3)
print({ODD_TEXT!r})
show(x * 51, vmax=255)
print("after", file=sys.stderr)
pw.sqrt(x * x + 9)[1, 1].item()"""
    assert visitor.runs(code) == f"{ODD_TEXT}\nafter\n5.0\n"
    assert visitor.part.locator(".output > *").evaluate_all("es => es.map(e => e.localName)") == [
        "pre",
        "canvas",
        "pre",
    ]
    np.testing.assert_array_equal(visitor.pixels(".output canvas")[..., 0], [[0, 51, 102], [153, 204, 255]])

    visitor.runs("import pywebgl as pw\npw.sqrt(pw.arange(9.0)).numpy()")
    source = visitor.shaders()[1]
    assert source.startswith("#version 300 es") and "sqrt" in source
    assert visitor.runs("import pywebgl as pw\nwith pw.profile():\n    print('mine')") == "mine\n"


def test_the_playground_explains_errors(visitor):
    output = visitor.runs(f"def f():\n    raise KeyError({MARKUP!r})\nprint('before')\nf()")
    assert output.startswith('before\nTraceback (most recent call last):\n  File "main.py", line 4')
    assert "line 2, in f\n    raise KeyError(" in output and output.endswith(f"KeyError: {MARKUP!r}\n")
    assert re.match(r'  File "main.py", line 1\n.*SyntaxError', visitor.runs("x = = 1"), re.DOTALL)
    assert visitor.runs("raise SystemExit(3)").endswith("SystemExit: 3\n")
    assert visitor.runs("print(1)\nraise SystemExit") == "1\n"
    bad_glsl = "import pywebgl as pw\npw.kernel('return nope;', index='i')(shape=(2,), dtype='float32')"
    assert "ShaderError" in visitor.runs(bad_glsl)


def test_an_error_is_in_view_and_its_line_is_marked(visitor):
    visitor.page.set_viewport_size(PHONE)
    far_down = "for n in range(200): print(n)\n" + "\n" * 100
    for code, line, end in (
        (far_down + "def f():\n    1 / 0\nf()", "    1 / 0", "ZeroDivisionError: division by zero"),
        ("x = 1\ny = (\nz = 3", "y = (", "SyntaxError: '(' was never closed"),
        ("x = 1\neval('1 +')", "eval('1 +')", "SyntaxError: invalid syntax"),
        ("x = 1\ninput('Name? ')", "input('Name? ')", "Write the value in the code instead."),
    ):
        output = visitor.runs(code)
        assert output.endswith(f"{end}\n") and "playground.py" not in output
        expect(visitor.part.locator(".traceback")).to_be_in_viewport(ratio=0.95)
        assert visitor.part.locator(".failed-line").all_text_contents() == [line]
    visitor.page.keyboard.insert_text("#")
    expect(visitor.part.locator(".failed-line")).to_have_count(0)


def test_the_editor_does_not_trap_the_keyboard(visitor):
    visitor.runs("pass")
    keyboard = visitor.page.keyboard
    keyboard.press("Tab")
    assert visitor.code("Python code") == "    pass"
    keyboard.press("Escape")
    keyboard.press("Tab")
    expect(visitor.part.get_by_label("Record GLSL")).to_be_focused()


@pytest.mark.slow
def test_the_playground_s_examples(visitor):
    part = visitor.open("playground")
    outputs = {}
    for path in sorted((DEMO / "python/snippets").glob("*.py")):
        part.get_by_label("Program").select_option(path.stem)
        while visitor.code("Python code") != path.read_text("utf-8"):
            visitor.page.wait_for_timeout(100)
        visitor.press("Run")
        visitor.waits()
        outputs[path.stem] = part.locator(".output").text_content()
        assert part.locator(".status").inner_text().startswith("Finished"), outputs[path.stem]
        assert path.stem == "arrays" or visitor.pixels(".output canvas:last-of-type")[..., 1].std() > 20

    c = np.linspace(-2.2, 1, 640) + 1j * np.linspace(1.1, -1.1, 440)[:, None]
    z = 0 * c
    for _ in range(32):
        z = np.where(abs(z) < 99, z * z + c, z)
    assert outputs["mandelbrot"].startswith(f"{np.mean(abs(z) < 2):.1%}")
    ours, numpys = (np.array(row.split(), float) for row in re.findall(r": \[(.*)]", outputs["arrays"]))
    np.testing.assert_allclose(ours, numpys, rtol=1e-5)
    assert float(outputs["training"].split()[-1]) < 0.1 and float(outputs["pytorch"].split()[-1]) < 0.1
    grey = np.asarray(Image.open(asset("chelsea.png")))[:, :450].mean(axis=2)
    lost = 2 * abs(np.fft.fft2(grey)[20, 45]) / grey.size  # the photo's own share of the stripes
    assert float(outputs["fourier"].split()[-1]) == pytest.approx(lost, abs=0.005)


def self_test(visitor):
    visitor.open("selftest")
    visitor.press("Run the test")
    visitor.waits()
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.press("Copy the report")
    visitor.sees(".copied", "Copied")
    return visitor.page.evaluate("navigator.clipboard.readText()")


@pytest.mark.slow
def test_the_self_test_and_its_report(visitor, driver):
    report = self_test(visitor)
    assert report.startswith("All 28 tests passed\n"), report
    assert driver_of(re.search("Renderer: (.*)", report)[1]) == driver
    assert ("software renderer" in report) == (driver != "gpu")
    for fact in ("Limits: texture_side ", "Planning: side ", "Browser: Mozilla/", "Versions: pywebgl "):
        assert f"\n{fact}" in report
    assert len(re.findall("^pass ", report, re.MULTILINE)) == visitor.part.locator(".pass").count() == 28
    assert len(re.findall(r"GPU [\d.]+ m?s \(.* in 5 runs\), NumPy .* in 5 runs\), [\d.]+×", report)) == 9
    assert re.search(r"100 tiny products.*\n.*; 1\d\d draws", report) and "; 0 draws" not in report
    visitor.page.set_viewport_size(PHONE)
    edges = "cells => Math.max(...cells.map(cell => cell.getBoundingClientRect().right))"
    assert visitor.part.locator("td, .mark").evaluate_all(edges) < 320 - 16


@contextlib.contextmanager
def instead_of_drawing(visitor, statement):
    """A faulty driver, made of the real one."""
    (worker,) = visitor.page.workers
    worker.evaluate(
        f"""() => {{
            self.realDraw = WebGL2RenderingContext.prototype.drawArrays;
            WebGL2RenderingContext.prototype.drawArrays = function () {{ {statement} }};
        }}"""
    )
    yield
    if worker in visitor.page.workers:
        worker.evaluate("() => { WebGL2RenderingContext.prototype.drawArrays = realDraw; }")


@pytest.mark.slow
def test_the_self_test_notices_a_driver_that_does_not_draw(visitor):
    visitor.runs("pass")
    with instead_of_drawing(visitor, ""):
        report = self_test(visitor)
    assert re.match(r"2\d of 28 tests failed", report)
    assert re.search(r"FAIL  Matrix product, 512³: \d+ of 262144 wrong; at \(0, 0\) it is", report)
    assert not re.search(r"FAIL.*\n +GPU", report)  # a wrong answer gets no time


@pytest.mark.slow
def test_the_self_test_reports_a_lost_context_without_a_clipboard(visitor):
    visitor.runs("pass")
    visitor.open("selftest")
    lose = "self.draws = (self.draws ?? 0) + 1; realDraw.apply(this, arguments); "
    lose += "if (draws > 12) this.getExtension('WEBGL_lose_context')?.loseContext()"
    with instead_of_drawing(visitor, lose):
        visitor.press("Run the test")
        visitor.is_told("the WebGL context was lost")
    visitor.page.context.clear_permissions()
    visitor.page.context.grant_permissions([])
    visitor.press("Copy the report")
    expect(visitor.part.locator(".copied")).to_contain_text("The report is selected")
    report = visitor.part.get_by_label("Report").evaluate(
        "e => e.value.slice(e.selectionStart, e.selectionEnd)"
    )
    assert re.match(r"\d of 28 tests ran\nContextLostError", report)
    assert "\npass  Elementwise" in report and "\nunfinished  " in report and "\nPlanning: " in report
    visitor.runs("pass")


@pytest.mark.slow
def test_stop_ends_an_endless_loop_and_restarts_python(visitor):
    visitor.starts("import sys\nsys.mark = 1\nwhile True:\n    print('on and on')")
    visitor.sees(".output", "Further output is not shown")
    visitor.page.get_by_role("button", name="Stop").press("Enter")
    visitor.sees(".status", "Stopped")
    assert (
        visitor.runs("import sys, pywebgl as pw\nhasattr(sys, 'mark'), int(pw.arange(5).sum())")
        == "(False, 10)\n"
    )
    assert len(visitor.page.workers) == 1


@pytest.mark.slow
def test_a_lost_context_is_explained_and_survived(visitor):
    visitor.open("fluid")
    visitor.press("Play")
    visitor.sees(".status", "Running")
    (worker,) = visitor.page.workers
    with instead_of_drawing(visitor, "this.getExtension('WEBGL_lose_context')?.loseContext()"):
        visitor.is_told("the WebGL context was lost")
        visitor.press("Try again")
        visitor.sees(".status", "Running")
    assert visitor.page.workers != [worker]
    visitor.press("Pause")


@pytest.mark.slow
def test_a_return_visit_has_the_code_and_the_model_but_keeps_no_broken_file(visitor):
    visitor.open("photos")
    visitor.press("Cat")
    expect_guess(visitor, "chelsea.png", "cat")
    visitor.runs(f"# {ODD_TEXT}")
    visitor.page.evaluate("caches.open('pywebgl-models').then(cache => cache.delete('models/mnist-5k.zlib'))")
    before = fetches(visitor, "resnet18.safetensors")

    visitor.page.reload()
    assert visitor.code("Python code") == f"# {ODD_TEXT}"
    visitor.open("photos")
    expect_guess(visitor, "chelsea.png", "cat")
    assert fetches(visitor, "resnet18.safetensors") == before

    visitor.open("digits")
    with visitor.serving("models/mnist-5k.zlib", b"<!doctype html>Please sign in to this network"):
        visitor.press("Show a test digit")
        visitor.is_told("cannot be read")
    visitor.press("Try again")
    visitor.waits()
    assert visitor.pixels(".surface canvas")[..., 0].max() > 200
