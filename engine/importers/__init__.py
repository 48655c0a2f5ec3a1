"""Other formats in: Keras and ONNX models as blocks with their weights."""
