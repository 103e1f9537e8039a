"""Reconstructions of the converters that write their answer: by character (STC-TSG) or by term (STC-LSG)."""

from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from ml.neural.device import device
from ml.neural.split_bert import SplitBert, mean_of_tokens
from ml.terms.paper.classifiers import Converter, Pair

WIDTH = 256
MAX_STEPS = 100
# The first symbols. An answer starts with END as well.
END, COMMA, SPECIAL = 0, 1, 2
IGNORED = -100


class _Generator(Converter):
    """A GRU decoder that attends to the term. `spellings` has each standard term's symbols."""

    def __init__(self, bert: SplitBert, terms: Sequence[str], spellings: list[tuple[int, ...]]) -> None:
        super().__init__(bert, terms)
        self.spellings = spellings
        self.spelt = {spelling: index for index, spelling in enumerate(spellings)}
        symbols = max(map(max, spellings)) + 1
        self.read = nn.Linear(bert.width, WIDTH)
        self.symbols = nn.Embedding(symbols, WIDTH)
        self.decoder = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.output = nn.Linear(2 * WIDTH, symbols)

    def loss(self, pairs: list[Pair]) -> Tensor:
        answers = [[s for label in sorted(pair.labels) for s in (COMMA, *self.spellings[label])][1:] for pair in pairs]
        written = pad_sequence([torch.tensor([END, *a, END]) for a in answers], True, IGNORED).to(device())
        logits, _ = self._decode(written[:, :-1].clamp(min=0), *self._read([pair.text for pair in pairs]))
        return cross_entropy(logits.transpose(1, 2), written[:, 1:], reduction="sum") / len(pairs)

    def probabilities(self, texts: list[str]) -> Tensor:
        """1 for each standard term that greedy decoding writes. What is not a standard term is dropped."""
        memory, mask, state = self._read(texts)
        written = [torch.full((len(texts), 1), END, device=device())]
        ended = torch.zeros_like(written[0], dtype=torch.bool)
        while len(written) <= MAX_STEPS and not ended.all():
            logits, state = self._decode(written[-1], memory, mask, state)
            written.append(logits.argmax(2))
            ended |= written[-1] == END
        answers = torch.cat(written[1:], 1).tolist()
        return self.targets([Pair(text, self._parse(answer)) for text, answer in zip(texts, answers, strict=True)])

    def _read(self, texts: list[str]) -> tuple[Tensor, Tensor, Tensor]:
        states, mask = self.encode(texts)
        memory = self.read(self.dropout(states))
        return memory, mask, mean_of_tokens(memory, mask).tanh()[None]

    def _decode(self, written: Tensor, memory: Tensor, mask: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        decoded, state = self.decoder(self.symbols(written), state.float())
        attended = scaled_dot_product_attention(decoded, memory, memory, mask[:, None])
        return self.output(self.dropout(torch.cat([decoded, attended], 2))), state

    def _parse(self, answer: list[int]) -> frozenset[int]:
        parts: list[tuple[int, ...]] = [()]
        for symbol in takewhile(lambda symbol: symbol != END, answer):
            if symbol == COMMA:
                parts.append(())
            else:
                parts[-1] += (symbol,)
        return frozenset(self.spelt[part] for part in parts if part in self.spelt)


class StcTsg(_Generator):
    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        symbols = {character: index for index, character in enumerate(sorted(set("".join(terms))), SPECIAL)}
        super().__init__(bert, terms, [tuple(symbols[character] for character in term) for term in terms])


class StcLsg(_Generator):
    def __init__(self, bert: SplitBert, terms: Sequence[str]) -> None:
        super().__init__(bert, terms, [(SPECIAL + index,) for index in range(len(terms))])
