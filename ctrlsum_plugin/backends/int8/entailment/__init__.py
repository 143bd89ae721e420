"""An entailment model on ONNX Runtime. Not even its conversion imports torch."""
