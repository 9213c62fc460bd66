from pyodide.http import pyfetch

import pywebgl as pw
import pywebgl.nn.functional as F

# The cat is Stefan van der Walt's, from scikit-image.
photo = await pw.load_image(await pyfetch("samples/chelsea.png"))
show(photo)

sobel = pw.asarray([[1.0, 0, -1], [2, 0, -2], [1, 0, -1]])
filters = pw.stack([sobel, sobel.T])[:, None]
grey = photo.mean(axis=2)[None, None]
edges = pw.hypot(*F.conv2d(grey, filters)[0])
show(edges, cmap="viridis", vmax=200)
