"""The first layers of the small readers, which question and passage share."""

from dataclasses import replace

from torch import Tensor, nn

from holoqa.nn.blocks import Convolution, Recurrence
from holoqa.nn.layers import Mask, SequenceDropout, attend, lowered
from holoqa.nn.token_input import TokenInput
from holoqa.reading.batch import Batch, Side


class PairEncoder(nn.Module):
    """Projects each token, and adds its features and the words of the other text that it is like.

    :param block: The kind of block that then gives a token its context.
    """

    def __init__(
        self, tokens: TokenInput, width: int, dropout: float, block: type[Convolution | Recurrence]
    ) -> None:
        super().__init__()
        self.tokens, self.width = tokens, width
        self.dropout = SequenceDropout(dropout)
        self.project = nn.Linear(tokens.dim, width, bias=False)
        self.project_extras = nn.Linear(tokens.extra_width, width) if tokens.extra_width else None
        self.align = nn.Linear(width, width)
        self.project_aligned = nn.Linear(width, width, bias=False)
        self.input_norm = nn.LayerNorm(width)
        self.encode = block(width, dropout)

    def encode_pair(
        self, batch: Batch, question_mask: Mask, passage_mask: Mask
    ) -> tuple[Tensor, Tensor]:
        """Return the question's and the passage's states, each ``(batch, length, width)``."""
        question, passage = self.embed(batch.question), self.embed(batch.passage)
        affinity = self.align(passage).relu() @ self.align(question).relu().transpose(1, 2)
        # Each side is projected where that is cheap: on the question's few tokens.
        in_question = attend(affinity, self.project_aligned(question), question_mask)
        in_passage = self.project_aligned(attend(affinity.transpose(1, 2), passage, passage_mask))
        return (
            self.encode(self._input(batch.question, question + in_passage), question_mask),
            self.encode(self._input(batch.passage, passage + in_question), passage_mask),
        )

    def embed(self, side: Side) -> Tensor:
        """Return the projected tokens, ``(batch, length, width)``."""
        side = replace(side, vectors=self.dropout(side.vectors))
        return lowered(self.tokens(side, onto=self.project.weight.T))

    def _input(self, side: Side, states: Tensor) -> Tensor:
        if self.project_extras is not None:
            states = states + self.project_extras(self.tokens.extras(side))
        return self.input_norm(states)
