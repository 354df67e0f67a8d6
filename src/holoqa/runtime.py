"""Run an ONNX graph."""

from collections.abc import Mapping
from typing import Any

import onnxruntime


class Graph:
    """An ONNX graph on one thread: these graphs are too small to gain from sharing a call."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it is planned anew for every input length
        options.log_severity_level = 4  # failures are raised, not printed as well
        self.content = content
        self._session = onnxruntime.InferenceSession(
            content,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # slower than the two steps that it joins
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, arrays: Mapping[str, Any]) -> list[Any]:
        """Run on those of ``arrays`` that the graph uses."""
        return self._session.run(None, {name: arrays[name] for name in self._inputs})
