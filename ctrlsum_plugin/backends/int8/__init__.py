"""The sentence encoder on ONNX Runtime. Only the conversion, done once, imports torch."""
