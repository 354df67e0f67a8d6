import numpy as np
import pytest

from holoqa.paper.sentence_vectors import superpose, superpose_in_order
from holoqa.paper.sentences import Selection
from holoqa.text.annotators import load_annotator
from holoqa.training.data import prepare
from holoqa.vectors.table import bundled_vectors

WORDS = np.random.default_rng(0).normal(size=(8, 1024)).astype(np.float32)


def encode(combine, *sentences):
    return combine(WORDS[np.concatenate(sentences)], np.array([len(one) for one in sentences]))


def test_a_sum_forgets_order():
    first, second = encode(superpose, [0, 1, 2], [2, 1, 0])
    total = WORDS[:3].sum(axis=0)
    assert first == pytest.approx(total / np.linalg.norm(total), abs=1e-6)
    assert first == pytest.approx(second, abs=1e-6)


def test_a_phrase_matches_wherever_it_stands_but_not_backwards():
    phrase, early, late, backwards = encode(
        superpose_in_order, [0, 1, 2], [0, 1, 2, 3], [3, 0, 1, 2], [3, 2, 1, 0]
    )
    # Three words and two pairs of half their norm are shared, of four words and three pairs.
    assert [phrase @ early, phrase @ late] == pytest.approx([(3.5 / 4.75) ** 0.5] * 2, abs=0.04)
    assert phrase @ backwards == pytest.approx(3 / (3.5 * 4.75) ** 0.5, abs=0.04)


def test_a_sentence_does_not_depend_on_its_neighbours():
    alone = encode(superpose_in_order, [4, 5])[0]
    assert encode(superpose_in_order, [0, 1], [4, 5], [7])[1] == pytest.approx(alone, abs=1e-6)


def test_the_right_sentence_holds_the_answer(toy_examples):
    data = prepare(toy_examples, load_annotator(), bundled_vectors())
    selection = Selection.of(data)
    assert selection.counts.tolist() == [3] * len(toy_examples)
    for example, text in zip(toy_examples, selection.firsts + selection.answers, strict=True):
        low, high = selection.texts[text]
        sentence = example.context[data.offsets[low, 0] : data.offsets[high - 1, 1]]
        thing = example.id.split("-")[1]
        assert sentence == f"The {thing} has the code {example.references[0].text}."
