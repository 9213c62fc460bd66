"""Tools that run outside the browser: fetch the runtime, serve a site, drive Chromium.

Each folder imports only from those before it: `downloads`, `sites`, `browser`, then `commands` and `testing`.
Imports in here are relative and never reach the rest of pywebgl, so that `serve.py` can load this
package on a machine without NumPy.
"""
