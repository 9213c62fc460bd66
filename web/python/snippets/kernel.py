import pywebgl as pw

# A kernel is the GLSL for one element of the result.
ripples = pw.kernel(
    """
    vec2 here = vec2(x, y) / float(shape[0]);
    float height = 0.0;
    for (int k = 0; k < sources; k++) {
        float turn = 6.2832 * float(k) / float(sources);
        vec2 source = vec2(0.75, 0.5) + 0.3 * vec2(cos(turn), sin(turn));
        height += sin(waves * distance(here, source));
    }
    return height / float(sources);
    """,
    index="y, x",
    params=["waves", "int sources"],
)

z = ripples(shape=(400, 600), dtype="float32", waves=70, sources=5)
show(z, cmap="viridis", vmin=-1, vmax=1)
