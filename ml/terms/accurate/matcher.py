"""A BERT bi-encoder that compares a wording with standard terms, as wholes and character by character."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus
from torch.nn.utils.rnn import pad_sequence

from ml.neural.device import device
from ml.neural.split_bert import SplitBert, mean_of_tokens

SHARPNESS = 10.0
SIMILARITIES = 3


class Lesson(NamedTuple):
    """A wording, the names of its standard terms, and names that the cheap stage takes for them."""

    text: str
    right: tuple[str, ...]
    rivals: tuple[str, ...]


class Encoded(NamedTuple):
    """Unit vectors of the whole and of each token, and each token's share in the meaning. One text or a batch."""

    whole: Tensor
    tokens: Tensor
    shares: Tensor

    @staticmethod
    def batch(texts: Sequence[Encoded]) -> Encoded:
        return Encoded(
            *(pad_sequence(list(part), batch_first=True).to(device()).float() for part in zip(*texts, strict=True))
        )


class Matcher(nn.Module):
    def __init__(self, bert: SplitBert) -> None:
        super().__init__()
        self.bert = bert
        self.upper = bert.new_upper()
        self.importance = nn.Parameter(torch.zeros(bert.width))
        self.mix = nn.Parameter(torch.ones(SIMILARITIES))

    def forward(self, texts: Sequence[str]) -> Encoded:
        states, mask = self.upper(self.bert.states(texts))
        shares = (states @ self.importance).float().masked_fill(~mask, -torch.inf).softmax(1)
        return Encoded(normalize(mean_of_tokens(states, mask)), normalize(states, dim=2) * mask[..., None], shares)

    def encode_each(self, texts: list[str]) -> list[Encoded]:
        """Unpadded and in half precision, for keeping."""
        batch = self(texts)
        lengths = batch.tokens.any(2).sum(1).tolist()
        return [
            Encoded(*(part.to("cpu", torch.float16) for part in (whole, tokens[:length], shares[:length])))
            for whole, tokens, shares, length in zip(*batch, lengths, strict=True)
        ]

    def loss(self, lessons: list[Lesson]) -> Tensor:
        """Each right name has to beat the other lessons' names, and one rival drawn for each lesson."""
        chance = random.Random(int(torch.randint(2**31, ())))
        rivals = {chance.choice(lesson.rivals) for lesson in lessons if lesson.rivals}
        names = sorted(rivals.union(*(lesson.right for lesson in lessons)))
        found = similarities(self([lesson.text for lesson in lessons]), self(names))
        scores = SHARPNESS * (found.float() * self.mix).sum(2)
        is_right = torch.tensor([[name in lesson.right for name in names] for lesson in lessons], device=device())
        wrong = scores.masked_fill(is_right, -1e4).logsumexp(1, keepdim=True)
        return ((softplus(wrong - scores) * is_right).sum(1) / is_right.sum(1)).mean()


def similarities(wordings: Encoded, names: Encoded) -> Tensor:
    """Wordings by names by three: the wholes' cosine, how well the name covers the wording, and the reverse."""
    tokens = torch.einsum("wid,njd->wnij", wordings.tokens, names.tokens)
    wording_covered = (tokens.max(3).values * wordings.shares[:, None]).sum(2)
    name_covered = (tokens.max(2).values * names.shares[None]).sum(2)
    return torch.stack([wordings.whole @ names.whole.T, wording_covered, name_covered], 2)
