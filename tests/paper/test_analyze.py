import base64
import json
import re
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from holoqa.hrr import PAPER, bind
from holoqa.paper.analysis import fates, nearest, orthogonality, sample_pairs
from holoqa.paper.lexicon import Lexicon, draw_codebook
from holoqa.text.annotators import load_annotator
from holoqa.vectors.files import read_vectors, write_word2vec
from holoqa.vectors.table import bundled_vectors

TEXT = """I like to fish early in the morning, before the boats leave Cork.

That was the best fried fish we have ever shared, and it cost < $ 5 at Qwzxv.

This is Dr. Smith."""
WITHOUT_TORCH = """
import sys
from holoqa.cli.main import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "<b>notes.txt"
    path.write_text(TEXT)
    return path


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.of(TEXT.split("\n\n"), load_annotator(), bundled_vectors())


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def without_torch(*arguments):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_pairs_are_uniform_and_never_of_one_entry():
    counts = np.zeros((4, 4))
    np.add.at(counts, tuple(sample_pairs(4, 60_000).T), 1)
    assert counts == pytest.approx(5000 * (1 - np.eye(4)), rel=0.06)


def test_orthogonality_estimates_the_share_among_all_pairs(lexicon):
    entries = lexicon.known()
    cosines = np.array([cosine(*pair) for pair in combinations(entries.vectors(), 2)])
    found = orthogonality(entries)["spaces"]["Uncompressed"]
    assert found["below"] == pytest.approx(100 * np.mean(cosines < 0.25), abs=0.7)
    assert found["mean_cosine"] == pytest.approx(cosines.mean(), abs=0.005)


def test_nearest_agrees_with_sorting():
    vectors = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
    rows, _ = nearest(vectors, np.arange(300), 10)
    for core in (0, 255, 299):
        others = set(range(300)) - {core}
        expected = sorted(others, key=lambda row: -cosine(vectors[row], vectors[core]))
        assert rows[core].tolist() == expected[:10]


def test_fates():
    assert fates(np.array([5, 6, 7, 8]), np.array([5, 7, 9, 6])).tolist() == [0, 1, 1, 2]


def test_analyze_writes_a_self_contained_report_without_torch(corpus, tmp_path):
    out = tmp_path / "out"
    printed = without_torch("analyze", "--out", out, "--corpus", corpus, "--word", "$")
    assert "| Unitary role, word alone | 100% | 0% | 0% |" in printed

    analysis = json.loads((out / "results.json").read_text())["analysis"]
    assert list(analysis["maps"]) == ["radially", "sprint", "shared", "$"]
    assert analysis["vocabulary"]["entries_without_vector"] == 1
    recovered = analysis["recovery"]["spaces"]["The corrected formula"]
    assert [recovered[part][2] for part in ("word", "pos", "ent")] == [100, 100, 100]

    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;notes.txt" in page and "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:|#)|url\(|<script', page)
    images = re.findall(r'base64,([^"]+)"', page)
    assert len(images) == 7
    drawn = {text for one in images for text in ElementTree.XML(base64.b64decode(one)).itertext()}
    assert {"radially", "$"} <= drawn


def test_analyze_takes_vectors_that_lack_the_papers_words(run_holoqa, tmp_path):
    words = [f"w{index}" for index in range(30)]
    write_word2vec(tmp_path / "v.txt", words, np.random.default_rng(0).normal(size=(30, 7)))
    assert run_holoqa("analyze", "--out", tmp_path, "--vectors", tmp_path / "v.txt").returncode == 0
    analysis = json.loads((tmp_path / "results.json").read_text())["analysis"]
    assert (analysis["used"]["vectors"], analysis["maps"]) == ("v.txt", {})


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"Too few words.", (), "more than 20 words"),
        (b" \n", (), "no text"),
        (b"PK\0\0\0\0\0\0 binary", (), "corpus.txt"),
        (TEXT.encode(), ("--word", "qwzxv"), "'qwzxv' is not a single word with a vector"),
        (TEXT.encode(), ("--word", "two words"), "not a single word"),
        (TEXT.encode(), ("--word", ""), "not a single word"),
    ],
)
def test_analyze_refuses(run_holoqa, tmp_path, content, options, cause):
    (tmp_path / "corpus.txt").write_bytes(content)
    done = run_holoqa("analyze", "--out", tmp_path, "--corpus", tmp_path / "corpus.txt", *options)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def test_export_follows_the_papers_keys_and_formula_without_torch(corpus, lexicon, tmp_path):
    without_torch("export", corpus, "--out", tmp_path / "tokens.txt", "--formula", "paper")
    exported = read_vectors(tmp_path / "tokens.txt")
    assert {"fishVB", "fishNN", "smithNNPPERSON"} <= set(exported.words)

    table, labels = bundled_vectors(), lexicon.labels
    codebook = draw_codebook(PAPER, labels, table, seed=0)
    fillers = [
        table.matrix[table.rows(["smith"])][0],
        codebook.fillers_of("pos")[labels["pos"].index("NNP")],
        codebook.fillers_of("ent")[labels["ent"].index("PERSON")],
    ]
    expected = (codebook.frame + sum(map(bind, codebook.roles, fillers, strict=True))) / 4
    found = exported.matrix[exported.rows(["smithNNPPERSON"])][0]
    assert found == pytest.approx(expected, abs=1e-5)


def test_export_keeps_the_commonest_spelling_of_a_key(lexicon, tmp_path):
    write_word2vec(tmp_path / "cased.txt", ["Fish", "fish"], np.eye(2))
    table = read_vectors(tmp_path / "cased.txt")
    both = Lexicon(["Fish", "fish"], np.ones((2, 2), int), lexicon.labels, table)
    assert both.export(tmp_path / "tokens.txt", PAPER) == 1
    assert read_vectors(tmp_path / "tokens.txt").matrix[-1] == pytest.approx(
        both.compressed(PAPER)[0], abs=1e-6
    )


def test_export_reads_questions_too(run_holoqa, toy_file, tmp_path):
    assert run_holoqa("export", toy_file, "--out", tmp_path / "tokens.txt").returncode == 0
    assert {"whatWP", "codeNN"} <= set(read_vectors(tmp_path / "tokens.txt").words)
