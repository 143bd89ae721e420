"""Open a graph in ONNX Runtime."""

import onnxruntime


def open_session(graph: str | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """With one thread, the session computes in the thread that calls it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise its idle threads would spin while another session works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Our graphs are already optimized, and the runtime's fused LayerNorm would be slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
