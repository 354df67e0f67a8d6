import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from holoqa.nn import export
from holoqa.nn.export import export_reader
from holoqa.nn.layers import BiLSTM, ElementDropout, with_neighbours
from holoqa.nn.networks import build_network, stored_network
from holoqa.reading.batch import Batch
from holoqa.runtime import Graph
from holoqa.training.optimisers import Muon
from holoqa.training.presets import PRESETS

ARCHITECTURES = {name: preset.architecture for name, preset in PRESETS.items()} | {
    name: PRESETS["default"].with_network(**changes).architecture
    for name, changes in {
        "fusion": {"network": "fusion"},
        "odd width": {"width": 30},
        "feature slots": {"features": "slots"},
        "no features": {"features": "none"},
        "one-hot": {"formula": None},
        "no slots": {"slots": ()},
    }.items()
}


@pytest.fixture(scope="module")
def pairs(reader):
    texts = [
        ("Who built it?", "Romans built it."),
        ("When was the old stone mill by the river built?", "It was built in 1931, after a flood."),
        ("Where?", "Cork"),
    ]
    return [tuple(reader.annotate(text).encoded for text in pair) for pair in texts]


@pytest.fixture(scope="module", params=ARCHITECTURES)
def network(request, reader):
    model = reader.model
    return build_network(ARCHITECTURES[request.param], model.annotator.labels, model.vectors).eval()


@torch.no_grad()
def test_outputs_do_not_depend_on_batch_order_or_padding(network, pairs, reader):
    together = network(Batch.of(pairs[::-1], reader.model.vectors, multiple=16))
    for row, pair in enumerate(pairs[::-1]):
        alone = network(Batch.of([pair], reader.model.vectors))
        torch.testing.assert_close(together.start[row, : len(pair[1])], alone.start[0])
        torch.testing.assert_close(together.end[row, : len(pair[1])], alone.end[0])
        torch.testing.assert_close(together.answerable[row], alone.answerable[0])


@torch.no_grad()
def test_the_exported_graph_agrees_with_torch_at_every_length(network, pairs, reader):
    graph = Graph(export_reader(network, Batch.of(pairs[2:], reader.model.vectors)))
    for pair in pairs:
        batch = Batch.of([pair], reader.model.vectors)
        expected = network(batch)
        start, end, answerable = graph(batch.named())
        np.testing.assert_allclose(start, expected.start, atol=0.06)
        np.testing.assert_allclose(end, expected.end, atol=0.06)
        np.testing.assert_allclose(np.exp(answerable), expected.answerable.sigmoid(), atol=0.02)


def test_quantising_before_copying_changes_the_graph_and_no_result(pairs, reader, monkeypatch):
    network, batch = stored_network(reader.model), Batch.of(pairs[1:2], reader.model.vectors)
    rewritten = Graph(export_reader(network, batch))
    monkeypatch.setattr(export, "quantise_before_copying", lambda _: None)
    plain = Graph(export_reader(network, batch))
    assert rewritten.content != plain.content
    for ours, expected in zip(rewritten(batch.named()), plain(batch.named()), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_neighbours_are_those_of_a_convolution():
    states, weight = torch.randn(2, 5, 4), torch.randn(6, 4, 3)
    expected = torch.nn.functional.conv1d(states.mT, weight, padding=1).mT
    torch.testing.assert_close(with_neighbours(states, None) @ weight.mT.flatten(1).T, expected)


@pytest.mark.parametrize(
    ("preset", "width", "n_weights"), [("baseline", 673, 4_115_901), ("paper", 604, 4_045_245)]
)
def test_drqa_has_the_published_width_and_size(reader, preset, width, n_weights):
    labels = {"pos": ["tag"] * 50, "ent": ["type"] * 19}
    network = build_network(PRESETS[preset].architecture, labels, reader.model.vectors)
    assert network.input_width == width
    assert (
        sum(p.numel() for name, p in network.named_parameters() if "tokens." not in name)
        == n_weights
    )


def test_the_bilstm_equals_torchs_on_packed_sequences():
    ours, theirs = BiLSTM(5, 8), torch.nn.LSTM(5, 4, batch_first=True, bidirectional=True)
    theirs.load_state_dict(dict(zip(theirs.state_dict(), ours.parameters(), strict=True)))
    inputs, lengths = torch.randn(3, 6, 5), torch.tensor([6, 4, 1])
    mask = torch.arange(6) < lengths[:, None]
    expected, _ = pad_packed_sequence(theirs(pack_padded_sequence(inputs, lengths, True))[0], True)
    torch.testing.assert_close(ours(inputs, mask)[mask], expected[mask])
    torch.testing.assert_close(ours(inputs[:1], None), expected[:1])


def test_element_dropout_drops_its_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (ElementDropout(0.4)(torch.ones(333, 301)) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.4, abs=0.01)
    assert (first + second == 0).float().mean() == pytest.approx(0.16, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_follows_torchs(shape):
    torch.manual_seed(0)
    ours, theirs = torch.zeros(shape, requires_grad=True), torch.zeros(shape, requires_grad=True)
    reference = torch.optim.Muon([theirs], 0.1, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    optimisers = Muon([ours], 0.1, 0.5), reference
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # torch's iterations are in bfloat16
