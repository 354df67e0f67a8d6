import subprocess
import sys
from pathlib import Path

import pytest

from holoqa.documents.collection import Collection


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOQA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "documents"
    folder.mkdir()
    (folder / "lease.txt").write_text("The lease ends on 31 March 2031. The rent is 900 euros.")
    (folder / "mill.md").write_bytes(b"# Mill\r\n\r\nThe mill was built in 1931.")
    return folder


@pytest.fixture
def open_collection(reader):
    return lambda *paths, **options: Collection.open(*paths, reader=reader, **options)


@pytest.fixture
def best():
    """The best answer's text, once its offsets are seen to be right for the file as it is."""

    def best(collection, question):
        (answer,) = collection.ask(question, min_score=0)
        text = Path(answer.source).read_bytes().decode()
        assert text[answer.start : answer.end] == answer.answer
        return answer.answer

    return best


@pytest.fixture
def start_ask():
    def start(*arguments, command="ask", **options):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        words = [sys.executable, "-m", "holoqa", command, *map(str, arguments)]
        return subprocess.Popen(words, text=True, **streams)

    return start


@pytest.fixture
def run(start_ask):
    def run(*arguments, stdin="", **options):
        with start_ask(*arguments, **options) as process:
            out, err = process.communicate(stdin)
        return process.returncode, out, err

    return run


@pytest.fixture
def write_pdf():
    def write(path, pages, *, encrypted=False):
        """Write a PDF from each page's lines."""
        kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
        objects = [
            "<</Type/Catalog/Pages 2 0 R>>",
            f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        ]
        for lines in pages:
            stream = f"BT/F 12 Tf 14 TL 72 720 Td {''.join(f'({line})Tj T* ' for line in lines)}ET"
            objects += [
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R"
                "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
                f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
            ]
        body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
        for number, content in enumerate(objects, 1):
            table += f"{len(body):010} 00000 n \n"
            body += f"{number} 0 obj\n{content}\nendobj\n"
        lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>" * encrypted
        trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>"
        path.write_bytes(f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode())

    return write
