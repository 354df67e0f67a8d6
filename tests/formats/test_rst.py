from textwrap import dedent

import pytest
from docutils.core import publish_doctree

from holoqa import HoloQAError
from holoqa.formats import rst
from holoqa.limits import MAX_RST_CHARACTERS, MAX_RST_LINE_CHARACTERS
from holoqa.text.blocks import Kind


@pytest.fixture
def blocks(tmp_path):
    def read(source):
        (tmp_path / "a.rst").write_text(dedent(source), encoding="utf-8")
        (part,) = rst.read(tmp_path / "a.rst")
        return list(part.blocks)

    return read


@pytest.fixture
def texts(blocks):
    return lambda source: [block.text for block in blocks(source)]


def test_structure_is_kept_and_marks_are_not(blocks):
    source = """
        =====
        Setup
        =====

        .. contents::
        .. A comment.

        Use **version** |v| of `the tool <https://example.org>`_ [#n]_::

            a < b

        Steps
        -----

        b. One

           - ``--two``

        :Size: 10\\ :sup:`3`

        -a, --all  Every file.

        .. |v| replace:: 2.1
        .. [#n] A note.
        """
    assert [(block.kind, block.level, block.text) for block in blocks(source)] == [
        (Kind.HEADING, 1, "Setup"),
        (Kind.PARAGRAPH, 0, "Use version 2.1 of the tool:"),
        (Kind.CODE, 0, "a < b"),
        (Kind.HEADING, 2, "Steps"),
        (Kind.ITEM, 1, "b. One"),
        (Kind.ITEM, 2, "--two"),
        (Kind.FIELD, 0, "Size: 10³"),
        (Kind.FIELD, 0, "-a, --all: Every file."),
        (Kind.PARAGRAPH, 0, "A note."),
    ]


def test_a_table_gives_rows_with_merged_cells(blocks):
    source = """
        .. table:: Fares

           +-------+------+------+
           | Zone  | Pass | Cost |
           +=======+======+======+
           | Inner | Day  | $2   |
           |       +------+------+
           |       | Week | $8   |
           +-------+------+------+
        """
    *_, week = blocks(source)
    assert (week.text, week.caption) == ("Inner | Week | $8", "Fares")
    assert [cell.label for cell in week.cells] == ["Zone", "Pass", "Cost"]


def test_unknown_roles_and_links_keep_their_text(texts):
    source = "See :ref:`the guide <g>`, :py:func:`~a.b.run`, :file:`~/a.txt`, `far away`_ or near_."
    assert texts(source) == ["See the guide, run, ~/a.txt, far away or near."]


def test_unknown_directives_keep_their_bodies(texts):
    source = """
        .. toctree::

           other

        .. note::

           .. confval:: timeout
              :default: ``30``
              :noindex:

              How long to *wait*.

              .. versionadded:: 1.2

        .. only:: html

           .. code-block:: python
              :linenos:

              wait(*times)
        """
    expected = [
        "timeout",
        "default: 30",
        "How long to wait.",
        "Added in version 1.2",
        "wait(*times)",
    ]
    assert texts(source) == expected


def test_docutils_is_left_as_it_was_for_other_callers(texts):
    source = "- .. unheard-of:: Term"
    assert texts(source) == ["Term"]
    tree = publish_doctree(source, settings_overrides={"warning_stream": False})
    assert "Unknown directive" in tree.astext()


def test_no_other_file_is_read_and_nothing_is_printed(tmp_path, monkeypatch, capfd, texts):
    (secret := tmp_path / "secret.txt").write_text("a,b")
    (tmp_path / "docutils.conf").write_text("[general]\nfile_insertion_enabled: yes\ntab_width: x")
    monkeypatch.chdir(tmp_path)
    source = f"""
        .. include:: {secret}
        .. literalinclude:: {secret}
        .. csv-table::
           :file: {secret}
        .. raw:: html

           <p>Raw.</p>

        An *unclosed mark.
        """
    assert texts(source) == ["An *unclosed mark."]
    assert capfd.readouterr() == ("", "")


def test_a_malformed_table_keeps_its_text(texts):
    assert "Tea   3" in "".join(texts("===  ===\nItem Cost\nTea   3\n==  ==="))


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("a\n" * (MAX_RST_CHARACTERS // 2 + 1), "larger than the limit"),
        ("a" * (MAX_RST_LINE_CHARACTERS + 1), "line past the limit"),
        ("- " * 1000 + "a", "nested too deeply"),
    ],
    ids=["large", "long", "deep"],
)
def test_a_file_past_a_limit_says_which(texts, source, reason):
    with pytest.raises(HoloQAError, match=reason):
        texts(source)


def test_a_stray_nul_does_not_join_words(texts):
    sentence = "The rent that is owed for the whole of the year comes to 900"
    assert texts(f"{sentence}\0\n12 times.") == [f"{sentence} 12 times."]
