"""Run ONNX models, through the interface of onnxruntime."""
