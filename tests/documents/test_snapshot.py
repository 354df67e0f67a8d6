import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from holoqa import HoloQAError
from holoqa.documents import snapshot
from holoqa.documents.retriever import Retriever
from holoqa.documents.snapshot import Snapshot

NAMES = ["a", "b", "ab", "1", "a b", "#a", "!a", "[a]", "aba"]
GLOBS = ["a", "b", "a*", "*b", "*", "**", "?", "[ab]", "[!a]", "[[:digit:]]", "a b", "**b", "***"]
GLOBS += ["\\#a", "\\!a", "\\[a]", "#a", "{a,b}", "*a*?", "*b*a*"]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def found(*roots, exclude=()):
    return {os.path.relpath(path, roots[0]) for path in Snapshot(roots, exclude, None).files}


def reasons(root):
    return {
        os.path.relpath(one.path, root): one.reason for one in Snapshot([root], (), None).skipped
    }


def git(root, *arguments, stdin=""):
    command = ["git", "-c", f"core.excludesFile={os.devnull}", "-c", "core.ignoreCase=false"]
    return subprocess.run(
        [*command, *arguments], cwd=root, input=stdin, capture_output=True, text=True
    ).stdout


def random_line(generator):
    glob = "/".join(generator.choices(GLOBS, k=generator.choice([1, 1, 1, 2, 2, 3])))
    start = generator.choice(["", "", "", "/", "!", "!", "!/"])
    return start + glob + generator.choice(["", "", "/", ".txt", ".txt", ".*", ".txt  ", ".txt\r"])


@pytest.mark.parametrize("seed", range(3))
def test_the_same_files_are_ignored_as_by_git(tmp_path, seed):
    generator = random.Random(seed)
    git(tmp_path, "init")
    names = {"/".join(generator.choices(NAMES, k=generator.randint(1, 4))) for _ in range(80)}
    files = {f"{name}.txt" for name in names}
    write(tmp_path, dict.fromkeys(files, ""))
    folders = sorted({(tmp_path / name).parent for name in files if name.count("/") < 2})
    for _ in range(20):
        for folder in folders:
            lines = [random_line(generator) for _ in range(generator.randint(0, 6))]
            (folder / ".gitignore").write_text("\n".join(lines))
        ignored = git(tmp_path, "check-ignore", "-z", "--stdin", stdin="\0".join(files))
        kept = files - set(ignored.split("\0"))
        assert found(tmp_path) == kept
        for folder in folders[1:]:
            if inside := {name for name in kept if (tmp_path / name).is_relative_to(folder)}:
                assert {f"{folder.name}/{name}" for name in found(folder)} == inside


def test_many_stars_are_quick(tmp_path):
    write(
        tmp_path,
        {".gitignore": "*a" * 30 + "*b.txt", "a" * 200 + ".txt": "", "a" * 99 + "b.txt": ""},
    )
    assert found(tmp_path) == {"a" * 200 + ".txt"}


def test_parents_count_only_within_the_repository(tmp_path):
    write(
        tmp_path, {".gitignore": "a.txt", "top/.gitignore": "b.txt", "top/docs/.gitignore": "c.*"}
    )
    docs = tmp_path / "top" / "docs"
    write(docs, dict.fromkeys(["a.txt", "b.txt", "c.txt", "inner/.git", "inner/c.txt"], ""))
    assert found(docs) == {"a.txt", "b.txt", "inner/c.txt"}
    git(tmp_path / "top", "init")
    assert found(docs) == {"a.txt", "inner/c.txt"}


@pytest.mark.parametrize(
    "line", ["docs", "docs/", "/top", "top/**", "top/docs/*", "*", "**/docs/**"]
)
def test_a_named_folder_is_searched_though_a_parent_ignores_it(tmp_path, line):
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": f"{line}\nsecret.txt"})
    docs = tmp_path / "top" / "docs"
    write(docs, {"a.txt": "", "in/b.txt": "", "secret.txt": "", "c.txt": "", ".gitignore": "c.txt"})
    assert found(docs) == {"a.txt", "in/b.txt"}


def test_an_ignored_folder_is_listed_once_and_a_named_file_is_read(tmp_path):
    write(
        tmp_path, {".gitignore": "\ufeffbuild/\n*.md\n[z-a]\n\\", "build/in/a.txt": "", "b.md": ""}
    )
    assert reasons(tmp_path) == dict.fromkeys(["build", "b.md"], "ignored by .gitignore")
    named = Snapshot([tmp_path, tmp_path / "b.md", tmp_path / "build"], ["*.md"], None)
    assert ([Path(path).name for path in named.files], named.skipped) == (["b.md", "a.txt"], [])


@pytest.mark.parametrize("place", [".", "documents", "documents/in"])
def test_a_change_to_a_gitignore_is_noticed(tmp_path, folder, monkeypatch, place):
    monkeypatch.setattr(snapshot, "_REST", 1e9)
    git(tmp_path, "init")
    write(folder, {"in/a.txt": "Zebras graze."})
    retriever = Retriever([folder])
    for line, count in [("a.txt", 2), ("b.txt", 3), ("a.*", 2)]:
        (tmp_path / place / ".gitignore").write_text(line)
        assert len(retriever.search("zebra")) == count


def test_exclude(tmp_path):
    write(
        tmp_path, dict.fromkeys(["a.md", "b.txt", "c.txt", "drafts/d.txt", "in/drafts/e.txt"], "")
    )
    write(tmp_path, {".gitignore": "c.txt\n!a.md"})
    assert found(tmp_path, exclude=["drafts/**", "*.md", "!c.txt"]) == {"b.txt", "in/drafts/e.txt"}
    assert found(tmp_path, exclude=["*.txt", "!b.*"]) == {"a.md", "b.txt"}
    assert found(tmp_path, tmp_path / "in", exclude=["in/drafts", "/drafts/d*"]) == {
        "a.md",
        "b.txt",
    }
    for exclude in ([3], 3, b"a", "[z-a]", ["a\\"]):
        with pytest.raises(HoloQAError, match="pattern"):
            Retriever.open([tmp_path], exclude)


def test_links_stay_within_what_is_named(tmp_path):
    docs = tmp_path / "docs"
    write(tmp_path, {"docs-private/a.txt": "", "docs/.gitignore": ".env\nbuild/"})
    write(docs, dict.fromkeys([".env", "build/b.txt", ".data/c.txt"], ""))
    links = {"out.txt": "../docs-private/a.txt", "chain.txt": "out.txt", "env.txt": ".env"}
    for name, target in (links | {"built.txt": "build/b.txt", "c.txt": ".data/c.txt"}).items():
        (docs / name).symlink_to(target)
    (tmp_path / "alias").symlink_to("docs")
    assert found(docs) == found(tmp_path / "alias") == {"c.txt"}
    why = reasons(docs)
    assert all("leads out" in why[name] for name in ("out.txt", "chain.txt"))
    assert all("ignored" in why[name] for name in ("env.txt", "built.txt"))
    assert found(docs, docs / "out.txt") == {"c.txt", "out.txt"}


def test_a_link_does_not_expose_a_hidden_file(tmp_path):
    write(tmp_path, {".env": "", ".ssh/key": "", ".notes.txt": ""})
    for name, target in {"a.txt": ".env", "b.txt": ".ssh/key", "c.txt": ".notes.txt"}.items():
        (tmp_path / name).symlink_to(target)
    assert (found(tmp_path), set(reasons(tmp_path).values())) == (
        set(),
        {"a link to a hidden file"},
    )


def test_patterns_match_names_as_macos_and_windows_store_them(tmp_path, monkeypatch):
    write(tmp_path, {".gitignore": "secret/\nVertr\u00e4ge/", "a.txt": ""})
    write(tmp_path, {"Secret/b.txt": "", "Vertra\u0308ge/c.txt": ""})
    assert found(tmp_path) == {"a.txt", "Secret/b.txt"}
    monkeypatch.setattr("holoqa.documents.snapshot._CASE", re.IGNORECASE)
    assert found(tmp_path) == {"a.txt"}


def test_lock_files_and_an_odd_gitignore_are_passed_over(tmp_path):
    write(tmp_path, {"~$report.docx": "", "a.txt": ""})
    os.mkfifo(tmp_path / ".gitignore")
    assert (found(tmp_path), reasons(tmp_path)) == ({"a.txt"}, {})
