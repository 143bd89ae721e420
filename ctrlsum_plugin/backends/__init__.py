"""The engines that run networks: torch on any device, and ONNX Runtime in int8 on a CPU."""
