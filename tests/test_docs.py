import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md")), ROOT / "src/holoqa/bundled/README.md"]
LEASE = "The lease ends on 31 March 2031. The rent is 900 euros a month."


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.name)


@pytest.fixture
def workspace(tmp_path, monkeypatch, toy_file):
    """The files that the examples speak of."""
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/lease.txt").write_text(LEASE)
    shutil.copy(toy_file, tmp_path / "questions.jsonl")
    monkeypatch.chdir(tmp_path)
    for name in ("HAYSTACK_TELEMETRY_ENABLED", "LANGSMITH_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pages_with("python")
def test_python_examples_run(page, workspace, toy_file):
    for name in ("train.jsonl", "test.jsonl", "more.jsonl"):
        shutil.copy(toy_file, name)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "example"})


@pages_with("console")
def test_console_examples_succeed(page, workspace):
    for command in re.findall(r"^\$ (.*)", "".join(blocks(page, "console")), re.MULTILINE):
        result = subprocess.run(command, shell=True, input="", capture_output=True, text=True)
        assert result.returncode == 0, f"{command}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
