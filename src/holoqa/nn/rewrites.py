"""Changes to a traced ONNX graph that keep its results and save work."""

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.utils import Extractor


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
