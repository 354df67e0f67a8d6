"""The peer: DistilBERT fine-tuned on SQuAD, as int8 on ONNX Runtime, from text to answer."""

import warnings
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from holoqa.reading.calibration import Calibration
from holoqa.reading.spans import Reading, ranked_spans
from holoqa.storage import cache_folder, replacing

NAME = "distilbert/distilbert-base-cased-distilled-squad"
WINDOW, OVERLAP, MAX_ANSWER_PIECES = 384, 128, 30
MAX_LOGIT = 30  # less this, logits can be decoded as log-probabilities and still compare


class DistilBert:
    """Answers one question at a time, unpadded, which is its fastest way on a CPU."""

    def __init__(self, n_threads: int) -> None:
        import onnxruntime  # after holoqa, which turns its telemetry off

        self.path = cache_folder() / "distilbert-int8.onnx"
        if not self.path.exists():
            _export(self.path)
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
        self._tokenizer = Tokenizer.from_pretrained(NAME)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def ask(self, question: str, context: str) -> str:
        """Return the best span of ``context``."""
        head = self._tokenizer.encode(question).ids  # with [CLS] and [SEP]
        pieces = self._tokenizer.encode(context, add_special_tokens=False)
        ids, room = pieces.ids, WINDOW - len(head) - 1
        readings = []
        for first in range(0, max(len(ids) - OVERLAP, 1), room - OVERLAP):
            window = slice(first, first + room)
            inputs = {"ids": np.array([head + ids[window] + head[-1:]])}
            start, end = (row[0, len(head) : -1] for row in self._session.run(None, inputs))
            readings.append(Reading(window, start - MAX_LOGIT, end - MAX_LOGIT, 0.0))
        best = next(ranked_spans(readings, Calibration(), MAX_ANSWER_PIECES))
        # Whole words, as the transformers pipeline gives them.
        first_word, last_word = map(pieces.token_to_word, (best.first, best.last))
        return context[pieces.word_to_chars(first_word)[0] : pieces.word_to_chars(last_word)[1]]


def _export(path: Path) -> None:
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForQuestionAnswering

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = AutoModelForQuestionAnswering.from_pretrained(
                NAME, attn_implementation="eager"
            )

        def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            output = self.model(input_ids=ids)
            return output.start_logits, output.end_logits

    with replacing(path) as temporary, warnings.catch_warnings(action="ignore"):
        sample = (torch.ones(1, 9, dtype=torch.long),)
        axes = {"ids": {1: "length"}}
        torch.onnx.export(
            Logits().eval(), sample, temporary, input_names=["ids"], dynamic_axes=axes, dynamo=False
        )
        quantize_dynamic(temporary, temporary)
