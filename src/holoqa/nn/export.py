"""Export torch modules as int8 ONNX graphs."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.utils import Extractor
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from holoqa.nn.networks import Network
from holoqa.reading.batch import Batch, Side
from holoqa.runtime import open_session


def export_graph(
    module: nn.Module,
    inputs: Mapping[str, np.ndarray],
    length_axes: Mapping[str, int],
    outputs: Sequence[str],
    metadata: Mapping[str, str] | None = None,
) -> bytes:
    """Trace ``module`` on ``inputs``; fold its constants, quantise, and fuse its steps."""
    with TemporaryDirectory() as folder, _quiet():
        traced, folded, quantised, fused = (Path(folder) / f"{stage}.onnx" for stage in range(4))
        arrays = tuple(torch.tensor(array) for array in inputs.values())
        shapes = torch.export.ShapesCollection()
        for name, array in zip(inputs, arrays, strict=True):
            shapes[array] = {length_axes[name]: torch.export.Dim.DYNAMIC}
        torch.onnx.export(
            module.eval(),
            arrays,
            traced,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=shapes.dynamic_shapes(module, arrays),
            opset_version=18,
            external_data=False,
            verbose=False,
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
        graph = simplify_lstms(onnx.load(folded))
        unshare_lstm_weights(graph)
        graph = _quantise(graph, "MatMul", quantised, per_channel=True)
        # An LSTM would apply a scale for each channel anew at every step, in a fifth of its time.
        graph = _quantise(graph, "LSTM", quantised, per_channel=False)
        quantise_before_copying(graph)
        open_session(graph.SerializeToString(), fused)
        graph = onnx.load(fused)
    # The runtime lists every set of operators that it knows, and an older one may not know them.
    used = {node.domain for node in graph.graph.node}
    for unused in [one for one in graph.opset_import if one.domain not in used]:
        graph.opset_import.remove(unused)
    for part in (
        graph.graph,
        *graph.graph.node,
        *graph.graph.initializer,
        *graph.graph.input,
        *graph.graph.value_info,
    ):
        part.ClearField("metadata_props")  # stack traces, with this machine's paths
    onnx.helper.set_model_props(graph, dict(metadata or {}))
    return graph.SerializeToString()


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the exporter's and the quantiser's advice, which a user cannot act on."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def _quantise(
    model: onnx.ModelProto, operator: str, scratch: Path, *, per_channel: bool
) -> onnx.ModelProto:
    """Give every ``operator`` seven-bit weights, which cannot overflow kernels without VNNI."""
    quantize_dynamic(
        model,
        scratch,
        op_types_to_quantize=[operator],
        nodes_to_exclude=_narrow_products(model),
        per_channel=per_channel,
        reduce_range=True,
    )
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
        prediction = self.network.predict(
            Batch(Side(*arrays[:half]), Side(*arrays[half:])), None, None
        )
        return prediction.start, prediction.end, -nn.functional.softplus(-prediction.answerable)


def export_reader(network: Network, sample: Batch) -> bytes:
    """Export a network on the CPU, given any batch of one pair."""
    # The exporter would take a length of 1 for a constant, and equal lengths for the same one.
    inputs = {
        name: array.take(range(5 if name.startswith("question") else 7), axis=1, mode="wrap")
        for name, array in sample.named().items()
    }
    length_axes = dict.fromkeys(inputs, 1)
    return export_graph(_OnePair(network), inputs, length_axes, ["start", "end", "answerable"])


def simplify_lstms(model: ModelProto) -> ModelProto:
    """Remove what BiLSTMs on a batch of one do not need: initial zeros, and transposed copies."""
    makers = {name: node for node in model.graph.node for name in node.output}
    users = {name: node for node in model.graph.node for name in node.input}

    def make_reshape(node: NodeProto, source: str, shape: list[int]) -> None:
        name = f"{node.name}/shape"
        model.graph.initializer.append(numpy_helper.from_array(np.array(shape), name))
        node.CopyFrom(helper.make_node("Reshape", [source, name], list(node.output), node.name))

    for lstm in _nodes(model, "LSTM"):
        del lstm.input[4:]
        before, after = makers[lstm.input[0]], lstm
        for _ in range(3):  # torch transposes, joins the directions, and transposes back
            after = users[after.output[0]]
        # Between stacked layers, the transposes have cancelled out already.
        if before.op_type == "Transpose":
            make_reshape(before, before.input[0], [-1, 1, 0])  # 0 keeps the width
        if after.op_type == "Transpose":
            width = 2 * helper.get_node_attr_value(lstm, "hidden_size")
            make_reshape(after, lstm.output[0], [1, -1, width])
    ends = ([value.name for value in side] for side in (model.graph.input, model.graph.output))
    return Extractor(model).extract_model(*ends)


def unshare_lstm_weights(model: ModelProto) -> None:
    """Give each LSTM its own weights: the quantiser corrupts those that two of them share."""
    weights = {weight.name: weight for weight in model.graph.initializer}
    for lstm in _nodes(model, "LSTM"):
        for position in (1, 2):
            copy = model.graph.initializer.add()
            copy.CopyFrom(weights[lstm.input[position]])
            copy.name = lstm.input[position] = f"{lstm.name}/{position}"


def quantise_before_copying(model: ModelProto) -> None:
    """Quantise a convolution's input once, and lay out its shifted copies as bytes.

    The nodes are left out of order; the runtime sorts them.
    """
    makers = {name: node for node in model.graph.node for name in node.output}
    for quantise in _nodes(model, "DynamicQuantizeLinear"):
        join = makers.get(quantise.input[0], NodeProto())
        kinds = [makers.get(name, NodeProto()).op_type for name in join.input]
        if join.op_type != "Concat" or len(kinds) != 3 or kinds[::2] != ["Pad", "Pad"]:
            continue
        own = f"{join.name}/bytes"
        quantise.input[0], join.input[1] = join.input[1], own
        join.output[0], quantise.output[0] = quantise.output[0], own
        for name in join.input[::2]:
            makers[name].input[:] = own, makers[name].input[1], quantise.output[2]
    del model.graph.value_info[:]  # it has the copies as floats


def _nodes(model: ModelProto, operator: str) -> list[NodeProto]:
    return [node for node in model.graph.node if node.op_type == operator]
