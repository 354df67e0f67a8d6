"""Extract labelled fields from generated invoices of a few pages: accuracy, speed and memory."""

import csv
import os
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from holoqa.datasets.files import read_dataset

FIELDS = {
    "Total": "What is the total?",
    "Due date": "What is the due date?",
    "Order number": "What is the order number?",
}
ABSENT_SHARE = 0.3
N_PARAGRAPHS = 10  # about three pages
MONTHS = ["January", "March", "June", "October"]
LAYOUTS = {
    ".txt": lambda label, value: f"{label}: {value}\n",
    ".md": lambda label, value: f"- **{label}:** {value}\n",
    ".html": lambda label, value: f"<table><tr><th>{label}</th><td>{value}</td></tr></table>\n",
}


def invoice(generator: random.Random) -> dict[str, str]:
    """Return labels and values. Each field that is asked for has a neighbour that is like it."""
    currency = generator.choice(["", "$", "EUR "])

    def amount() -> str:
        return f"{currency}{generator.uniform(5, 5000):,.2f}"

    def date() -> str:
        day, month = generator.randint(10, 28), generator.choice(MONTHS)
        return generator.choice([f"{day} {month} 2031", f"{month} {day}, 2031", f"2031-04-{day}"])

    values = {
        "Invoice number": f"INV-{generator.randint(1000, 9999)}",
        "Order number": f"{generator.choice(['', 'PO-'])}{generator.randint(10000, 99999)}",
        "Invoice date": date(),
        "Due date": date(),
        "Subtotal": amount(),
        "Tax": amount(),
        "Total": amount(),
    }
    absent = {label for label in FIELDS if generator.random() < ABSENT_SHARE}
    return {label: value for label, value in values.items() if label not in absent}


def write_invoices(folder: Path, count: int, prose: Sequence[str]) -> dict[str, dict[str, str]]:
    """Write invoices whose fields lie among paragraphs of prose, and return the fields by name."""
    generator, written = random.Random(count), {}
    folder.mkdir()
    for number in range(count):
        suffix, values = generator.choice(list(LAYOUTS)), invoice(generator)
        blocks = generator.sample(prose, N_PARAGRAPHS)
        fields = "".join(LAYOUTS[suffix](label, value) for label, value in values.items())
        blocks.insert(generator.randint(0, N_PARAGRAPHS), fields)
        gap = "\n<p>" if suffix == ".html" else "\n\n"
        (folder / f"{number}{suffix}").write_text(gap.join(blocks), encoding="utf-8")
        written[f"{number}{suffix}"] = values
    return written


def main(data: Path, documents: int = 300) -> None:
    """Run `holoqa extract` from cold, at one and ten times the size. DATA gives the prose."""
    prose = list(dict.fromkeys(example.context for example in read_dataset(data).examples))
    print("| Documents | A second | Peak MB | Fields right | Absent fields empty |")
    print("| --- | --- | --- | --- | --- |")
    for count in (documents, 10 * documents):
        with TemporaryDirectory() as temporary:
            folder, out = Path(temporary, "invoices"), Path(temporary, "out.csv")
            written = write_invoices(folder, count, prose)
            fields = [f"--field={label}={question}" for label, question in FIELDS.items()]
            began = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "holoqa", "extract", folder, *fields, "--out", out],
                env=os.environ | {"HOLOQA_CACHE": temporary},
            )
            usage = os.wait4(process.pid, 0)[2]
            seconds = time.perf_counter() - began
            rows = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
        pairs = [
            (row[label], written[Path(row["source"]).name].get(label, ""))
            for row in rows
            for label in FIELDS
        ]
        right = [found == wanted for found, wanted in pairs if wanted]
        empty = [not found for found, wanted in pairs if not wanted]
        print(
            f"| {len(rows):,} | {count / seconds:.0f} | {usage.ru_maxrss / 1024:.0f} "
            f"| {sum(right) / len(right):.1%} | {sum(empty) / len(empty):.1%} |"
        )


if __name__ == "__main__":
    typer.run(main)
