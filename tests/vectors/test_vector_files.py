import gzip
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from holoqa.errors import HoloQAError
from holoqa.vectors import files
from holoqa.vectors.files import read_vectors, write_word2vec

TEXT = "route 66 4 5 6\ncafé 0.5 -1e-1 2\n. . . 1 2 3\n# 7 8 9\n".encode()
VECTORS = {
    "route 66": [4, 5, 6],
    "café": [0.5, np.float32(-0.1), 2],
    ". . .": [1, 2, 3],
    "#": [7, 8, 9],
}


def zipped(content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("vectors.txt", content)
        archive.writestr("__MACOSX/._vectors.txt", "")
    return data.getvalue()


def as_dict(table):
    return dict(zip(table.words, table.matrix[table.rows(table.words)].tolist(), strict=True))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors") / "vectors.txt"


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        gzip.compress(TEXT),
        zipped(TEXT),
        b"\xef\xbb\xbf4 3\n" + TEXT.replace(b"\n", b" \r\n\r\n"),
        TEXT.replace(b" 0.5 ", b"\t0.5  "),
        TEXT + b"# 0 0 0",
    ],
    ids=["glove", "gzip", "zip", "fasttext", "tabs", "repeat"],
)
def test_every_form_gives_the_same_table(path, content):
    path.write_bytes(content)
    table = read_vectors(path)
    assert as_dict(table) == VECTORS
    assert table.matrix[table.rows(["absent"])].tolist() == [[0, 0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no vectors"),
        (b"just some words\n", "line 1: expected a word"),
        (b"short 1 2\n" + TEXT, "line 1: .* 3 finite numbers"),
        (TEXT * 500 + b"short 1 2\n", "line 2001"),
        (TEXT + b"bad 1 nan 3\n", "line 5"),
        (TEXT + b"huge 1 1e99 3\n", "line 5"),
        (TEXT + b"alone\n", "line 5"),
        (b"5 3\n" + TEXT, "promises 5 vectors, but it has 4"),
        (b"1 3\nword " + np.float32([1, 2, 3]).tobytes(), "binary word2vec"),
        (gzip.compress(TEXT)[:-9], "cut short"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_is_refused_with_its_line(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(HoloQAError, match=cause):
        read_vectors(path)


@pytest.mark.parametrize("source", ["glove.6B.txt", "absent/vectors", "not_installed_anywhere"])
def test_a_mistyped_path_is_called_missing(source):
    with pytest.raises(HoloQAError, match=r"(?i)no such file"):
        read_vectors(source)


def test_other_sources_go_to_their_own_readers(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "bundled_vectors", lambda: "the bundled table")
    monkeypatch.setattr(files, "read_spacy_vectors", lambda name: f"spacy {name}")
    assert read_vectors("bundled") == "the bundled table"
    assert read_vectors(tmp_path) == f"spacy {tmp_path}"
    assert read_vectors("numpy") == "spacy numpy"


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=33), min_size=1),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    arrays(np.float32, (3, 4), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)),
)
def test_an_export_reads_back_exactly(path, words, vectors):
    write_word2vec(path, words, vectors)
    assert as_dict(read_vectors(path)) == dict(zip(words, vectors.tolist(), strict=True))


def test_an_export_is_word2vec_text(path):
    write_word2vec(path, ["fig"], np.float32([[0.5, -2]]))
    assert path.read_bytes() == b"1 2\nfig 0.5 -2\n"
    with pytest.raises(HoloQAError, match="whitespace"):
        write_word2vec(path, ["a\nb"], np.float32([[1, 2]]))


def test_the_awkward_cases(shared):
    folder = shared / "cases/vectors"
    for name, case in json.loads((folder / "expected.json").read_bytes()).items():
        if "error" in case:
            with pytest.raises(HoloQAError, match=f"line {case['error']['line']}:"):
                read_vectors(folder / name)
        else:
            assert as_dict(read_vectors(folder / name)) == case["vectors"]
