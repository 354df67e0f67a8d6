"""Teach a small language model to ask questions, and ask it about every kind of passage."""

import random
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import torch
import typer
from records import Question, Record, read_records, write_records
from transformers import AutoTokenizer, T5ForConditionalGeneration

from holoqa.text.sentences import Span, sentence_spans

# How often each is asked for. A loose question has few of its sentence's words.
STYLES = {"close": 0.3, "loose": 0.34, "search": 0.14, "unanswerable": 0.22}
SEPARATOR = " | "
MAX_PROMPT, MAX_OUTPUT = 128, 34  # pieces
RATE, TEMPERATURE, TOP_K = 0.001, 0.85, 12
DEVICE, PRECISION = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float)


def prompt(record: Record, sentences: Sequence[Span], focus: int) -> str:
    """Return a sentence after its headings and the end of the sentence before it."""
    text, body, (start, end) = record.text, record.body_start, sentences[focus]
    heading = record.document if record.source in ("squad", "search") else text[: min(body, start)]
    before = text[max(sentences[focus - 1][0], body) : start] if focus else ""
    return f"{heading[-100:]} * {before[-140:]} * {text[start:end][:400]}"


def demonstrations(record: Record) -> Iterator[tuple[str, str]]:
    """Yield a prompt, and the answer with its question, for each question that a person wrote."""
    sentences = sentence_spans(record.text)
    words = [_words(record.text[start:end]) for start, end in sentences]
    for question in record.questions:
        asked = _words(question.text)
        if question.answer:
            focus = sum(end <= question.answer[0] for _, end in sentences[:-1])
            style = "close" if len(asked & words[focus]) > len(asked) / 2 else "loose"
            style = "search" if record.source == "search" else style
            answer = " ".join(record.text[slice(*question.answer)].split()[:7])
        else:
            focus = max(range(len(words)), key=lambda index: len(asked & words[index]))
            style, answer = "unanswerable", "none"
        yield f"{style}: {prompt(record, sentences, focus)}", answer + SEPARATOR + question.text


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}


class Generator:
    """A T5 model that writes an answer and then its question."""

    def __init__(self, name: str) -> None:
        self.model = T5ForConditionalGeneration.from_pretrained(name, dropout_rate=0).to(DEVICE)
        self.tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        self.tokenizer.enable_truncation(MAX_PROMPT)
        self.tokenizer.enable_padding(pad_to_multiple_of=8)

    def fit(self, batches: Sequence[Sequence[tuple[str, str]]]) -> None:
        """Fine-tune for one epoch on batches of prompts and outputs."""
        optimiser = torch.optim.AdamW(self.model.parameters(), RATE, fused=True)
        with ThreadPoolExecutor(2) as pool:
            encoded = pool.map(lambda batch: [*map(self._ids, zip(*batch, strict=True))], batches)
            for step, pair in enumerate(encoded):
                inputs, outputs = (ids.to(DEVICE, non_blocking=True) for ids in pair)
                outputs = outputs[:, :MAX_OUTPUT].masked_fill(outputs[:, :MAX_OUTPUT] == 0, -100)
                with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
                    loss = self.model(inputs, inputs != 0, labels=outputs, use_cache=False).loss
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1)
                optimiser.param_groups[0]["lr"] = RATE * min(
                    (step + 1) / 30, 1 - step / len(batches)
                )
                optimiser.step()
                optimiser.zero_grad()
                if step % 100 == 0:
                    print(f"step {step} of {len(batches)}: loss {loss.item():.3f}")

    @torch.no_grad()
    def write(self, batches: Sequence[Sequence[str]], seconds: float) -> Iterator[str]:
        """Yield an output for each prompt until the time is up; "" if it did not end."""
        model, deadline = self.model.to(PRECISION).eval(), time.monotonic() + seconds
        with ThreadPoolExecutor(1) as pool:
            for ids in pool.map(self._ids, batches):
                outputs = model.generate(
                    ids.to(DEVICE),
                    attention_mask=ids.to(DEVICE) != 0,
                    do_sample=True,
                    temperature=TEMPERATURE,
                    top_k=TOP_K,
                    max_new_tokens=MAX_OUTPUT,
                )
                ended = (outputs == model.config.eos_token_id).any(1, keepdim=True)
                yield from self.tokenizer.decode_batch((outputs * ended).tolist())
                if time.monotonic() > deadline:
                    return pool.shutdown(cancel_futures=True)

    def _ids(self, texts: Sequence[str]) -> torch.Tensor:
        return torch.tensor([one.ids for one in self.tokenizer.encode_batch_fast(texts)])


def _by_length[Item: tuple](items: list[Item], size: int) -> list[tuple[Item, ...]]:
    """Cut tuples that begin with a prompt into batches of like length, in any order."""
    batches = list(batched(sorted(items, key=lambda item: len(item[0])), size))  # noqa: B911
    return random.sample(batches, len(batches))


def main(
    gathered: Path,
    out: Path,
    model: str = "google/flan-t5-small",
    n_demonstrations: int = 200_000,
    n_prompts: int = 760_000,
    batch_size: int = 8192,
    seconds: float = float("inf"),
) -> None:
    """Add generated questions to the records in GATHERED, for at most SECONDS."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for every length
    random.seed(0)
    torch.manual_seed(0)
    records, generator = read_records(gathered), Generator(model)
    written = [one for one in records if one.source in ("squad", "search", "stories", "tables")]
    pairs = [pair for one in written if not one.held_out for pair in demonstrations(one)]
    generator.fit(_by_length(random.sample(pairs, n_demonstrations), max(batch_size // 32, 8)))

    places = []
    for record in records:
        sentences = sentence_spans(record.text)
        places += [
            (record, sentences, focus)
            for focus, (start, end) in enumerate(sentences)
            if end > record.body_start and end - start > 25 and record.source != "tables"
        ]
    styles = random.choices([*STYLES], [*STYLES.values()], k=n_prompts)
    repeated = random.sample(places, len(places)) * (1 + n_prompts // len(places))
    jobs = [
        (f"{style}: {prompt(*place)}", *place)
        for style, place in zip(styles, repeated, strict=False)
    ]
    batches = _by_length(jobs, batch_size)
    outputs = generator.write([[job[0] for job in batch] for batch in batches], seconds)
    ordered = (job for batch in batches for job in batch)
    for output, (asked, record, sentences, focus) in zip(outputs, ordered, strict=False):
        answer, _, text = output.partition(SEPARATOR)
        start = record.text.find(answer, *sentences[focus])
        if len(text) < 12 or any(text == other.text for other in record.questions):
            continue
        if asked.startswith("unanswerable"):
            record.questions.append(Question(text, "generated", None))
        elif start >= 0:
            record.questions.append(Question(text, "generated", (start, start + len(answer))))
    write_records(records, out)


if __name__ == "__main__":
    typer.run(main)
