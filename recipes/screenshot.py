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

QUESTION = "When does the lease end?"
DOCUMENTS = {
    "workshop-lease.md": (
        "Harbour Yard Ltd lets the workshop at 4 Quay Street to Marta Okafor. The rent is 950 "
        "pounds a month. The lease ends on 31 March 2031, unless it is renewed."
    ),
    "insurance.txt": (
        "The policy covers fire, flood and theft at the workshop. It must be renewed every "
        "January until the lease ends. Claims are handled by the office in Bristol."
    ),
    "van-hire.txt": "The van is hired from Redcliffe Motors. It is serviced every six months.",
}


def main(out: Path = Path("docs/images/page.png")) -> None:
    """Ask a small folder one question, and open the best answer's tokens."""
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with serving() as url, sync_playwright() as playwright:
        # Chromium looks up its maker's hosts at every start, unless it can look up nothing.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        page = browser.new_page(viewport={"width": 800, "height": 300})
        page.goto(url)
        page.get_by_label("Your documents").check()
        page.get_by_label("Question").fill(QUESTION)
        page.get_by_role("button", name="Ask").click()
        page.get_by_role("button", name="Tokens").first.click()
        page.get_by_role("list", name="Tokens").wait_for()
        page.screenshot(path=out, full_page=True)


@contextmanager
def serving() -> Iterator[str]:
    """Serve the documents from a temporary folder, and yield the address."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "contracts")
        folder.mkdir()
        for name, text in DOCUMENTS.items():
            (folder / name).write_text(text)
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
