import io
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from holoqa import Reader
from holoqa.cli.main import main
from holoqa.datasets.examples import Example, Reference
from holoqa.datasets.files import write_examples

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, which the tests' own processes would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("HOLOQA_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("no reference data: set HOLOQA_SHARED to its folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOLOQA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def reader():
    return Reader.load()


@pytest.fixture(scope="session")
def toy_examples():
    """Sixty questions on twenty small documents, each answered by a made-up code."""
    generator = random.Random(0)
    things = ["bridge", "mill", "tower", "school", "harbour", "garden", "museum", "station"]
    examples = []
    for document in range(20):
        chosen = generator.sample(things, 3)
        codes = [str(generator.randrange(100, 999)) for _ in chosen]
        context = " ".join(f"The {a} has the code {b}." for a, b in zip(chosen, codes, strict=True))
        for thing, code in zip(chosen, codes, strict=True):
            answer = Reference(code, context.index(code, context.index(thing)))
            question = f"What is the code of the {thing}?"
            examples.append(
                Example(f"{document}-{thing}", question, context, (answer,), str(document))
            )
    return examples


@pytest.fixture(scope="session")
def toy_file(toy_examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.jsonl"
    write_examples(path, toy_examples)
    return path


@pytest.fixture
def run_holoqa(capsys, monkeypatch):
    """Run the command line in this process, and return its status and both outputs."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["holoqa", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def spacy_folder(tmp_path_factory):
    """A real spaCy pipeline with three word vectors and a tagger that has learned one sentence."""
    import numpy as np
    import spacy
    from spacy.training import Example as Sentence

    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    sentence = Sentence.from_dict(nlp.make_doc("Rain in Cork"), {"tags": ["NN", "IN", "NNP"]})
    nlp.initialize(lambda: [sentence])
    nlp.update([sentence])
    for row, word in enumerate(["code", "Cork", "mill"]):
        nlp.vocab.set_vector(word, np.arange(32, dtype="f") - row)
    folder = tmp_path_factory.mktemp("spacy")
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="session")
def traced_once():
    """Tracing takes longer than the tests' runs, so networks of one shape share a trace."""
    import torch

    export, programs = torch.onnx.export, {}

    def export_or_reuse(module, arrays, path, **options):
        tokens, weights = module.network.tokens, module.state_dict()
        shapes = [one.shape for one in (*arrays, *weights.values())]
        binding = tokens.binding and tokens.binding.formula
        key = repr((module, shapes, tokens.columns, tokens.features, binding))
        if key not in programs:
            programs[key] = export(module, arrays, **options, optimize=False)  # which folds weights
        programs[key].apply_weights(weights)
        programs[key].save(path)

    return export_or_reuse


@pytest.fixture
def quick_export(traced_once, monkeypatch):
    monkeypatch.setattr("torch.onnx.export", traced_once)
