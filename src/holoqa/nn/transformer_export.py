"""Store the verifier's network as an int8 ONNX graph, and get it back from one.

The graph is written out step by step, not traced, so that its weights keep their names: it is
the only copy of them that a model holds.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from holoqa.arrays import Floats
from holoqa.hrr import bind
from holoqa.nn.transformer import EPSILON, HEAD_WIDTH, VerifierNetwork

_CONTRIBUTED = "com.microsoft"  # the domain of ONNX Runtime's fused operators
_SCALE = ".scale"
_MAX_WEIGHT = 63  # seven bits cannot overflow kernels without VNNI


def export_verifier(network: VerifierNetwork, vocabulary: Sequence[str]) -> bytes:
    """Return a graph from one ``Encoding`` to what ``VerifierOutput`` holds, for its tokens."""
    graph = _Builder(network)
    add, weight = graph.add, graph.weight
    table, scales = graph.quantised("pieces.weight", 127, transpose=False)
    pieces = add("Cast", add("Gather", table, "pieces"), to=TensorProto.FLOAT)
    scale = add("Unsqueeze", add("Gather", scales, "pieces"), graph.constant([1]))
    sizes = [2, *network.binding.slots.values()]
    rows = add("Add", "labels", graph.constant(np.cumsum(sizes) - sizes))
    bound = add("Gather", graph.constant(_bound_labels(network), "bound"), rows)
    positions = add(
        "Slice", weight("positions.weight"), graph.constant([0]), add("Shape", "pieces")
    )
    slots = add("ReduceSum", bound, graph.constant([1]), keepdims=0)
    states = add("Sum", add("Mul", pieces, scale), positions, slots)
    states = graph.norm("input_norm", add("Unsqueeze", states, graph.constant([0])))

    for index in range(len(network.layers)):
        layer = f"layers.{index}"
        found = graph.linear(f"{layer}.merge", graph.attention(f"{layer}.project", states))
        states = graph.norm(f"{layer}.attention_norm", add("Add", states, found))
        inner = add("Gelu", graph.linear(f"{layer}.expand", states), domain=_CONTRIBUTED)
        states = add("Add", states, graph.linear(f"{layer}.contract", inner))
        states = graph.norm(f"{layer}.output_norm", states)

    states = add("Squeeze", states, graph.constant([0]))
    first = add("Gather", states, graph.constant([0]))
    scores = add("Transpose", graph.head("pointers", add("Gather", states, "firsts")))
    level = add("ReduceMean", add("ReduceLogSumExp", scores, graph.constant([1])))
    outputs = {
        "pointers": add("LogSoftmax", scores),
        "answerable": add("Sub", level, graph.head("no_answer", first)),
        "relevance": graph.head("relevance", add("Tanh", graph.linear("pool", first))),
    }
    metadata = {"vocabulary": "\n".join(vocabulary), "slots": json.dumps(network.binding.slots)}
    return graph.serialised(outputs, metadata)


def stored_verifier(content: bytes, dropout: float = 0) -> VerifierNetwork:
    """Return the float32 network whose weights are those of an exported graph."""
    model = onnx.load_from_string(content)
    stored = {one.name: torch.tensor(numpy_helper.to_array(one)) for one in model.graph.initializer}
    state = {name: tensor for name, tensor in stored.items() if name.endswith(("weight", "bias"))}
    for name, tensor in state.items():
        if (scales := stored.get(name + _SCALE)) is not None:
            state[name] = (tensor if name == "pieces.weight" else tensor.T) * scales[:, None]
    slots = json.loads({one.key: one.value for one in model.metadata_props}["slots"])
    state["sides.weight"], *bound = stored["bound"].split([2, *slots.values()])
    network = VerifierNetwork.of(state, slots, dropout)
    codebook = network.binding.codebook
    with torch.no_grad():
        for slot, rows in zip(slots, bound, strict=True):
            codebook.fillers_of(slot).copy_(codebook.recover(rows, slot))
    return network.eval()


@torch.no_grad()
def _bound_labels(network: VerifierNetwork) -> Floats:
    """Return what each side, and then each slot's every label, adds to a piece."""
    codebook = network.binding.codebook
    pairs = zip(codebook.slots, codebook.roles[1:], strict=True)
    bound = (bind(codebook.fillers_of(slot), role) for slot, role in pairs)
    return torch.cat([network.sides.weight, *bound]).cpu().numpy()


class _Builder:
    """Collects a graph's nodes, and the weights of ``network`` that they use."""

    def __init__(self, network: nn.Module) -> None:
        self._state = {name: one.cpu().numpy() for name, one in network.state_dict().items()}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}/{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: Any, name: str = "") -> str:
        name = name or f"constant/{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._state[name], name)

    def quantised(self, name: str, top: int, *, transpose: bool) -> tuple[str, str]:
        """Add a matrix as integers up to ``top``, and a scale for each of its rows."""
        matrix = self._state[name]
        scales = np.abs(matrix).max(axis=1).clip(1e-8) / top
        integers = np.round(matrix / scales[:, None]).astype(np.int8)
        stored = self.constant(integers.T if transpose else integers, name)
        return stored, self.constant(scales, name + _SCALE)

    def linear(self, name: str, states: str) -> str:
        matrix, scales = self.quantised(f"{name}.weight", _MAX_WEIGHT, transpose=True)
        inputs = states, matrix, scales, "", self.weight(f"{name}.bias")
        return self.add("DynamicQuantizeMatMul", *inputs, domain=_CONTRIBUTED)

    def head(self, name: str, states: str) -> str:
        """Add a linear layer with too few weights to be worth quantising."""
        return self.add("Gemm", states, *self._weight_and_bias(name), transB=1)

    def norm(self, name: str, states: str) -> str:
        return self.add("LayerNormalization", states, *self._weight_and_bias(name), epsilon=EPSILON)

    def attention(self, name: str, states: str) -> str:
        integers, scale, zero = (f"{name}/{part}" for part in ("integers", "scale", "zero"))
        self._nodes.append(
            helper.make_node("DynamicQuantizeLinear", [states], [integers, scale, zero])
        )
        matrix, scales = self.quantised(f"{name}.weight", _MAX_WEIGHT, transpose=True)
        inputs = integers, matrix, self.weight(f"{name}.bias"), scale, scales, "", zero
        n_heads = self._state[f"{name}.weight"].shape[1] // HEAD_WIDTH
        return self.add("QAttention", *inputs, domain=_CONTRIBUTED, num_heads=n_heads)

    def serialised(self, outputs: dict[str, str], metadata: dict[str, str]) -> bytes:
        self._nodes += (
            helper.make_node("Identity", [value], [name]) for name, value in outputs.items()
        )
        describe = helper.make_tensor_value_info
        shapes: dict[str, list[str | None]] = {
            "pieces": ["length"],
            "labels": ["length", None],
            "firsts": ["n_tokens"],
        }
        graph = helper.make_graph(
            self._nodes,
            "verifier",
            [describe(name, TensorProto.INT64, shape) for name, shape in shapes.items()],
            [describe(name, TensorProto.FLOAT, [None, None]) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIBUTED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        helper.set_model_props(model, metadata)
        return model.SerializeToString()

    def _weight_and_bias(self, name: str) -> tuple[str, str]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
