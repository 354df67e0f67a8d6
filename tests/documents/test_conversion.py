import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from holoqa import HoloQAError
from holoqa.documents import conversion
from holoqa.documents.retriever import Retriever

# Python runs this as each worker starts. A file named *.run.txt is then code for its converter.
SITECUSTOMIZE = """
import ctypes, os, re, sys, time
from holoqa.formats import plain

def read(path, read=plain.read):
    if path.name.endswith(".run.txt"):
        exec(path.read_text())
    yield from read(path)

plain.read = read
print("Welcome!", end="", flush=True)
"""
HANG = "re.match('(a*)*b', 'a' * 99)"  # which never lets another thread run


@pytest.fixture(autouse=True)
def workers(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(conversion, "_IN_PROCESS_BYTES", -1)
    before = psutil.Process().children()
    yield
    assert psutil.Process().children() == before


def names(retriever):
    return [Path(path).name for path in retriever.counts]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("ctypes.string_at(0)", "crashed"),
        ("os._exit(0)", "crashed"),
        ("1 / 0", "ZeroDivisionError"),
        ("input()", "EOFError"),
        ("os.kill(os.getpid(), 9)", "killed"),
        ("held = b'x' * 300_000_000; time.sleep(99)", "200,000,000 bytes of memory"),
        (HANG, "2 seconds"),
    ],
)
def test_a_failing_converter_costs_only_its_file(folder, monkeypatch, code, reason):
    monkeypatch.setattr(conversion, "MAX_CONVERSION_BYTES", 200_000_000)
    monkeypatch.setattr(conversion, "MAX_CONVERSION_SECONDS", 2 if code == HANG else 60)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    (folder / "m.run.txt").write_text(code)
    retriever = Retriever([folder])
    assert names(retriever) == ["lease.txt", "mill.md"]
    (skipped,) = retriever.skipped
    assert reason in skipped.reason


def test_a_file_is_not_blamed_for_what_an_earlier_one_did(folder, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 1)
    (folder / "a.run.txt").write_text("sys.is_spoilt = True")
    (folder / "b.run.txt").write_text("hasattr(sys, 'is_spoilt') and os.abort()")
    assert len(names(Retriever([folder]))) == 4


def test_a_crash_is_remembered_and_a_kill_is_not(folder, monkeypatch):
    (folder / "a.run.txt").write_text("os.abort()")
    (folder / "b.run.txt").write_text("os.kill(os.getpid(), 9)")
    assert len(Retriever([folder]).skipped) == 2
    monkeypatch.setattr(conversion, "_IN_PROCESS_BYTES", 1000)
    assert names(Retriever([folder])) == ["b.run.txt", "lease.txt", "mill.md"]


def test_workers_run_together_quietly_and_lightly(folder, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(conversion, "MAX_CONVERSION_SECONDS", 30)
    (folder / "json.py").write_text("raise SystemExit")
    monkeypatch.chdir(folder)
    flag = str(tmp_path / "flag")
    (folder / "a.run.txt").write_text(f"while not os.path.exists({flag!r}): time.sleep(0.01)")
    (folder / "b.run.txt").write_text(
        "assert not {'numpy', 'onnxruntime', 'tantivy'} & {*sys.modules}\n"
        f"os.write(1, b'7\\n'); os.write(2, b'Oh!'); os.mkdir({flag!r})"
    )
    assert names(Retriever([folder])) == ["a.run.txt", "b.run.txt", "lease.txt", "mill.md"]
    assert capfd.readouterr() == ("", "")


def test_workers_give_what_this_process_would(folder, monkeypatch):
    for number in range(40):
        (folder / f"{number}.txt").write_text(
            f"Rain fell on hill {number}. " * (20_000 if number == 5 else number)
        )
    sizes = dict.fromkeys(map(str, sorted(folder.iterdir())), 0)
    del sizes[str(folder / "0.txt")]

    def converted():
        return [[line for batch in one for line in batch] for one in conversion.convert(sizes)]

    by_workers = converted()
    monkeypatch.setattr(conversion, "_IN_PROCESS_BYTES", 0)
    monkeypatch.setattr(sys, "executable", "missing")
    assert converted() == by_workers


def test_a_python_that_cannot_start_is_one_error(folder, monkeypatch):
    for executable in ("missing", "false"):
        monkeypatch.setattr(sys, "executable", executable)
        with pytest.raises(HoloQAError, match=executable):
            Retriever([folder])


@pytest.mark.parametrize("signal", [2, 9])
def test_a_hung_worker_ends_with_its_parent(folder, tmp_path, signal):
    flag = tmp_path / "flag"
    (folder / "a.run.txt").write_text(f"os.mkdir({str(flag)!r}); {HANG}\n#{'.' * 200_000}")
    script = f"import holoqa; holoqa.Collection.open({str(folder)!r})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as parent:
        while not flag.exists() and parent.poll() is None:
            time.sleep(0.01)
        children = psutil.Process(parent.pid).children()
        parent.send_signal(signal)
    _, left = psutil.wait_procs(children, timeout=5)
    left = [child for child in left if child.status() != psutil.STATUS_ZOMBIE]
    for child in left:
        child.kill()
    assert children and not left
