"""Run an ONNX graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnxruntime


def open_session(content: bytes, optimised: Path | None = None) -> onnxruntime.InferenceSession:
    """Load a graph for one thread.

    A second would save a fifth of a verified question's time, but it slows ``ask_many`` by as much,
    and hangs a forked process that drops the graph.

    :param optimised: Where to write the graph with its steps fused, in which form it loads sooner.
    """
    # The variable that holoqa sets comes too late if the user's program imported this first.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it is planned anew for every input length
    options.log_severity_level = 4  # failures are raised, not printed as well
    # The last level only changes the layout of images, for one kind of processor.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(optimised or "")
    return onnxruntime.InferenceSession(
        content,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps that it joins
    )


class Graph:
    """An ONNX graph, ready to run."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._session = open_session(content)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, arrays: Mapping[str, Any]) -> list[Any]:
        """Run on those of ``arrays`` that the graph uses."""
        return self._session.run(None, {name: arrays[name] for name in self._inputs})
