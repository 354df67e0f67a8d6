"""Time a whole ``holoqa ask`` process, beside one that only imports NumPy and ONNX Runtime."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

from interfaces import HOLOQA

import holoqa

N_RUNS = 30
BARE = [sys.executable, "-c", "import numpy, onnxruntime"]
ASK = [HOLOQA, "ask", "When did the bridge open?", "--context", "The bridge opened in 1964."]
# A child's peak memory counts its parent's, so a small process must stand between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def cold_start() -> None:
    """Print both median times, from runs in turn, and the command's peak memory."""
    compileall.compile_dir(Path(holoqa.__file__).parent, quiet=1)  # as installing does
    turns = [(_milliseconds(BARE), _milliseconds(ASK)) for _ in range(N_RUNS)]
    bare, ask = map(statistics.median, zip(*turns, strict=True))
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *ASK]))
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(
        f"A cold `holoqa ask` takes {ask:.0f} ms and {megabytes:.0f} MB: {ask / bare:.2f} times "
        f"the {bare:.0f} ms of importing NumPy and ONNX Runtime."
    )


def _milliseconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - began)
