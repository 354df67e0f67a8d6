"""The peers: pretrained transformers, as int8 on ONNX Runtime, from text to answer."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from holoqa.documents.bm25 import MemoryIndex
from holoqa.reading.calibration import Calibration
from holoqa.reading.spans import Reading, ranked_spans
from holoqa.storage import cache_folder, replacing

WINDOW, OVERLAP, MAX_ANSWER_PIECES = 384, 128, 30
MAX_LOGIT = 30  # less this, logits can be decoded as log-probabilities and still compare


class Transformer:
    """Runs one text or pair at a time, unpadded, which is its fastest way on a CPU.

    :param head: The transformers class that loads it.
    """

    def __init__(self, name: str, head: str, n_threads: int) -> None:
        import onnxruntime  # after holoqa, which turns its telemetry off

        self.path = cache_folder() / f"{name.replace('/', '--')}-int8.onnx"
        if not self.path.exists():
            _export(name, head, self.path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = n_threads
        # Idle threads would otherwise go on spinning into the next contestant's time.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            self.path,
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # as for holoqa: both are faster without
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.tokenizer = Tokenizer.from_pretrained(name)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()

    def run(self, ids: Sequence[int], types: Sequence[int] = ()) -> list[np.ndarray]:
        """Return the outputs for these word pieces and their segment numbers."""
        given = {"ids": ids, "types": types or [0] * len(ids)}
        outputs = self._session.run(None, {name: np.array([given[name]]) for name in self._inputs})
        return [output[0] for output in outputs]

    def first_output(self, *texts: str) -> np.ndarray:
        """Return the first output for a text or a pair, cut to one window."""
        pieces = self.tokenizer.encode(*texts)
        return self.run(pieces.ids[:WINDOW], pieces.type_ids[:WINDOW])[0]


class SpanReader(Transformer):
    """A transformer that was fine-tuned on SQuAD."""

    def __init__(self, name: str, n_threads: int) -> None:
        super().__init__(name, "AutoModelForQuestionAnswering", n_threads)

    def ask(self, question: str, context: str) -> str:
        """Return the best span of ``context``."""
        return self.read(question, context)[0]

    def read(self, question: str, context: str) -> tuple[str, float]:
        """Return the best span, and by how much its logits exceed those for no answer."""
        *head, last = self.tokenizer.encode(question, "").ids  # with the separators
        pieces = self.tokenizer.encode(context, add_special_tokens=False)
        ids, room = pieces.ids, WINDOW - len(head) - 1
        readings, nulls = [], []
        for first in range(0, max(len(ids) - OVERLAP, 1), room - OVERLAP):
            window = slice(first, first + room)
            start, end = (row - MAX_LOGIT for row in self.run([*head, *ids[window], last]))
            readings.append(Reading(window, start[len(head) : -1], end[len(head) : -1], 0.0))
            nulls.append(start[0] + end[0])
        best = next(ranked_spans(readings, Calibration(), MAX_ANSWER_PIECES))
        # Whole words, as the transformers pipeline gives them.
        low, high = (pieces.word_to_chars(pieces.token_to_word(i)) for i in (best.first, best.last))
        return context[low[0] : high[1]].strip(), float(best.log_span - min(nulls))


class TinyRoberta(SpanReader):
    """The most accurate reader of its size, which can also refuse."""

    def __init__(self, n_threads: int) -> None:
        super().__init__("deepset/tinyroberta-squad2", n_threads)


class Stack:
    """BM25 and sentence embeddings find passages, a cross-encoder ranks, and tinyroberta reads."""

    N_FOUND, N_READ = 10, 3

    def __init__(self, passages: Sequence[str], n_threads: int) -> None:
        self._passages, self._index = passages, MemoryIndex(passages)
        self._embedder = Transformer(
            "sentence-transformers/all-MiniLM-L6-v2", "AutoModel", n_threads
        )
        self._ranker = Transformer(
            "cross-encoder/ms-marco-MiniLM-L6-v2", "AutoModelForSequenceClassification", n_threads
        )
        self._reader = TinyRoberta(n_threads)
        self._vectors = np.array([self._embed(passage) for passage in passages])

    def ask(self, question: str) -> tuple[str, float, list[int]]:
        """Return the best answer, its score, and the positions of the passages as ranked."""
        nearest = np.argsort(-self._vectors @ self._embed(question))[: self.N_FOUND]
        relevance = {
            found: self._ranker.first_output(question, self._passages[found]).item()
            for found in {*self._index.search(question, self.N_FOUND), *nearest.tolist()}
        }
        ranked = sorted(relevance, key=relevance.__getitem__, reverse=True)
        spans = {
            at: self._reader.read(question, self._passages[at]) for at in ranked[: self.N_READ]
        }
        score, answer = max((relevance[at] + margin, span) for at, (span, margin) in spans.items())
        return answer, score, ranked

    def _embed(self, text: str) -> np.ndarray:
        vector = self._embedder.first_output(text).mean(axis=0)
        return vector / np.linalg.norm(vector)


def _export(name: str, head: str, path: Path) -> None:
    import torch
    import transformers
    from onnxruntime.quantization import quantize_dynamic

    class Outputs(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = getattr(transformers, head).from_pretrained(
                name, attn_implementation="eager"
            )

        def forward(self, ids: torch.Tensor, types: torch.Tensor) -> tuple[torch.Tensor, ...]:
            has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1
            segments = {"token_type_ids": types} if has_segments else {}
            return self.model(input_ids=ids, **segments).to_tuple()

    with replacing(path) as temporary, warnings.catch_warnings(action="ignore"):
        sample = torch.full((1, 9), 5), torch.zeros(1, 9, dtype=torch.long)
        axes = {name: {1: "length"} for name in ("ids", "types")}
        torch.onnx.export(
            Outputs().eval(),
            sample,
            temporary,
            input_names=[*axes],
            dynamic_axes=axes,
            dynamo=False,
        )
        quantize_dynamic(temporary, temporary)
