"""Other ways to put a question, and false premises made from true ones."""

import random
import re
from collections import defaultdict, deque
from itertools import groupby

from holoqa.reading.annotated import Annotated
from holoqa.text.tokens import Labels
from holoqa.text.words import FUNCTION_WORDS
from holoqa.training.data import casual

# What a search box is given in place of a question word.
_ASKED_FOR = {
    "when": ("date", "year", "time", ""),
    "where": ("location", "place", ""),
    "why": ("reason",),
    "how many": ("number of", "number of", ""),
    "how much": ("amount", "cost", ""),
    "how long": ("length", "duration"),
    "how often": ("frequency",),
}
_FIRST_PERSON = {"are you": "am I", "you are": "I am", "your": "my", "you": "I"}
_N_KEPT = 60  # of each kind, so that a swap stays near the topic


def restyle(question: str, generator: random.Random) -> str:
    """Put a question as written, casually, or as keywords, whether or not it has an answer."""
    if generator.random() < 0.6:
        question = re.sub(
            rf"\b({'|'.join(_FIRST_PERSON)})\b", lambda m: _FIRST_PERSON[m[0]], question
        )
    draw = generator.random()
    if draw < 0.12:
        return _keywords(question, generator)
    return casual(question) if draw < 0.24 else question


def _keywords(question: str, generator: random.Random) -> str:
    words = [word for word in question.rstrip("? ").split() if word.lower() not in FUNCTION_WORDS]
    if not 2 <= len(words) <= 7 or re.search(r"(?i)\bwho|\bhow (?!many|much|long|often)", question):
        return question
    cut = generator.randrange(len(words)) * (generator.random() < 0.4)
    words = [word for word in words[cut:] + words[:cut] if word not in ("long", "often")]
    for opening, nouns in _ASKED_FOR.items():
        if question.lower().startswith(opening):
            noun = generator.choice(nouns)
            words = [noun, *words] if noun.endswith("of") else [*words, noun]
    query = " ".join(words).strip()
    query = query.lower() if generator.random() < 0.6 else query
    return f"What is {query}?" if generator.random() < 0.6 else query  # as a collection asks it


class Swapper:
    """Replaces a name, number, date or noun of a question with one from earlier questions."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._seen: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_N_KEPT))

    def swap(self, question: Annotated, context: str, generator: random.Random) -> str | None:
        """Return a question about something that ``context`` does not mention, if there is one."""
        context, options = context.lower(), []
        for kind, start, end in self._mentions(question):
            mention = question.text[start:end]
            if mention.lower() in context:
                self._seen[kind].append(mention)
                other = generator.choice(self._seen[kind])
                if mention.isdecimal() and generator.random() < 0.7:
                    other = str(
                        abs(int(mention) + generator.choice((-10, -3, -2, -1, 1, 2, 5, 20)))
                    )
                if not any(word[:5] in context for word in other.lower().split()):
                    swapped = question.text[:start] + other + question.text[end:]
                    options += [swapped] * (1 if kind.startswith("NN") else 3)
        return generator.choice(options) if options else None

    def _mentions(self, question: Annotated) -> list[tuple[str, int, int]]:
        """Return the kind, start and end of each entity, and of each noun not being asked for."""
        tokens, found = question.tokens, []

        def kind_of(index: int) -> str:
            pos, ent = (
                self._labels[s][t] for s, t in zip(("pos", "ent"), tokens.tags[index], strict=False)
            )
            is_asked_for = index < 5 and tokens.lowered[0] in ("what", "which", "in", "how")
            if pos == "CD" or (ent and tokens.words[index].istitle() and index):
                return f"{ent} {pos == 'CD'}"
            return pos if pos == "NNP" or (pos in ("NN", "NNS") and not is_asked_for) else ""

        for kind, run in groupby(range(len(tokens.words)), kind_of):
            if kind:
                indices = list(run)
                found.append((kind, tokens.starts[indices[0]], tokens.ends[indices[-1]]))
        return found
