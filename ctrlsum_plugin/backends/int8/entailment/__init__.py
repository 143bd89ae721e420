"""An entailment (NLI) model on ONNX Runtime. Its conversion needs no torch either."""
