from pyodide.http import pyfetch

import pywebgl as pw

# The cat is Stefan van der Walt's, from scikit-image.
photo = await pw.load_image(await pyfetch("samples/chelsea.png"))
grey = photo[:, :450].mean(axis=2)

# Stripes spoil the photo. In its spectrum they are just two points.
y, x = pw.arange(300)[:, None], pw.arange(450)
striped = grey + 60 * pw.sin(2 * pw.pi * (x / 10 + y / 15))
spectrum = pw.fft.fft2(striped)
strength = pw.log1p(abs(pw.fft.fftshift(spectrum)))
show(striped, vmin=0, vmax=255)
show(strength, cmap="magma", vmin=5, vmax=13)

spectrum[20, 45] = spectrum[-20, -45] = 0
mended = pw.fft.ifft2(spectrum).real
show(mended, vmin=0, vmax=255)
print(f"The largest error left is {float(abs(mended - grey).max()):.3f}")
