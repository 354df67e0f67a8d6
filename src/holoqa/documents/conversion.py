"""Convert files to passages in worker processes, under limits on memory and time.

A worker reads one JSON string, a path, from each line of its input. It replies with batches of
lines, each after its length in bytes. A line is a passage, as a JSON array, except for the last:
a JSON object that is empty, or else says why the file cannot be read.
"""

import faulthandler
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import chain, islice
from queue import Queue, ShutDown, SimpleQueue
from typing import IO, cast

from holoqa.errors import HoloQAError
from holoqa.formats.files import read_passages
from holoqa.limits import MAX_CONVERSION_BYTES, MAX_CONVERSION_SECONDS
from holoqa.text.blocks import Anchor, Kind
from holoqa.text.passages import Passage, Segment

_TEXT_SUFFIXES = (".txt", ".md", ".markdown")  # read by Python alone, so nothing can crash
_IN_PROCESS_BYTES = 100_000  # this much of them takes less time than starting a worker
_BATCH_BYTES = 250_000
_N_BATCHES_AHEAD = 16  # of each file
_N_FILES_AHEAD = 8  # for each worker
_POLL_SECONDS = 0.05
_READY = b"holoqa is ready\n"
_TIMEOUT = b"Timeout"  # how faulthandler's report begins
_PR_SET_PDEATHSIG = 1
# Workers look for modules exactly where their parent does.
_MAIN = (
    f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as m; m.work(float(sys.argv[1]))"
)

type _Reply = Queue[list[bytes] | Exception]

_KINDS = list(Kind)
_KIND_NUMBERS = {kind: number for number, kind in enumerate(_KINDS)}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=str).encode
_from_json = json.JSONDecoder().raw_decode


class ConversionError(HoloQAError):
    """Why a file gave no passages. If ``is_transient``, the fault may not be the file's."""

    def __init__(self, reason: str, is_transient: bool = False) -> None:
        super().__init__(reason)
        self.is_transient = is_transient


def encode_passage(passage: Passage) -> bytes:
    """Return ``passage`` as one line of JSON, which can carry the lone surrogates of odd texts."""
    segments = [(_KIND_NUMBERS[segment[0]], *segment[1:]) for segment in passage.segments]
    about = passage.record, passage.title, passage.section, passage.caption, passage.metadata
    return f"{_to_json((passage.path, passage.text, segments, passage.anchors, *about))}\n".encode()


def decode_passage(line: bytes) -> Passage:
    """Undo :func:`encode_passage`."""
    path, text, segments, anchors, record, title, section, *rest = _from_json(line.decode())[0]
    segments = tuple([Segment(_KINDS[kind], *others) for kind, *others in segments])
    anchors = tuple(map(Anchor._make, anchors))
    return Passage(path, text, segments, anchors, record, title, tuple(section), *rest)


def convert(sizes: Mapping[str, int]) -> Generator[Iterator[list[bytes]]]:
    """For each path in turn, yield its encoded passages in batches. Close the generator after use.

    Each file's batches are to be used up before the next's, and may end in a ``ConversionError``.

    :param sizes: Each file's size in bytes.
    """
    is_text = all(path.lower().endswith(_TEXT_SUFFIXES) for path in sizes)
    if is_text and sum(sizes.values()) <= _IN_PROCESS_BYTES:
        yield from (_checked(_reply(path)) for path in sizes)
        return
    n_workers = min(len(sizes), os.process_cpu_count() or 1)
    jobs: Queue[tuple[str, _Reply]] = Queue()
    replies: deque[_Reply] = deque()
    workers = [_Worker(jobs) for _ in range(n_workers)]
    try:
        for path in chain(sizes, [None] * n_workers * _N_FILES_AHEAD):
            if path is not None:
                replies.append(Queue(_N_BATCHES_AHEAD))
                jobs.put((path, replies[-1]))
            if replies and (path is None or len(replies) >= n_workers * _N_FILES_AHEAD):
                yield _checked(iter(replies[0].get, None))
                replies.popleft()
    finally:
        jobs.shutdown(immediate=True)
        for reply in replies:
            reply.shutdown(immediate=True)
        for worker in workers:
            worker.close()


def _checked(reply: Iterator[list[bytes] | Exception]) -> Iterator[list[bytes]]:
    for batch in reply:
        if isinstance(batch, Exception):
            raise batch
        if not _is_last(batch):
            yield batch
        elif failure := json.loads(batch.pop()):
            raise ConversionError(**failure)
        else:
            yield batch
            return


def _is_last(batch: list[bytes]) -> bool:
    return batch[-1].startswith(b"{")


class _Worker:
    """A thread that has a process do ``jobs``, and starts another whenever that one dies."""

    def __init__(self, jobs: Queue[tuple[str, _Reply]]) -> None:
        self._jobs = jobs
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = self._is_too_large = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()
        self._thread.join()

    def _run(self) -> None:
        with suppress(ShutDown), ExitStack() as running:
            while True:
                path, reply = self._jobs.get()
                try:
                    for batch in self._convert(path, running):
                        reply.put(batch)
                except Exception as error:
                    running.close()
                    reply.put(error)

    def _convert(self, path: str, running: ExitStack) -> Iterator[list[bytes]]:
        n_sent = 0
        if self._process and self._process.returncode is None:
            # An earlier file may be what kills a used process, so only a new one's death counts.
            with suppress(ChildProcessError):
                for batch in self._request(self._process, path):
                    yield batch
                    n_sent += 1
                return
            running.close()
        try:
            yield from islice(self._request(self._start(running), path), n_sent, None)
        except ChildProcessError as error:
            raise self._death(status=error.args[0]) from error

    def _death(self, status: int) -> ConversionError:
        if self._is_too_large:
            return ConversionError(f"past the limit of {MAX_CONVERSION_BYTES:,} bytes of memory")
        if os.name == "posix" and -status in (signal.SIGKILL, signal.SIGTERM):
            return ConversionError("its converter was killed", is_transient=True)
        return ConversionError(f"its converter crashed (exit status {status})")

    def _start(self, running: ExitStack) -> subprocess.Popen[bytes]:
        try:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN, *map(str, [MAX_CONVERSION_SECONDS, *sys.path])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C and Ctrl-Z are for the parent
            )
        except OSError as error:
            raise HoloQAError(f"cannot start a process to convert files: {error}") from error
        running.enter_context(process)
        running.callback(process.kill)
        self._process, self._is_too_large = process, False
        output = cast(IO[bytes], process.stdout)
        if self._is_closed or not any(line.endswith(_READY) for line in output):
            raise HoloQAError(f"cannot convert files: {sys.executable} did not start holoqa")
        pid = int(output.readline())  # on Windows, a virtual environment's python is a launcher
        threading.Thread(target=self._limit_memory, args=(process, pid), daemon=True).start()
        return process

    def _limit_memory(self, process: subprocess.Popen[bytes], pid: int) -> None:
        """Watch the memory in use: macOS and Windows have no working ``RLIMIT_AS``."""
        import psutil

        with suppress(psutil.NoSuchProcess):
            watched = psutil.Process(pid)
            while process.returncode is None:
                if watched.memory_info().rss > MAX_CONVERSION_BYTES:
                    self._is_too_large = True
                    process.kill()
                    return
                time.sleep(_POLL_SECONDS)

    def _request(self, process: subprocess.Popen[bytes], path: str) -> Iterator[list[bytes]]:
        requests, output = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        with suppress(OSError):  # it has died, as the reading shows
            os.write(requests.fileno(), f"{_to_json(path)}\n".encode())
        while (header := output.readline()).rstrip().isdigit():
            if len(body := output.read(int(header))) < int(header):
                break
            batch = body.splitlines(keepends=True)
            is_last = _is_last(batch)
            yield batch
            if is_last:
                return
        if header.startswith(_TIMEOUT):
            raise ConversionError(
                f"past the limit of {MAX_CONVERSION_SECONDS:,} seconds to convert"
            )
        raise ChildProcessError(process.wait())


def work(max_seconds: float) -> None:
    """Run a worker until its input closes, as it does when its parent ends in any way."""
    if sys.platform == "linux":  # this works even while native code holds the interpreter's lock
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):  # so that no converter can read or print its way into the exchange
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    paths: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        for line in requests:
            paths.put(json.loads(line))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    output.write(b"%s%d\n" % (_READY, os.getpid()))
    output.flush()
    while True:
        reply, seconds_left = _reply(paths.get()), max_seconds
        while True:
            # faulthandler's timer needs no interpreter lock. Waiting for the parent does not count.
            began = time.monotonic()
            faulthandler.dump_traceback_later(max(seconds_left, 0.001), exit=True, file=output)
            body = b"".join(next(reply, []))
            faulthandler.cancel_dump_traceback_later()
            seconds_left -= time.monotonic() - began
            if not body:
                break
            output.write(b"%d\n%s" % (len(body), body))
            output.flush()


def _reply(path: str) -> Iterator[list[bytes]]:
    """Yield the lines of the reply for ``path``, in batches."""
    batch: list[bytes] = []
    failure: dict[str, object] = {}
    n_bytes = 0
    try:
        for passage in read_passages(path):
            batch.append(encode_passage(passage))
            n_bytes += len(batch[-1])
            if n_bytes >= _BATCH_BYTES:
                yield batch
                batch, n_bytes = [], 0
    except HoloQAError as error:
        failure = {"reason": str(error), "is_transient": isinstance(error.__cause__, OSError)}
    except Exception as error:
        reason = f"its converter failed ({type(error).__name__}: {str(error)[:200]})"
        failure = {"reason": reason, "is_transient": isinstance(error, ImportError | MemoryError)}
    yield [*batch, f"{_to_json(failure)}\n".encode()]
