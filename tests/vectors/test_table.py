import numpy as np

from holoqa.vectors.files import read_vectors
from holoqa.vectors.table import UNKNOWN, QuantisedMatrix, WordVectors


def test_words_are_found_as_written_and_then_in_lower_case(tmp_path):
    words = ["Fish", "fish", "rain", 'odd\n"word']
    WordVectors.of("toy", words, np.eye(4, dtype="f")).save(tmp_path)
    table = WordVectors.load(tmp_path)
    vectors = table.matrix[table.rows([*words, "RAIN", "snow"])]
    np.testing.assert_array_equal(vectors, [*np.eye(4), np.eye(4)[2], np.zeros(4)])


def test_quantising_keeps_directions_and_zeros():
    matrix = np.random.default_rng(0).standard_t(5, (200, 60)).astype("f")
    matrix[0] = 0
    rounded = QuantisedMatrix.fit(matrix, n_samples=4000, n_iterations=10)[np.arange(200)]
    assert not rounded[0].any()
    assert np.linalg.norm(rounded - matrix) < 0.15 * np.linalg.norm(matrix)


def test_the_bundled_table_knows_meanings():
    table = read_vectors("bundled")
    assert table.rows(["Plovix"]) == [UNKNOWN]
    king, queen, carrot = table.matrix[table.rows(["King", "queen", "carrot"])]
    assert king @ queen > 2 * king @ carrot


def test_vectors_come_from_a_spacy_pipeline(spacy_folder):
    table = read_vectors(spacy_folder)
    np.testing.assert_array_equal(
        table.matrix[table.rows(["code", "Cork", "Mill"])][:, 1], [1, 0, -1]
    )
