"""The Mandelbrot set, in code that NumPy could run too."""

import pywebgl as pw


@pw.compile
def step(x, y, real, imag, counts):
    """One round of z = z² + c for the points that have not yet escaped."""
    inside = x * x + y * y <= 4
    return pw.where(inside, x * x - y * y + real, x), pw.where(inside, 2 * x * y + imag, y), counts + inside


def mandelbrot(width=768, height=640, rounds=100):
    """For each pixel, how many rounds it takes to leave the circle of radius 2; `rounds` if it stays."""
    real, imag = pw.meshgrid(pw.linspace(-2.2, 0.8, width), pw.linspace(1.25, -1.25, height))
    x, y, counts = pw.zeros_like(real), pw.zeros_like(real), pw.zeros(real.shape, pw.int32)
    for _ in range(rounds):
        x, y, counts = step(x, y, real, imag, counts)
    return counts


if __name__ == "__main__":
    shades = " .:-=+*#%@"
    for row in mandelbrot(78, 32, rounds=3 * len(shades) - 1).tolist():
        print("".join(shades[count // 3] for count in row))
