import json
import os
import pty
import re
import resource

import pytest

from holoqa import HoloQAError
from holoqa.cli.ask import _understand

BUILT = "When was the mill built?"


def test_piped_output_is_plain_and_skipped_files_are_counted_every_time(folder, run, write_pdf):
    write_pdf(folder / "mill.pdf", [["Cover."], ["It rained. The mill was", "built in 1931. So."]])
    write_pdf(folder / "scan.pdf", [[]])
    (folder / "mill.md").unlink()
    for _ in range(2):
        status, out, err = run(BUILT, ".", cwd=folder)
        assert status == 0
        assert re.fullmatch(
            r"1931  \(score 0\.\d\d, mill.pdf, page 2\)\n  The mill was built in 1931.\n", out
        )
        assert re.fullmatch(r"Skipped 1: .*no text.*\n", err)


def test_a_terminal_gets_highlights_and_none_of_a_documents_codes(folder, run, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    (folder / "mill.md").unlink()
    (folder / "\x1b[2J.txt").write_text("The mill was built in 1931 by [red]us[/red] \x1b[2J\x07.")
    screen, terminal = pty.openpty()
    run(BUILT, folder, stdout=terminal)
    os.close(terminal)
    with os.fdopen(screen, "rb", 0) as file:
        shown = file.read(4096).decode()
    assert re.search(r"built in (\x1b\[\d+m)+1931\x1b\[0m by \[red\]us\[/red\]", shown)
    assert not re.search(r"\x1b(?!\[\d+m)|\x07", shown)


def test_standard_input_needs_no_heavy_imports(run, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    status, out, err = run(BUILT, "-", "--json", stdin="The mill was built in 1931.")
    (answer,) = json.loads(out)
    assert (status, answer["answer"], answer["source"]) == (0, "1931", None)
    assert not re.search(r"\| +(tantivy|rich|torch|docx|pypdfium2)$", err, re.MULTILINE)


def test_interactive_mode_survives_a_bad_question_and_sees_edits(folder, start_ask):
    with start_ask(folder) as process:
        print("a " * 30_000, "", BUILT, sep="\n", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("1931")
        process.stdout.readline()
        (folder / "mill.md").write_text("The mill was built in 1877.")
        out, err = process.communicate(f"{BUILT}\nWho painted the Mona Lisa?\n")
    assert (process.returncode, out[:4]) == (0, "1877")
    assert re.fullmatch(r"holoqa: .*limit.*\nNo answer found.\n", err)


def test_interactive_mode_on_a_text(run):
    status, out, _ = run("--context", "The mill was built in 1931.", stdin=f"{BUILT}\n" * 2)
    assert (status, out.count("1931  (score")) == (0, 2)


@pytest.mark.parametrize(("name", "cause"), [("missing", "No such file"), ("bad.pdf", "damaged")])
def test_a_path_that_cannot_be_read_exits_2(folder, run, name, cause):
    (folder / "bad.pdf").write_text("no")
    status, out, err = run(BUILT, folder / name)
    assert (status, out) == (2, "")
    assert re.fullmatch(f"holoqa: .*{name}: {cause}.*\n", err)


def test_arguments_are_understood():
    assert _understand(".", [".."], None) == (None, [".", ".."], None)
    assert _understand("./mistyped", [], None) == (None, ["./mistyped"], None)
    assert _understand("rent", ["."], None) == ("rent", ["."], None)
    assert _understand(".", [], "Text.") == (".", [], "Text.")
    for question, paths, context in [
        (None, [], None),
        (BUILT, [], None),
        (BUILT, ["."], "Text."),
        (BUILT, [".", "-"], None),
        ("-", [], None),
        (None, [], "-"),
    ]:
        with pytest.raises(HoloQAError):
            _understand(question, paths, context)


def test_skipped_files_take_one_line(folder, run):
    for number in range(30):
        (folder / f"{number}.jpg").touch()
    for number in range(3):
        (folder / f"{number}.jsonl").write_text('{"text": "A."}\n' * number + '{"text": 1}')
    status, out, err = run(BUILT, folder, "--exclude", "mill.*", "--exclude", "x")
    summary = err.removesuffix("No answer found.\n")
    assert (status, "1931" in out) == (0, False)
    assert re.fullmatch(
        r"Skipped 34: .*kind of file \(30\); .* \(3\); .*exclude.*\(1\).*\n", summary
    )


def test_a_full_cache_is_mentioned_once_and_keeps_no_deleted_text(folder, cache, run):
    run(BUILT, folder)
    (folder / "lease.txt").unlink()
    status, out, err = run(
        folder,
        stdin=f"{BUILT}\n" * 2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (status, out.count("1931  (score")) == (0, 2)
    assert re.fullmatch(r"holoqa: indexing in memory: .*\n", err)
    assert not list(cache.glob("indexes/*/*"))
