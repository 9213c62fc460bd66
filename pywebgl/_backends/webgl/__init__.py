"""The primitives as WebGL2 draws."""

from typing import Any

WebGLBackend: Any = type("WebGLBackend", (), {"name": "webgl"})
