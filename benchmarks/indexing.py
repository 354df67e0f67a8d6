"""Time indexing each format, at one and ten times the size, and a first question to a folder."""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.message import EmailMessage
from html import escape
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap
from typing import Annotated

import docx
import openpyxl
import pptx
import psutil
import typer
from playwright.sync_api import sync_playwright

from holoqa.datasets.files import read_dataset

N_FILES = 4
type Writer = Callable[[Path, Sequence[str]], object]


def rows(paragraphs: Sequence[str]) -> list[list[str]]:
    """Return a table that has four rows for each paragraph."""
    words = [text.split() for text in paragraphs for _ in range(4)]
    body = [
        [f"P-{n}", one[n % 9], f"{n % 997}.50", " ".join(one[:12])] for n, one in enumerate(words)
    ]
    return [["Part", "Name", "Price", "Notes"], *body]


def as_text(template: str, quote: Callable[[str], str] = str) -> Writer:
    """Return a writer that fills ``template`` in for each paragraph."""
    return lambda path, paragraphs: path.write_text(
        "".join(template.format(n, quote(text)) for n, text in enumerate(paragraphs)), "utf-8"
    )


def write_csv(path: Path, paragraphs: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows(paragraphs))


def write_mail(path: Path, paragraphs: Sequence[str]) -> None:
    message = EmailMessage()
    message["Subject"] = "Notes"
    message.set_content("\n\n".join(paragraphs))
    path.write_bytes(bytes(message))


def write_word(path: Path, paragraphs: Sequence[str]) -> None:
    document = docx.Document()
    for number, text in enumerate(paragraphs):
        document.add_paragraph().add_run(f"Part {number}").bold = True
        document.add_paragraph(text)
    document.save(path)


def write_excel(path: Path, paragraphs: Sequence[str]) -> None:
    book = openpyxl.Workbook()
    for row in rows(paragraphs):
        book.active.append(row)
    book.save(path)


def write_slides(path: Path, paragraphs: Sequence[str]) -> None:
    deck = pptx.Presentation()
    for number, texts in enumerate(batched(paragraphs, 5, strict=False)):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, body.text = f"Part {number}", "\n".join(texts)
    deck.save(path)


def write_pdf(path: Path, paragraphs: Sequence[str]) -> None:
    markup = "".join(f"<h2>Part {n}</h2><p>{escape(text)}" for n, text in enumerate(paragraphs))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(markup)
        page.pdf(path=path)


WRITERS: dict[str, Writer] = {
    "txt": as_text("Part {}\n\n{}\n\n"),
    "md": as_text("## Part {}\n\n{}\n\n"),
    "rst": as_text("Part {}\n==========\n\n{}\n\n", lambda text: "\n".join(wrap(text))),
    "html": as_text("<h2>Part {}</h2><p>{}</p>", escape),
    "jsonl": as_text('{{"id": {}, "text": {}}}\n', json.dumps),
    "csv": write_csv,
    "eml": write_mail,
    "docx": write_word,
    "xlsx": write_excel,
    "pptx": write_slides,
    "pdf": write_pdf,
}


def run(*arguments: object) -> tuple[float, float, float]:
    """Run holoqa with an empty cache. Return seconds, cores kept busy, and peak MB, workers too."""
    with TemporaryDirectory() as cache:
        began, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        process = psutil.Popen(
            [sys.executable, "-m", "holoqa", *map(str, arguments)],
            env=os.environ | {"HOLOQA_CACHE": cache},
            stdout=subprocess.DEVNULL,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(one.memory_info().rss for one in [process, *process.children()])
                )
            time.sleep(0.02)
        seconds = time.perf_counter() - began
    if process.returncode:
        raise SystemExit(process.returncode)
    return seconds, (sum(os.times()[2:4]) - before) / seconds, peak / 1e6


def main(
    data: Path,
    paragraphs: Annotated[int, typer.Option(help="In each file, at the smaller size.")] = 250,
    folder: Annotated[list[Path] | None, typer.Option(help="To ask; may be repeated.")] = None,
) -> None:
    """Write four files of each format from DATA's paragraphs, and index them from cold."""
    prose = sorted({" ".join(one.context.split()) for one in read_dataset(data).examples})
    print("| Format | Seconds | At ten times | Cores busy there | Peak MB | At ten times |")
    print("| --- | --- | --- | --- | --- | --- |")
    for suffix, write in WRITERS.items():
        measures = []
        for count in (paragraphs, 10 * paragraphs):
            with TemporaryDirectory() as temporary:
                first = Path(temporary, f"0.{suffix}")
                write(first, random.Random(0).sample(prose, count))
                for number in range(1, N_FILES):
                    first.copy(first.with_stem(str(number)))
                measures.append(run("index", temporary))
        (small, _, low), (large, cores, high) = measures
        print(f"| {suffix} | {small:.2f} | {large:.2f} | {cores:.1f} | {low:.0f} | {high:.0f} |")
    for path in folder or ():
        print(f"A first question to {path}: {run('ask', 'What is the policy?', path)[0]:.2f} s")


if __name__ == "__main__":
    typer.run(main)
