"""Export torch modules as int8 ONNX graphs."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from holoqa.nn import rewrites
from holoqa.nn.networks import Network
from holoqa.reading.batch import Batch, Side
from holoqa.runtime import open_session


def export_graph(
    module: nn.Module,
    inputs: Mapping[str, np.ndarray],
    length_axes: Mapping[str, Mapping[int, str]],
    outputs: Sequence[str],
    metadata: Mapping[str, str] | None = None,
) -> bytes:
    """Trace ``module`` on ``inputs``; fold its constants, quantise, and fuse its steps."""
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # tracing warns of shapes that we mean to be fixed
        traced, folded, quantised, fused = (Path(folder) / f"{stage}.onnx" for stage in range(4))
        torch.onnx.export(
            module.eval(),
            tuple(torch.tensor(array) for array in inputs.values()),
            traced,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=length_axes,
            opset_version=17,
            dynamo=False,  # the newer exporter fixes an LSTM's length
        )
        # Folding turns the codebook and the first projection into one plain weight matrix.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        options.log_severity_level = 3
        options.add_session_config_entry(
            "optimization.disable_specified_optimizers", "MatMulAddFusion"
        )
        onnxruntime.InferenceSession(traced, options, ["CPUExecutionProvider"])
        graph = rewrites.simplify_lstms(onnx.load(folded))
        rewrites.unshare_lstm_weights(graph)
        graph = _quantise(graph, "MatMul", quantised, per_channel=True)
        # An LSTM would apply a scale for each channel anew at every step, in a fifth of its time.
        graph = _quantise(graph, "LSTM", quantised, per_channel=False)
        rewrites.quantise_before_copying(graph)
        open_session(graph.SerializeToString(), fused)
        graph = onnx.load(fused)
    # The runtime lists every set of operators that it knows, and an older one may not know them.
    used = {node.domain for node in graph.graph.node}
    for unused in [one for one in graph.opset_import if one.domain not in used]:
        graph.opset_import.remove(unused)
    onnx.helper.set_model_props(graph, dict(metadata or {}))
    return graph.SerializeToString()


def _quantise(
    model: onnx.ModelProto, operator: str, scratch: Path, *, per_channel: bool
) -> onnx.ModelProto:
    """Give every ``operator`` seven-bit weights, which cannot overflow kernels without VNNI."""
    logging.disable(logging.WARNING)
    try:
        quantize_dynamic(
            model,
            scratch,
            op_types_to_quantize=[operator],
            nodes_to_exclude=_narrow_products(model),
            per_channel=per_channel,
            reduce_range=True,
        )
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(scratch)


def _narrow_products(model: onnx.ModelProto) -> list[str]:
    """Name the products with weights so few that quantising costs accuracy and saves no time."""
    narrow = {weight.name for weight in model.graph.initializer if min(weight.dims, default=0) < 16}
    products = (node for node in model.graph.node if node.op_type == "MatMul")
    return [node.name for node in products if narrow.intersection(node.input)]


class _OnePair(nn.Module):
    """A reading network for one question and one window, with flat inputs and outputs."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *arrays: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        half = len(arrays) // 2
        prediction = self.network(Batch(Side(*arrays[:half]), Side(*arrays[half:])), None, None)
        return prediction.start, prediction.end, -nn.functional.softplus(-prediction.answerable)


def export_reader(network: Network, sample: Batch) -> bytes:
    """Export a network on the CPU, given any batch of one pair."""
    inputs = sample.named()
    length_axes = {name: {1: name.partition("_")[0]} for name in inputs}
    return export_graph(_OnePair(network), inputs, length_axes, ["start", "end", "answerable"])
