"""A `multitask_pretrained` model in int8, run by ONNX Runtime and numpy without torch."""
