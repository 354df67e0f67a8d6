import numpy as np
import pytest
import torch
from torch import nn

from holoqa.nn.networks import as_tensors
from holoqa.nn.transformer import EncoderLayer, VerifierNetwork
from holoqa.nn.transformer_export import export_verifier, stored_verifier
from holoqa.reading.encoding import N_POSITIONS, OWN_SLOTS, encode
from holoqa.runtime import Graph
from holoqa.text.wordpieces import WordPieces
from holoqa.training.excerpts import ExcerptDataset, Target

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *"abcdef", *(f"##{one}" for one in "abcdef")]
SLOTS = {"pos": 5, "ent": 4, "shape": 3, **OWN_SLOTS}


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    shape = {"n_pieces": len(VOCABULARY), "width": 64, "inner_width": 96, "n_layers": 2}
    network = VerifierNetwork(**shape, slots=SLOTS).eval()
    with torch.no_grad():
        network.pieces.weight.normal_()
        for slot in SLOTS:
            network.binding.codebook.fillers_of(slot)[1:].normal_()
    return network


def encoding(seed, n_words):
    generator = np.random.default_rng(seed)
    words = ["".join(generator.choice(list("abcdef"), generator.integers(1, 4))) for _ in range(60)]
    tags = generator.integers(0, 3, (60, 5))
    return encode(WordPieces(VOCABULARY), words[:5], tags[:5, :3], words[-n_words:], tags[:n_words])


@torch.no_grad()
def read(network, *encodings):
    """Return each encoding's pointers, log-odds and relevance, from one padded batch."""
    data = ExcerptDataset.of((one, Target([], 0)) for one in encodings)
    output = network(as_tensors(data.batch(np.arange(len(data))).inputs))
    pointers = torch.stack([output.start, output.end], dim=1)
    return [
        np.r_[pointers[row][:, one.firsts].flatten(), output.answerable[row], output.relevance[row]]
        for row, one in enumerate(encodings)
    ]


def test_a_layer_is_torchs_own_encoder_layer():
    theirs = nn.TransformerEncoderLayer(64, 2, 96, 0, "gelu", 1e-12, batch_first=True)
    ours = EncoderLayer(64, 96, 0)
    ours.project.weight, ours.project.bias = (
        theirs.self_attn.in_proj_weight,
        theirs.self_attn.in_proj_bias,
    )
    ours.merge, ours.expand, ours.contract = (
        theirs.self_attn.out_proj,
        theirs.linear1,
        theirs.linear2,
    )
    states, mask = torch.randn(2, 7, 64), torch.arange(7) < torch.tensor([[7], [4]])
    expected = theirs(states, src_key_padding_mask=~mask)
    torch.testing.assert_close(ours(states, mask)[mask], expected[mask])


def test_padding_changes_nothing(network):
    short, long = encoding(1, 3), encoding(2, 40)
    np.testing.assert_allclose(read(network, short, long)[0], read(network, short)[0], atol=1e-5)


def test_slots_add_nothing_before_they_are_learned_and_something_after(network):
    state = {name: one for name, one in network.state_dict().items() if "fillers" not in name}
    fresh, tagged, bare = VerifierNetwork.of(state, SLOTS).eval(), encoding(3, 9), encoding(3, 9)
    bare.labels[:, 1:] = 0
    np.testing.assert_allclose(*read(fresh, tagged, bare), atol=1e-5)
    assert np.abs(np.subtract(*read(network, tagged, bare))).max() > 0.1


@pytest.mark.parametrize("n_words", [1, 12, 55])
def test_the_graph_and_the_network_from_it_agree_with_the_original(network, n_words):
    content, one = export_verifier(network, VOCABULARY), encoding(4, n_words)
    (expected,) = read(network, one)
    outputs = np.concatenate([output.flatten() for output in Graph(content)(vars(one))])
    np.testing.assert_allclose(outputs, expected, atol=0.05)
    np.testing.assert_allclose(read(stored_verifier(content), one)[0], expected, atol=0.05)


def test_storing_again_loses_nothing_more(network):
    once = stored_verifier(export_verifier(network, VOCABULARY))
    twice = stored_verifier(export_verifier(once, VOCABULARY))
    torch.testing.assert_close(twice.state_dict(), once.state_dict(), atol=1e-4, rtol=0)


def test_words_of_many_pieces_are_cut_to_fit_the_positions():
    words, tags = ["abcdefabcdef"] * 200, np.zeros((200, 5), int)
    one = encode(WordPieces(VOCABULARY), words, tags[:, :3], words, tags)
    assert len(one.pieces) <= N_POSITIONS
    assert [VOCABULARY[piece] for piece in one.pieces[one.firsts]] == ["a"] * 200


def test_a_long_question_keeps_its_end():
    question, tags = ["a"] * 100 + ["b"], np.zeros((101, 5), int)
    one = encode(WordPieces(VOCABULARY), question, tags[:, :3], ["c"], tags[:1])
    assert [VOCABULARY[piece] for piece in one.pieces[-4:]] == ["b", "[SEP]", "c", "[SEP]"]
