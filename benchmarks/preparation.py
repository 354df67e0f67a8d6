"""Measure how the time and memory of preparing and training grow with the data."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from holoqa.datasets.examples import Example
from holoqa.datasets.files import read_dataset, write_examples
from holoqa.training.presets import PRESETS


def write_copies(data: Path, n_copies: int, path: Path) -> int:
    """Repeat DATA with a word added to every text, so that no copy shares work with another."""
    examples = read_dataset(data).examples
    copies = (
        Example(
            f"{one.id}-{copy}",
            f"Copy{copy} {one.question}",
            f"{one.context} Copy{copy}",
            one.references,
            f"{one.title} {copy}",
        )
        for copy in range(n_copies)
        for one in examples
    )
    write_examples(path, copies)
    return n_copies * len(examples)


def main(data: Path, copies: list[int] = (1, 10), steps: int = 150) -> None:
    """Run `holoqa train` for a few steps on each number of copies of DATA, with an empty cache."""
    print("| Questions | Seconds until the first step | Peak memory, GB |\n| --- | --- | --- |")
    for n_copies in copies:
        with TemporaryDirectory() as name:
            folder = Path(name)
            n_questions = write_copies(data, n_copies, folder / "data.jsonl")
            command = [sys.executable, "-m", "holoqa", "train", "data.jsonl", "--out", "model"]
            command += [
                "--epochs",
                str(steps * PRESETS["default"].schedule.batch_size / n_questions),
            ]
            environment = os.environ | {"HOLOQA_CACHE": name}
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=subprocess.DEVNULL
            )
            began = time.perf_counter()
            while process.poll() is None and not (folder / "model/metrics.jsonl").exists():
                time.sleep(0.1)
            seconds = time.perf_counter() - began
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit("training failed")
            print(f"| {n_questions:,} | {seconds:.0f} | {usage.ru_maxrss / 1e6:.2f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
