"""A text with its tokens, ready to be read."""

from dataclasses import dataclass, replace

from holoqa.reading.batch import Encoded
from holoqa.text.tokens import Tokens

type Range = tuple[int, int]
"""A first token, and the one after the last."""


@dataclass(frozen=True, slots=True)
class Annotated:
    """A question or a context, which can be read any number of times."""

    text: str
    tokens: Tokens
    encoded: Encoded

    def slimmed(self) -> Annotated:
        """Return this without its word vectors, which are most of its size."""
        tokens, encoded = replace(self.tokens, lookup=None), replace(self.encoded, vectors=None)
        return Annotated(self.text, tokens, encoded)

    def covering(self, start: int, end: int) -> Range:
        """Return the tokens that ``text[start:end]`` touches."""
        first = self.tokens.ends.searchsorted(start, "right")
        return int(first), int(self.tokens.starts.searchsorted(end))
