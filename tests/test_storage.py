import errno
import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager
from subprocess import PIPE

import pytest

from holoqa.errors import HoloQAError
from holoqa.storage import cache_folder, replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX permissions and pipes")


def test_the_cache_is_private_and_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path / "a" / "b"))
    assert cache_folder() == tmp_path / "a" / "b"
    assert stat.S_IMODE(cache_folder().stat().st_mode) == 0o700


def test_a_cache_that_cannot_be_made_names_the_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path / "file"))
    with pytest.raises(HoloQAError, match="HOLOQA_CACHE"):
        cache_folder()


def test_the_file_changes_only_at_the_end_and_has_ordinary_permissions(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    ordinary_mode = path.stat().st_mode
    with replacing(path) as temporary:
        temporary.write_text("new")
        temporary.chmod(0o600)
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode) == ("new", ordinary_mode)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left"), HoloQAError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_keeps_the_old_file_and_nothing_else(tmp_path, fault, raised):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(raised), replacing(path) as temporary:
        temporary.write_text("half")
        raise fault
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "cause"), [("absent/out", "No such file"), (".", "a folder")])
def test_an_impossible_path_is_refused_before_any_work(tmp_path, name, cause):
    with pytest.raises(HoloQAError, match=cause), replacing(tmp_path / name):
        pytest.fail("the block ran")


def test_a_link_is_written_through(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "target").read_text() == "new"


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(pipe) as temporary:
            temporary.write_text("new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_redirected_standard_output_is_appended_to(tmp_path):
    log = tmp_path / "log"
    log.write_text("old ")
    script = (
        "import pathlib, holoqa.storage\n"
        "with holoqa.storage.replacing(pathlib.Path('/dev/stdout')) as out: out.write_text('new')"
    )
    with log.open("a") as file:
        subprocess.run([sys.executable, "-c", script], stdout=file, check=True)
    assert log.read_text() == "old new"


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "answers.json"
    path.touch(0o600)
    with replacing(path) as temporary:
        temporary.write_text("{}")
    assert path.stat().st_mode & 0o777 == 0o600


@contextmanager
def half_written(path):
    """Another process, stuck in the middle of writing ``path``."""
    script = (
        "import pathlib, select, sys, holoqa.storage\n"
        "with holoqa.storage.replacing(pathlib.Path(sys.argv[1])) as out:\n"
        "    out.write_text('half'); print(flush=True)\n"
        "    while not select.select([sys.stdin], [], [], 0.05)[0]: pass"
    )
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=PIPE, stdout=PIPE) as writer:
        writer.stdout.readline()
        yield writer


def test_a_terminated_write_leaves_nothing(tmp_path):
    with half_written(tmp_path / "out") as writer:
        writer.terminate()
        assert writer.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_the_next_write_clears_up_after_a_killed_one_and_spares_a_live_one(tmp_path):
    with half_written(tmp_path / "live"):
        with half_written(tmp_path / "killed") as writer:
            writer.kill()
        with replacing(tmp_path / "next") as temporary:
            temporary.write_text("new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live", "next"]
