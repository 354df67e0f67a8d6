from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from holoqa.datasets.examples import Example, Reference, hold_out
from holoqa.training.data import NONE, hold_out_sources, mine_negatives, prepare, prepare_sources
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler


@pytest.fixture
def prepared(reader):
    return lambda examples: prepare(examples, reader.model.annotator, reader.model.vectors)


@pytest.mark.parametrize(
    ("answer", "widened"),
    [
        ("ill", "mills"),
        ("1930", "1930s"),
        (" the 19", "the 1930s"),
        ("mills ", "mills"),
        ("s.", "1930s."),
    ],
)
def test_answers_off_token_boundaries_are_widened(prepared, answer, widened):
    context = "🏠 Two mills closed in the 1930s."
    data = prepared([Example("1", "What?", context, (Reference(answer, context.index(answer)),))])
    assert data.quote(0, *data.spans[0]) == widened


def test_the_cache_follows_content(prepared, toy_examples):
    first, again = prepared(toy_examples), prepared(list(toy_examples))
    np.testing.assert_array_equal(first.keys, again.keys)
    edited = prepared([replace(toy_examples[0], question="Which zebra?"), *toy_examples[1:]])
    assert first.fingerprint == again.fingerprint != edited.fingerprint
    assert len(edited.text(edited.questions[0, 0])) == 3


@pytest.mark.parametrize("title", [None, "one document", ""])
def test_validation_shares_no_passage_with_training(toy_examples, title):
    examples = [replace(one, title=one.title if title is None else title) for one in toy_examples]
    training, validation = hold_out(examples)
    assert (len(training), len(validation)) == (54, 6)
    assert not {one.context for one in training} & {one.context for one in validation}
    assert set(hold_out(examples[::-1])[1]) == set(validation)


def test_wrong_passages_lack_the_answer_and_were_not_asked_the_question(toy_examples):
    contexts = list(dict.fromkeys(one.context for one in toy_examples))
    wrong = mine_negatives(toy_examples, {text: i for i, text in enumerate(contexts)})
    asked = {(one.question, one.context) for one in toy_examples}
    assert (wrong != NONE).any(axis=1).mean() > 0.8
    for example, row in zip(toy_examples, wrong, strict=True):
        for passage in row[row != NONE]:
            assert example.references[0].text not in contexts[passage]
            assert (example.question, contexts[passage]) not in asked


@pytest.mark.parametrize("window", [5, 320])
def test_an_epoch_teaches_every_answer_once_however_passages_are_cut(
    prepared, toy_examples, reader, window
):
    vectors = reader.model.vectors
    preset = PRESETS["default"].with_schedule(batch_size=8, cropped_passages=0.5, word_dropout=0)
    preset = preset.with_schedule(wrong_passages=0.35, unrelated_snippets=0.2)
    sampler = BatchSampler(prepared(toy_examples), vectors, replace(preset, window=window))
    taught, n_wrong = Counter(), 0
    for step in range(sampler.steps_per_epoch, 2 * sampler.steps_per_epoch):
        batch = sampler.batch(step)
        for words, (first, last) in zip(batch.inputs.passage.words, batch.spans, strict=True):
            assert np.count_nonzero(words) <= window
            taught.update(words[first : last + 1].tolist() if first >= 0 else [])
            n_wrong += first < 0
    assert taught == Counter(
        vectors.rows([one.references[0].text for one in toy_examples]).tolist()
    )
    assert 21 < n_wrong <= 21 + 12  # 35% wrong passages, and 20% unrelated snippets


def test_another_tokeniser_does_not_reuse_the_cache(prepared, toy_examples, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path))
    before = prepared(toy_examples)
    monkeypatch.setattr("holoqa.training.data.TOKENISER_VERSION", 0)
    assert prepared(toy_examples).fingerprint == before.fingerprint  # which checkpoints hold
    assert len(list(tmp_path.glob("prepared/*.safetensors"))) == 2


def test_sources_are_seen_in_proportion_to_their_weights(toy_examples, reader):
    parts = toy_examples[:12], toy_examples[12:36], toy_examples[36:]
    model = reader.model
    data = prepare_sources(
        list(zip(parts, (2, 0.25, 1), strict=True)), model.annotator, model.vectors
    )
    for row, example in enumerate(toy_examples):
        assert data.quote(row, *data.spans[row]) == example.references[0].text
    for rows, _ in data.sources:
        assert set(data.negatives[rows].flat) <= {NONE, *data.passages[rows]}

    sampler = BatchSampler(data, model.vectors, PRESETS["default"].with_schedule(batch_size=8))
    epochs = [np.concatenate(sampler._plan(epoch))["example"] for epoch in range(2)]
    first, second = (np.bincount(rows[rows >= 0], minlength=60) for rows in epochs)
    assert (set(first[:12]), first[12:36].sum(), set(first[36:])) == ({2}, 6, {1})
    assert (first != second).any()


def test_a_held_out_document_is_in_no_source(toy_examples):
    sources, validation = hold_out_sources([(toy_examples[::2], 1), (toy_examples[1::2], 3)])
    trained_on = [one for examples, _ in sources for one in examples]
    assert (len(trained_on), len(validation)) == (54, 6)
    assert not {one.title for one in trained_on} & {one.title for one in validation}
