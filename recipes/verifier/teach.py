"""Have a large reader answer every question on its own passage."""

from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import numpy as np
import torch
import typer
from records import read_records, write_records
from torch import Tensor
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

MAX_PIECES, MAX_ANSWER_PIECES = 512, 40
N_ENDS, N_SPANS, MIN_PROBABILITY = 8, 4, 0.03
DEVICE, PRECISION = ("cuda", torch.half) if torch.cuda.is_available() else ("cpu", torch.float)


def decode(start: Tensor, end: Tensor, in_passage: Tensor) -> tuple[Tensor, ...]:
    """Return the log-odds of an answer, and the best spans' first and last pieces and chances.

    :param start: Logits, ``(batch, length)``. The first stands for no answer.
    :returns: ``(batch,)``, and then three of ``(batch, N_SPANS)``.
    """
    both = torch.stack([start, end]).float()
    inside = both.masked_fill(~in_passage, -torch.inf)
    answerable = (inside.logsumexp(-1) - both[..., 0]).mean(0)
    (of_first, of_last), (first, last) = inside.softmax(-1).topk(N_ENDS)
    extra = last[:, None, :] - first[:, :, None]
    chances = (
        of_first[:, :, None] * of_last[:, None, :] * (extra >= 0) * (extra < MAX_ANSWER_PIECES)
    )
    chances, best = chances.flatten(1).topk(N_SPANS)
    chances /= chances.sum(1, keepdim=True).clamp(min=1e-9)
    return answerable, first.gather(1, best // N_ENDS), last.gather(1, best % N_ENDS), chances


@torch.no_grad()
def main(
    generated: Path, out: Path, model: str = "deepset/roberta-base-squad2", batch_size: int = 1024
) -> None:
    """Label the questions in GENERATED, but not those on tables or fields: it reads them badly."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for every length
    records = read_records(generated)
    teacher = AutoModelForQuestionAnswering.from_pretrained(model).to(DEVICE, PRECISION).eval()
    tokenizer = AutoTokenizer.from_pretrained(model).backend_tokenizer
    padding = teacher.config.pad_token_id

    prose = [record for record in records if record.source != "tables"]
    passages = tokenizer.encode_batch([record.text for record in prose])
    asked = [
        (question, passage, ids)
        for record, passage in zip(prose, passages, strict=True)
        for ids in [np.array([passage.ids[-1], *passage.ids[1:]])]  # as the second of a pair
        for question in record.questions
        if question.origin != "template"
    ]
    heads = tokenizer.encode_batch_fast([question.text for question, *_ in asked])
    jobs = [(len(head) + len(job[2]), head, *job) for head, job in zip(heads, asked, strict=True)]
    jobs = sorted((job for job in jobs if job[0] <= MAX_PIECES), key=lambda job: -job[0])

    def collate(batch: tuple) -> tuple[Tensor, Tensor]:
        pieces = np.full((len(batch), min(batch[0][0] // 16 * 16 + 16, MAX_PIECES)), padding)
        in_passage = np.zeros(pieces.shape, bool)
        for row, (length, head, _, _, ids) in enumerate(batch):
            pieces[row, : len(head)], pieces[row, len(head) : length] = head.ids, ids
            in_passage[row, len(head) + 1 : length - 1] = True
        return torch.from_numpy(pieces).to(DEVICE), torch.from_numpy(in_passage).to(DEVICE)

    def store(batch: tuple, outputs: list[list]) -> None:
        for (_, head, question, passage, _), odds, *spans in zip(batch, *outputs, strict=True):
            question.answerable = round(odds, 1)
            for first, last, chance in zip(*spans, strict=True):
                if chance >= MIN_PROBABILITY:
                    low, high = (passage.token_to_chars(at - len(head)) for at in (first, last))
                    question.spans.append((low[0], high[1], round(chance, 2)))

    batches = list(batched(jobs, batch_size))  # noqa: B911
    with ThreadPoolExecutor(1) as pool:  # so that the GPU does not wait for Python
        stored = []
        for batch in batches:
            pieces, in_passage = collate(batch)
            logits = teacher(pieces, pieces != padding)
            outputs = decode(logits.start_logits, logits.end_logits, in_passage)
            stored.append(pool.submit(store, batch, [output.tolist() for output in outputs]))
        for future in stored:
            future.result()
    write_records(records, out)


if __name__ == "__main__":
    typer.run(main)
