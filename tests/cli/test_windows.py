import os
from types import SimpleNamespace


def test_a_pattern_to_exclude_is_not_expanded(run_holoqa, tmp_path, monkeypatch):
    """Expanded, the pattern's second match would become a path to index."""
    for name in ("a.md", "b.md", "c.txt"):
        (tmp_path / name).write_text("The bridge opened in 1964.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("click.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    assert "from 1 file(s)" in run_holoqa("index", ".", "--exclude", "*.md").stdout
