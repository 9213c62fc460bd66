"""The vertex shader that player.js puts in front of a fragment shader."""

import re


def draws_points(fragment: str) -> bool:
    """Such a text holds its vertex stage too."""
    return "\n#ifdef VERTEX_STAGE" in fragment


def vertex_source(fragment: str) -> str:
    """One triangle that covers the viewport, unless the text has a vertex stage of its own."""
    if draws_points(fragment):
        return fragment.replace("\n", "\n#define VERTEX_STAGE\n", 1)
    relayed = re.findall(r"^flat in ivec4 relayed(\d+);", fragment, re.MULTILINE)
    uniforms = re.findall(r"^uniform ivec4 u\[\d+\];", fragment, re.MULTILINE) if relayed else []
    return f"""#version 300 es
        {"".join(uniforms)}
        {"".join(f"flat out ivec4 relayed{at};" for at in relayed)}
        void main() {{
          {"".join(f"relayed{at} = u[{at}];" for at in relayed)}
          gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1);
        }}"""
