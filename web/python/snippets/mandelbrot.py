import pywebgl as pw

# NumPy's functions, on arrays that live on the GPU.
real = pw.linspace(-2.2, 1.0, 640)
imag = pw.linspace(1.1, -1.1, 440)[:, None]


@pw.compile  # traced once, fused into a few shaders, and replayed
def step(x, y, glow):
    x, y = x * x - y * y + real, 2 * x * y + imag
    x, y = pw.clip(x, -99, 99), pw.clip(y, -99, 99)
    return x, y, glow + pw.exp(-pw.sqrt(x * x + y * y) / 4)


x, y, glow = (pw.zeros((440, 640)) for _ in range(3))
for _ in range(32):
    x, y, glow = step(x, y, glow)

inside = x * x + y * y < 4
show(pw.where(inside, 0, glow), cmap="magma", vmax=14)
print(f"{float(inside.mean()):.1%} of the points have not escaped")
