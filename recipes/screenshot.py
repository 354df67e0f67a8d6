"""Retake the README's picture of the web page. It needs Playwright, and chromium on PATH."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from playwright.sync_api import sync_playwright

QUESTION = "What is the monthly rent of the workshop?"
DOCUMENTS = {
    "lease.md": """# Harbour Yard lease

## Rent

Rent is paid on the first working day of each month.

| Unit | Floor area | Monthly rent | Deposit |
| --- | --- | --- | --- |
| Office | 40 m² | £620 | £1,240 |
| Workshop | 85 m² | £950 | £1,900 |
| Store | 20 m² | £210 | £420 |

## Term

The lease ends on 31 March 2031, unless it is renewed.
""",
    "insurance.txt": "The policy covers fire, flood and theft. It must be renewed every January.",
    "van-hire.txt": "The van is serviced every six months.",
}


def main(out: Path = Path("docs/images/page.png")) -> None:
    """Ask a small folder one question, and open the best answer's document."""
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with serving() as url, sync_playwright() as playwright:
        # Chromium looks up its maker's hosts at every start, unless it can look up nothing.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        page = browser.new_page(viewport={"width": 800, "height": 834})
        page.goto(url)
        page.get_by_label("Your documents").check()
        page.get_by_label("Question").fill(QUESTION)
        page.get_by_role("button", name="Ask").click()
        page.get_by_role("button", name="Open document").first.click()
        page.get_by_role("region", name="Document").get_by_role("table").wait_for()
        page.screenshot(path=out)


@contextmanager
def serving() -> Iterator[str]:
    """Serve the documents from a temporary folder, and yield the address."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "contracts")
        folder.mkdir()
        for name, text in DOCUMENTS.items():
            (folder / name).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "holoqa", "serve", str(folder), "--port", "0"]
        environment = {**os.environ, "HOLOQA_CACHE": str(Path(temporary, "cache"))}
        with subprocess.Popen(
            command, env=environment, stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                line = server.stderr.readline() if server.stderr else ""
                url = re.search(r"http://\S+", line) or sys.exit(line)
                yield url[0]
            finally:
                server.terminate()


if __name__ == "__main__":
    typer.run(main)
