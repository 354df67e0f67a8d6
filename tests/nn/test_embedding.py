import random

import numpy as np
import pytest
import torch

from holoqa import HoloQAError
from holoqa.hrr import PAPER
from holoqa.nn import HolographicEmbedding

DIM, SLOTS = 15, {"pos": 4, "ent": 3}
VECTORS = np.random.default_rng(0).normal(size=(9, DIM)).astype(np.float32)
WORDS = torch.tensor([[3, 5, 8], [2, 1, 0]])
LABELS = {"pos": torch.tensor([[1, 2, 3], [3, 1, 2]]), "ent": torch.tensor([[0, 2, 1], [0, 0, 1]])}


def convolve(a, b):
    return np.array([sum(a[k] * b[(j - k) % DIM] for k in range(DIM)) for j in range(DIM)])


def terms(layer, row, column):
    state = {name: tensor.numpy() for name, tensor in layer.binding.state_dict().items()}
    tok, pos, ent = state["roles"]
    word, tag, entity = (int(part[row, column]) for part in (WORDS, *LABELS.values()))
    bound = [convolve(tok, VECTORS[word]), convolve(pos, state["fillers"][tag])]
    if entity:
        bound.append(convolve(ent, state["fillers"][SLOTS["pos"] + entity]))
    return state["frame"], bound


@pytest.mark.parametrize(("row", "column"), [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)])
def test_tokens_equal_both_formulas_computed_directly(row, column):
    paper = HolographicEmbedding(VECTORS, SLOTS, formula=PAPER)
    frame, bound = terms(paper, row, column)
    m = 4 if LABELS["ent"][row, column] else 3
    np.testing.assert_allclose(
        paper(WORDS, **LABELS)[row, column], (frame + sum(bound)) / m, atol=1e-5
    )

    corrected = HolographicEmbedding(VECTORS, SLOTS)
    expected = sum(terms(corrected, row, column)[1])
    np.testing.assert_allclose(corrected(WORDS, **LABELS)[row, column], expected, atol=1e-5)


def test_the_papers_codebook_is_gaussian_and_the_corrected_one_unitary_and_balanced():
    vectors = np.full((3, 400), 0.3, np.float32)  # of norm 6
    paper = HolographicEmbedding(vectors, {"pos": 60}, formula=PAPER).binding
    assert paper.fillers[1:].var().item() == pytest.approx(1 / 400, rel=0.05)
    assert np.abs(np.fft.rfft(paper.roles)).std() > 0.3
    corrected = HolographicEmbedding(vectors, {"pos": 60}).binding
    np.testing.assert_allclose(np.abs(np.fft.rfft(corrected.roles)), 1, atol=1e-4)
    np.testing.assert_allclose(np.abs(np.fft.rfft(corrected.fillers[1:])), 3, atol=1e-4)


def test_padding_gives_zeros_and_gets_no_gradient():
    layer = HolographicEmbedding(VECTORS, SLOTS, formula=PAPER, freeze=False, learn_fillers=True)
    tokens = layer(WORDS, **LABELS)
    assert not tokens[1, 2].any()
    tokens.square().sum().backward()
    assert layer.words.weight.grad.any(dim=1).nonzero().flatten().tolist() == [1, 2, 3, 5, 8]
    assert layer.binding.fillers.grad.any(dim=1).tolist() == [
        False,
        True,
        True,
        True,
        False,
        True,
        True,
    ]


def test_the_codebook_travels_in_the_state_dict():
    first, second = (
        HolographicEmbedding(VECTORS, SLOTS, formula=PAPER, seed=seed) for seed in (1, 2)
    )
    assert not torch.equal(first(WORDS, **LABELS), second(WORDS, **LABELS))
    second.load_state_dict(first.state_dict())
    assert torch.equal(first(WORDS, **LABELS), second(WORDS, **LABELS))


def test_building_leaves_the_global_random_state_alone():
    def state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002

    before = state()
    HolographicEmbedding(VECTORS, SLOTS)
    assert state() == before


def test_it_runs_under_bfloat16_autocast():
    layer = HolographicEmbedding(VECTORS, SLOTS, learn_fillers=True)
    with torch.autocast("cpu", torch.bfloat16):
        tokens = layer(WORDS, **LABELS)
    tokens.sum().backward()
    torch.testing.assert_close(tokens.float(), layer(WORDS, **LABELS), atol=0.05, rtol=0.02)
    assert layer.binding.fillers.grad.isfinite().all()


def test_a_word_alone_keeps_its_norm():
    tokens = HolographicEmbedding(VECTORS, {}, padding_idx=None)(torch.arange(9))
    np.testing.assert_allclose(tokens.norm(dim=1), np.linalg.norm(VECTORS, axis=1), rtol=1e-5)


def test_a_folded_projection_equals_projecting_afterwards():
    binding = HolographicEmbedding(VECTORS, SLOTS, formula=PAPER).binding
    vectors, tags = torch.tensor(VECTORS)[WORDS], torch.stack(list(LABELS.values()), dim=-1)
    onto = torch.tensor(VECTORS[:4].T)
    torch.testing.assert_close(binding(vectors, tags, onto), binding(vectors, tags) @ onto)


@pytest.mark.parametrize(
    "labels", [{"pos": WORDS * 0}, LABELS | {"dep": WORDS}, LABELS | {"pos": WORDS * 0 + 4}]
)
def test_missing_unknown_and_out_of_range_labels_are_refused(labels):
    with pytest.raises(HoloQAError, match="slot"):
        HolographicEmbedding(VECTORS, SLOTS)(WORDS, **labels)
