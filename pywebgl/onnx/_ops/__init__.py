"""ONNX's operators. `registry` says how to write one, and imports a module when a model first needs it."""
