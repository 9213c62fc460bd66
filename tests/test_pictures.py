import base64
import io

import numpy as np
import pytest
from exact_results import assert_same
from gl_faults import faulty_driver

import pywebgl as pw

pytestmark = pytest.mark.browser


def noise(height, width, opaque=True):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8)
    pixels[..., 3] |= 255 * opaque
    return pixels


def in_js(source, *arguments):
    from pyodide.code import run_js
    from pyodide.ffi import to_js

    return run_js(source)(*[to_js(x) if isinstance(x, bytes) else x for x in arguments])


def image_data(pixels):
    return in_js("(b, w) => new ImageData(new Uint8ClampedArray(b), w)", pixels.tobytes(), pixels.shape[1])


def new_canvas():
    return in_js("() => new OffscreenCanvas(3, 2)")


def on_canvas(pixels):
    paint = """(d) => { const c = new OffscreenCanvas(d.width, d.height);
        c.getContext("2d").putImageData(d, 0, 0); return c }"""
    return in_js(paint, image_data(pixels))


def shown(x, canvas=None, **options):
    canvas = canvas or new_canvas()
    before = pw.stats()["read_bytes"]
    pw.draw(x, canvas, **options)
    assert pw.stats()["read_bytes"] == before
    data = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.to_bytes()
    return np.frombuffer(data, np.uint8).reshape(canvas.height, canvas.width, 4)


def turned_files(kind, orientations=range(1, 9), size=(24, 40)):
    """Files that a camera would save in each orientation, with the pictures as they should appear."""
    from PIL import Image, ImageOps

    ramp = np.stack(np.broadcast_arrays(np.arange(24)[:, None] * 10, np.arange(40) * 6, 90), -1)
    pixels = noise(*size, opaque=False) if kind in ("PNG", "WEBP") else ramp.astype(np.uint8)
    options = {"quality": 100, "subsampling": "4:4:4"}
    if kind == "WEBP":
        options = {"lossless": True, "exact": True, "method": 0}
    found = []
    for orientation in orientations:
        file, exif = io.BytesIO(), Image.Exif()
        exif.endian, exif[0x10F], exif[0x112] = "<>"[orientation % 2], "a maker", orientation
        Image.fromarray(pixels).save(file, kind, exif=exif.tobytes(), **options)
        found.append((file.getvalue(), np.array(ImageOps.exif_transpose(Image.open(file)).convert("RGBA"))))
    return found


def assert_looks_the_same(got, want, levels):
    """Where alpha is low, a colour counts for less."""
    assert got.shape == want.shape
    assert np.abs((got.numpy().astype(float) - want) * want[..., 3:] / 255).max() <= levels


def has_straight_bitmaps(driver):
    """WebKit holds every bitmap premultiplied, and garbles an ImageData that it is told to keep straight."""
    return driver != "webkit"


def assert_as_stored(got, want, driver, levels=0):
    got = got.numpy().astype(int)
    if not has_straight_bitmaps(driver):  # it rounds down twice, where alpha is not full
        alpha = want[..., 3:].astype(int)
        levels = levels + np.where(alpha < 255, 1 + 255 / np.maximum(alpha, 1), 0) * [1, 1, 1, 0]
    assert got.shape == want.shape
    assert (np.abs(got - want) <= levels).all()


def as_png(pixels, gamma=None):
    from PIL import Image, PngImagePlugin

    chunks = PngImagePlugin.PngInfo()
    if gamma:
        chunks.add(b"gAMA", round(gamma * 100_000).to_bytes(4))
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG", pnginfo=chunks)
    return file.getvalue()


LOAD_IMAGE = """async (bytes, type = "") => { const image = new Image();
    image.src = URL.createObjectURL(new Blob([bytes], { type })); await image.decode(); return image }"""


@pytest.mark.small_device
@pytest.mark.parametrize(
    "convert", ["(c) => c", "(c) => c.transferToImageBitmap()", "(c) => new VideoFrame(c, { timestamp: 0 })"]
)
def test_sources_in_a_worker(convert):
    pixels = noise(13, 21)
    source, before = in_js(convert, on_canvas(pixels)), pw.stats()["uploaded_bytes"]
    x = pw.from_image(source)
    in_js("(s) => (s.close ? s.close() : s.getContext('2d').reset())", source)
    assert pw.stats()["uploaded_bytes"] == before
    assert_same(x, pixels[..., :3])
    assert_same(x.transpose(2, 0, 1)[:, ::2] // 2, pixels[::2, :, :3].transpose(2, 0, 1) // 2)


async def test_a_bitmap_that_was_transferred():
    pixels = noise(13, 21)
    send = """(canvas) => new Promise((resolve) => {
        const { port1, port2 } = (globalThis.channel = new MessageChannel());
        const bitmap = canvas.transferToImageBitmap();
        port2.onmessage = ({ data }) => resolve(data);
        port1.postMessage(bitmap, [bitmap]) })"""
    assert_same(pw.from_image(await in_js(send, on_canvas(pixels)), channels=4), pixels)


def test_an_upload_that_fails_loses_nothing():
    with faulty_driver(texImage2D="(gl, real, target, level, ...rest) => real(target, -1, ...rest)"):
        x = pw.asarray([1, 2])
        with pytest.raises(ValueError, match="^from_image: .*upload failed"):
            pw.from_image(image_data(noise(2, 2)))
        assert (x + 1).tolist() == [2, 3]


async def test_colours_are_not_premultiplied(driver):
    pixels = noise(16, 31, opaque=False)
    bitmap = "(d, premultiplyAlpha) => createImageBitmap(d, { premultiplyAlpha })"
    assert_same(pw.from_image(image_data(pixels), channels=4), pixels)
    if has_straight_bitmaps(driver):
        assert_same(pw.from_image(await in_js(bitmap, image_data(pixels), "none"), channels=4), pixels)
    for source in (on_canvas(pixels), await in_js(bitmap, image_data(pixels), "premultiply")):
        got = pw.from_image(source, channels=4).numpy()  # these have already rounded colour times alpha
        assert np.abs((got.astype(float) - pixels) * pixels[..., 3:] / 255).max() <= 1.1


@pytest.mark.parametrize(("kind", "levels"), [("PNG", 0), ("WEBP", 0), ("JPEG", 3), ("AVIF", 3)])
async def test_files_load_upright_with_their_stored_colours(host, driver, kind, levels):
    for file, upright in host(turned_files, kind):
        assert_as_stored(await pw.load_image(file, channels=4), upright, driver, levels)


def saved(kind, **options):
    """A file with a colour profile that swaps red and green, and the colours that it stores."""
    from PIL import Image, ImageCms

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"_XYZ").replace(b"gXYZ", b"rXYZ").replace(b"_XYZ", b"gXYZ")
    picture = Image.fromarray(noise(40, 48)[..., :3])
    picture.save(file := io.BytesIO(), kind, icc_profile=profile, **options)
    return file.getvalue(), np.array(Image.open(file).convert("RGB"))


@pytest.mark.parametrize(
    ("kind", "options", "levels"),
    [
        ("PNG", {}, 0),
        ("WEBP", {"lossless": True}, 0),
        ("GIF", {"comment": "a comment"}, 0),
        ("JPEG", {"subsampling": "4:4:4"}, 3),
        ("JPEG", {"subsampling": "4:4:4", "progressive": True}, 3),
        ("AVIF", {"subsampling": "4:4:4"}, 3),
    ],
)
async def test_a_profile_is_not_applied_and_half_a_file_is_refused(host, kind, options, levels):
    file, stored = host(saved, kind, **options)
    for whole in (file, file + bytes(20) * (kind != "AVIF")):
        np.testing.assert_allclose((await pw.load_image(whole)).numpy().astype(int), stored, atol=levels)
    for length in (3, 9, 14, 30, len(file) // 2, len(file) - 40):
        with pytest.raises(ValueError, match="^load_image: the browser cannot read"):
            await pw.load_image(file[:length])


async def test_each_form_of_a_file_loads(host, tmp_path):
    from pyodide.http import pyfetch

    pixels = noise(9, 5)
    file = host(as_png, pixels, gamma=1.0)  # a browser would brighten this to show it
    (tmp_path / "a.png").write_bytes(file)
    blob = in_js("(b) => new Blob([b])", file)
    responses = in_js("(b) => new Response(b)", blob), await pyfetch(in_js("URL.createObjectURL", blob))
    for form in (file, bytearray(file), tmp_path / "a.png", str(tmp_path / "a.png"), blob, *responses):
        assert_same(await pw.load_image(form), pixels[..., :3])


async def test_bad_files_are_explained(host, driver):
    [(file, upright)] = host(turned_files, "WEBP", [6])
    for bad, error, message in [
        (b"", ValueError, "the browser cannot read"),
        (file[:40], ValueError, "the browser cannot read"),
        (in_js("() => new Response('', { status: 404 })"), ValueError, ".*HTTP status 404"),
        ("https://example.invalid/a.png", ValueError, "a string is a path"),
        (noise(2, 2), TypeError, "the file must be"),
        (None, TypeError, "the file must be"),
    ]:
        with pytest.raises(error, match=f"^load_image: {message}"):
            await pw.load_image(bad)
    table = file.rindex(b"EXIF") + 12  # where the block says that its entries start
    damaged = await pw.load_image(file[:table] + b"\xff" * 4 + file[table + 4 :], channels=4)
    assert_as_stored(damaged, np.rot90(upright), driver)


@pytest.mark.main_thread
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "JPEG", "AVIF"])
async def test_image_elements_are_upright(host, kind):
    for file, upright in host(turned_files, kind):
        assert_looks_the_same(pw.from_image(await in_js(LOAD_IMAGE, file), channels=4), upright, 3)
    image = await in_js(LOAD_IMAGE, host(as_png, noise(2, 3)))
    assert pw.from_image(image).shape == (2, 3, 3)
    image.src = f"data:image/{kind.lower()};base64,{base64.b64encode(file).decode()}"
    await image.decode()
    assert_looks_the_same(pw.from_image(image, channels=4), upright, 3)


async def test_turned_bitmaps_and_video_frames_are_upright(host):
    for file, upright in host(turned_files, "JPEG"):
        bitmap = await in_js("(b) => createImageBitmap(new Blob([b]))", file)
        for source in (bitmap, in_js("(b) => new VideoFrame(b, { timestamp: 0 })", bitmap)):
            assert_looks_the_same(pw.from_image(source, channels=4), upright, 3)
        source.close()


@pytest.mark.small_device
@pytest.mark.main_thread
@pytest.mark.parametrize("shape", [(3, 2500), (8300, 2)])
async def test_translucent_pictures_past_the_texture_side_keep_their_colours(host, driver, shape):
    (plain, pixels), (turned, upright) = host(turned_files, "PNG", [1, 7], shape)
    assert_as_stored(await pw.load_image(turned, channels=4), upright, driver)
    bitmap = await in_js("(d) => createImageBitmap(d, { premultiplyAlpha: 'none' })", image_data(pixels))
    for source in (image_data(pixels), *[bitmap] * has_straight_bitmaps(driver)):
        assert_same(pw.from_image(source, channels=4), pixels)
    # So large an element can be read only through a canvas, which keeps each colour as far as it is seen.
    got = pw.from_image(await in_js(LOAD_IMAGE, plain), channels=4).numpy()
    np.testing.assert_array_equal(got[..., 3], pixels[..., 3])
    assert np.abs((got.astype(float) - pixels) * pixels[..., 3:] / 255).max() <= 1.1


@pytest.mark.main_thread
async def test_image_elements_give_their_natural_size(host):
    pixels = noise(9, 5, opaque=False)
    image = await in_js(LOAD_IMAGE, host(as_png, pixels))
    image.width = 100
    assert_same(pw.from_image(image, channels=4), pixels)
    drawing = b"""<svg xmlns="http://www.w3.org/2000/svg" width="4" height="2">
        <path d="M2 0h2v2H2" fill="red"/></svg>"""
    image = await in_js(LOAD_IMAGE, drawing, "image/svg+xml")
    image.width, image.height = 40, 20
    assert_same(pw.from_image(image)[..., 0], np.uint8([[0, 0, 255, 255]] * 2))


@pytest.mark.main_thread
async def test_canvas_and_video_elements():
    import js

    pixels, canvas = noise(2, 3).repeat(16, 0).repeat(16, 1), js.document.createElement("canvas")
    np.testing.assert_array_equal(shown(pixels, canvas), pixels)
    assert_same(pw.from_image(canvas), pixels[..., :3])
    video = js.document.createElement("video")
    with pytest.raises(ValueError, match="still loading"):
        pw.from_image(video)
    play = """(video, canvas) => { video.muted = true; video.srcObject = canvas.captureStream();
        canvas.getContext("2d").drawImage(canvas, 0, 0); return video.play() }"""
    await in_js(play, video, canvas)
    frame = pw.from_image(video).numpy().astype(int)
    assert frame.shape == (32, 48, 3)
    # Video keeps colour at half the resolution, which blurs the blocks' edges.
    np.testing.assert_allclose(frame[8::16, 8::16], pixels[8::16, 8::16, :3], atol=4)
    video.pause()


@pytest.mark.small_device
@pytest.mark.parametrize("shape", [(3, 2500), (8300, 2), pytest.param((2100, 2200), marks=pytest.mark.slow)])
def test_pictures_past_the_texture_side(shape):
    pixels = noise(*shape)
    for source in (image_data(pixels), on_canvas(pixels).transferToImageBitmap()):
        x = pw.from_image(source)
        assert np.array_equal(x.numpy(), pixels[..., :3])
    assert np.array_equal(shown(x), pixels)


def test_draw_colours():
    pixels, canvas = noise(7, 10), new_canvas()
    x = pw.asarray(pixels)
    for form in (x, x[..., :3], x[..., :3] / 255, x.astype(np.int32), pw.asarray(pixels.T.copy()).T):
        np.testing.assert_array_equal(shown(form, canvas), pixels)
    np.testing.assert_array_equal(shown(x[..., :3] * 2.0 - 5, vmin=-5, vmax=505), pixels)
    assert shown([[[-1, np.inf, np.nan]]]).tolist() == [[[0, 255, 0, 255]]]


def test_draw_replaces_what_was_there():
    pixels, canvas = noise(7, 10, opaque=False), on_canvas(noise(7, 10))
    in_js("(c) => { c.getContext('2d').scale(2, 2); c.getContext('2d').globalAlpha = 0.5 }", canvas)
    got = shown(pixels, canvas)
    np.testing.assert_array_equal(got[..., 3], pixels[..., 3])
    assert np.abs((got.astype(float) - pixels) * pixels[..., 3:] / 255).max() <= 1.1


def test_draw_single_values():
    grey = np.arange(256, dtype=np.uint8).reshape(8, 32, 1)
    want = np.concatenate([grey, grey, grey, np.full_like(grey, 255)], -1)
    for form in (grey, grey[..., 0], grey / 255):
        np.testing.assert_array_equal(shown(form), want)
    assert shown([[True, False]])[0, :, 0].tolist() == [255, 0]
    x = pw.asarray([[-3.0, 1, 5, np.nan]])
    viridis = [[68, 1, 84, 255], [33, 145, 140, 255], [253, 231, 37, 255], [0, 0, 0, 0]]  # matplotlib's
    np.testing.assert_allclose(shown(x, cmap="viridis", vmin=x[0, 0], vmax=5)[0].astype(int), viridis, atol=1)
    table = [[1.0, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert shown([[0, 1, 2, 9]], cmap=table, vmax=2)[0, :, :3].argmax(-1).tolist() == [0, 1, 2, 2]


def test_bad_input_loses_nothing():
    x, canvas = pw.asarray(np.ones((2, 2), np.float32)), new_canvas()
    closed = on_canvas(noise(1, 1)).transferToImageBitmap()
    closed.close()
    taken = in_js("(c) => (c.getContext('bitmaprenderer'), c)", new_canvas())
    detached = in_js("(d) => (d.data.buffer.transfer(), d)", image_data(noise(1, 1)))
    for call, error, message in [
        (lambda: pw.from_image("cat.png"), TypeError, "from_image: the source must be"),
        (lambda: pw.from_image(None), TypeError, "from_image: the source must be"),
        (lambda: pw.from_image(noise(2, 2)), TypeError, "from_image: the source must be"),
        (lambda: pw.from_image(closed), ValueError, "from_image: the source has no pixels"),
        (lambda: pw.from_image(detached), ValueError, "from_image: the source has no pixels"),
        (lambda: pw.from_image(canvas, channels=2), ValueError, "from_image: channels"),
        (pw.compile(lambda: pw.from_image(canvas)), RuntimeError, "from_image: a replay"),
        (pw.compile(lambda: pw.draw(x, canvas)), RuntimeError, "draw: a replay"),
        (lambda: pw.draw(x, "#canvas"), TypeError, "draw: the target must be"),
        (lambda: pw.draw(x, taken), ValueError, "draw: .* not 2d"),
        (lambda: pw.draw(pw.ones((3, 8, 8)), canvas), ValueError, "draw: the shape must be"),
        (lambda: pw.draw(pw.ones((1, 20_000)), canvas), ValueError, "draw: a canvas has sides"),
        (lambda: pw.draw(x, canvas, cmap="jet"), ValueError, "draw: there is no colour map"),
        (lambda: pw.draw(x, canvas, cmap=[1, 2]), ValueError, "draw: a table"),
        (lambda: pw.draw(noise(2, 2), canvas, cmap="magma"), ValueError, "draw: a colour map needs"),
        (lambda: pw.draw(x, canvas, vmax=0), ValueError, "draw: vmin and vmax"),
    ]:
        with pytest.raises(error, match="^" + message):
            call()
    assert_same(pw.from_image(canvas), np.zeros((2, 3, 3), np.uint8))  # one that was never drawn on
    assert x.sum().item() == 4
