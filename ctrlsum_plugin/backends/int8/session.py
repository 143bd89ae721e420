"""Open a graph in ONNX Runtime."""

import onnxruntime


def open_session(graph: str | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """With one thread, a session computes in whichever thread calls it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Or its threads would go on spinning while another session's work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The graph is written as it should run, and the runtime's fused LayerNorm is the slower one.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
