"""A small recurrent reader that attends to the question, and then to the passage itself."""

from torch import nn

from holoqa.nn.blocks import Fusion, Recurrence
from holoqa.nn.encoder import PairEncoder
from holoqa.nn.layers import AttentionPool, Doubt, Mask, Prediction, attend, point
from holoqa.nn.token_input import TokenInput
from holoqa.reading.batch import Batch


class FusionReader(PairEncoder):
    """Marks the answer in a passage, and says whether there is one."""

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__(tokens, width, dropout, Recurrence)
        self.encode_question = Recurrence(width, dropout)
        self.pool_question = AttentionPool(width)
        self.fuse_question = Fusion(width, dropout, summarised=True)
        self.read = Recurrence(width, dropout)
        self.fuse_self = Fusion(width, dropout, summarised=False)
        self.pointers = nn.Linear(width, 2 * width)
        self.doubt = Doubt(width)

    def forward(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question, passage = self.encode_pair(batch, question_mask, passage_mask)
        question = self.dropout(self.encode_question(question, question_mask))
        summary = self.pool_question(question, question_mask)
        passage = self.fuse_question(passage, question, question_mask, summary)
        passage = self.read(passage, passage_mask)
        passage = self.dropout(self.fuse_self(passage, passage, passage_mask))

        queries = (self.pointers(summary) * self.width**-0.5).split([self.width] * 2, dim=-1)
        start, end = (point(passage, query, passage_mask) for query in queries)
        answer = attend(start[:, None].to(passage.dtype), passage, None)
        answerable = self.doubt.answerable(start, end, summary, answer)
        return Prediction(start.log_softmax(-1), end.log_softmax(-1), answerable)
