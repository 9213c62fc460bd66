"""A development tool: pywebgl's WebGL backend on native GL, for a machine that has no browser.

It leaves out the browser and ANGLE, so it is no evidence about WebGL, and replaces no browser test.
"""
