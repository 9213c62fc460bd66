"""Moving pixels between the browser's pictures and textures, with one pixel to a texel."""

import json
from typing import Any, NamedTuple

from ..._ir import Graph, Instruction
from ..._ir import primitives as ir
from ..._ir.dtypes import UINT8
from .buffer import Buffer
from .device import Device
from .kernels.glsl import indented
from .planning.lowering import Request, lower
from .planning.plan import Plan
from .storage import Layout, extent_for

_MOST_SHOWN_AT_ONCE = 4096  # browsers cap a drawing buffer's area, whatever the texture side


class _FixedShader(NamedTuple):
    names: tuple[str, ...]
    text: str

    def source(self) -> str:
        return indented(f"""#version 300 es
            precision highp float;
            precision highp int;
            {self.text}""")

    def samplers(self) -> list[str]:
        return list(self.names)


_IMPORT = _FixedShader(
    ("picture", "through_canvas"),
    """uniform ivec4 u[3];
    uniform highp sampler2D picture, through_canvas;
    out uvec4 target;

    void main() {
      ivec2 corner = u[0].xy, size = u[0].zw, stored = u[1].xy;
      int orientation = u[1].z, texture_width = u[2].x, first_row = u[2].y, sources = u[2].z;
      int position = (first_row + int(gl_FragCoord.y)) * texture_width + int(gl_FragCoord.x);
      // From the upright picture to the stored one, by EXIF's numbers: 5 to 8 lie on their side.
      int width = orientation > 4 ? stored.y : stored.x;
      ivec2 at = ivec2(position % width, position / width);
      if (orientation > 4) at = at.yx;
      if (orientation == 2 || orientation == 3 || orientation >= 7) at.x = stored.x - 1 - at.x;
      if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        at.y = stored.y - 1 - at.y;
      }
      at -= corner;
      if (any(greaterThanEqual(uvec2(at), uvec2(size)))) discard;
      // An SVG, or an image with a pixel density, is uploaded at another size than its natural one.
      vec2 scale = vec2(textureSize(picture, 0)) / vec2(size);
      vec4 colour = texelFetch(picture, ivec2((vec2(at) + 0.5) * scale), 0) * 255.0;
      if (sources == 2) {
        // A canvas rounds colour times alpha, there and back. Past that, the bitmap was premultiplied.
        vec4 straight = texelFetch(through_canvas, at, 0);
        vec3 error = abs(colour.rgb - straight.rgb * 255.0) * straight.a;
        vec3 product = round(straight.rgb * straight.a * 255.0);
        bool only_product_fits = round(colour.rgb) == product && round(colour.rgb * straight.a) != product;
        if (only_product_fits || any(greaterThan(error, vec3(1)))) colour = straight * 255.0;
      }
      target = uvec4(colour + 0.5);
    }""",
)

_SHOW = _FixedShader(
    ("pixels",),
    """uniform ivec4 u[2];
    uniform highp usampler2DArray pixels;
    out vec4 target;

    void main() {
      ivec2 bottom_left = u[0].xy, extent = u[1].xy;
      int width = u[0].z;
      int position = (bottom_left.y - int(gl_FragCoord.y)) * width + bottom_left.x + int(gl_FragCoord.x);
      int row = position / extent.x;
      ivec3 at = ivec3(position % extent.x, row % extent.y, row / extent.y);
      vec4 colour = vec4(texelFetch(pixels, at, 0)) / 255.0;
      target = vec4(colour.rgb * colour.a, colour.a);  // as the drawing buffer holds it
    }""",
)


async def decode(device: Device, file: Any) -> Any:
    """A bitmap of a picture file, for `import_picture`."""
    found = await device.ask("decodePicture", file)
    if not isinstance(found, str):
        return found
    if found == "type":
        raise TypeError(
            "load_image: the file must be a path, bytes, a Blob, a File or the Response of a fetch"
        )
    raise ValueError(f"load_image: {found}")


def measure(device: Device, source: Any) -> tuple[int, int]:
    """An upright picture's height and width."""
    width, height, orientation = _as_stored(device, source)
    return (width, height) if orientation > 4 else (height, width)


def _as_stored(device: Device, source: Any) -> list[int]:
    """A picture's width and height, and the EXIF orientation that is still to be applied."""
    found: list[int] = json.loads(device.ask("measurePicture", source))
    if not found:
        raise TypeError(
            "from_image: the source must be an image or video element, a canvas, an ImageBitmap, an "
            "ImageData or a VideoFrame. For a file, use: await pw.load_image(file)"
        )
    if 0 in found:
        raise ValueError("from_image: the source has no pixels: it is empty, closed, broken or still loading")
    return found


def import_picture(device: Device, source: Any, shape: tuple[int, int, int]) -> Buffer:
    width, height, _ = _as_stored(device, source)
    layout = Layout.packed(shape)
    texture = device.pool.texture(extent_for(layout.positions, 1, 1, device.traits))
    tiles = _tiles(height, width, device.description["limits"]["texture_side"])
    refusal = device.attempt("importPicture", _linked(device, _IMPORT), texture.name, source, str(tiles))
    if refusal:
        raise ValueError(f"from_image: the browser will not hand over this picture: {refusal}")
    device.counters["draws"] += len(tiles) * texture.extent.pages
    return Buffer(texture, layout, shape, UINT8)


def show(device: Device, rgba: Buffer, canvas: Any) -> None:
    """Put a uint8 (H, W, 4) value on the canvas."""
    height, width, _ = rgba.shape
    graph = Graph((Instruction(ir.Input(0), rgba.shape, UINT8, ()),), (0,))
    request = Request(graph, (rgba.layout,), flat=1)
    (flat,) = Plan(device, request, lower(request, device.traits)).run(b"", [rgba])
    tiles = _tiles(height, width, min(device.traits.side, _MOST_SHOWN_AT_ONCE))
    texture = flat.on(device).name
    refusal = device.attempt(
        "showPicture", _linked(device, _SHOW), texture, canvas, width, height, str(tiles)
    )
    if refusal == "type":
        raise TypeError("draw: the target must be a canvas element or an OffscreenCanvas")
    if refusal:
        raise ValueError(f"draw: {refusal}")
    device.counters["draws"] += len(tiles)


def _linked(device: Device, shader: _FixedShader) -> int:
    program = device.program(shader)
    device.link([program])
    return program.name


def _tiles(height: int, width: int, side: int) -> list[list[int]]:
    """Rectangles (x, y, width, height) that cover a picture."""
    return [
        [x, y, min(side, width - x), min(side, height - y)]
        for y in range(0, height, side)
        for x in range(0, width, side)
    ]
