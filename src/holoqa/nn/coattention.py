"""The default network: question and passage are each read again in the light of the other."""

import torch
from torch import Tensor, nn

from holoqa.nn.blocks import Convolution, Fusion, QuestionFusion, Recurrence
from holoqa.nn.encoder import PairEncoder
from holoqa.nn.layers import AttentionPool, Doubt, Mask, Prediction, attend, lowered, point
from holoqa.nn.token_input import TokenInput
from holoqa.reading.batch import Batch, Side

N_COMMON = 2048  # vector tables begin with their commonest words


class CoattentionReader(PairEncoder):
    """Marks the answer in a passage, and says whether there is one.

    A BiLSTM costs three times as much as a convolution, so the passage gets only one.
    """

    def __init__(self, tokens: TokenInput, width: int, dropout: float) -> None:
        super().__init__(tokens, width, dropout, Convolution)
        offsets = torch.zeros(N_COMMON + 1, width)
        self.tuning = nn.Embedding.from_pretrained(offsets, freeze=False, padding_idx=N_COMMON)
        self.read_question = Recurrence(width, dropout)
        self.pool_question = AttentionPool(width)
        self.fuse_question = QuestionFusion(width, dropout)
        self.read = Recurrence(width, dropout)
        self.fuse_passage = Fusion(width, dropout, summarised=False)
        self.reread_question = Recurrence(width, dropout)
        self.repool_question = AttentionPool(width)
        self.fuse_again = QuestionFusion(width, dropout)
        self.refine = Convolution(width, dropout)
        self.start = nn.Linear(width, width)
        self.end = nn.Linear(2 * width, width)
        self.doubt = Doubt(width)

    def forward(self, batch: Batch, question_mask: Mask, passage_mask: Mask) -> Prediction:
        """Read a batch of tensors."""
        question, early = self.encode_pair(batch, question_mask, passage_mask)
        question = self.read_question(question, question_mask)
        memory = self.dropout(question)
        summary = self.pool_question(memory, question_mask)
        middle = self.read(self.fuse_question(early, memory, question_mask, summary), passage_mask)

        question = self.fuse_passage(question, middle, passage_mask)
        question = self.reread_question(question, question_mask)
        memory = self.dropout(question)
        summary = self.repool_question(memory, question_mask)
        late = self.refine(self.fuse_again(middle, memory, question_mask, summary), passage_mask)

        passage, scale = self.dropout(late), self.width**-0.5
        start = point(passage, self.start(summary) * scale, passage_mask)
        answer = attend(start[:, None].to(passage.dtype), passage, None)
        end = point(passage, self.end(torch.cat([summary, answer], dim=-1)) * scale, passage_mask)
        answerable = self.doubt.answerable(start, end, summary, answer)
        states = question, early, middle, late
        return Prediction(start.log_softmax(-1), end.log_softmax(-1), answerable, states)

    def embed(self, side: Side) -> Tensor:
        """Tune the commonest words' vectors after projection, where that takes fewer weights."""
        return super().embed(side) + lowered(self.tuning(side.words.clamp(max=N_COMMON)))
