"""From a primitive's description to GLSL and launches. Nothing here touches the browser.

A kernel is two things. A hashable template holds what specialises the text, and writes it on demand.
A lowering function reads shapes, picks layouts, and emits launches whose sizes are uniforms.
"""
