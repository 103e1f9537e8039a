"""The paper's network, and its baselines as configurations of it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.replies.paper.parts import NEVER, BiGru, GaussianLatent, KnowledgeGate, Tracker, attend, masked_mean
from ml.replies.paper.scenes import END, TRIPLE_SLOTS, UNKNOWN, WINDOW_TURNS, Batch, Text

SIZE, HIDDEN, DROPOUT = 128, 256, 0.2
POSTERIOR_READS = 32
TRACKER_WEIGHT = 0.5
# Characters without an id share the probability of UNKNOWN, so perplexity gains nothing from a small vocabulary.
UNKNOWN_CHARACTERS = 20_000


@dataclass(frozen=True)
class Architecture:
    """A `hierarchical` encoder reads turn by turn, and its decoder has no attention. `tracks` also brings copying."""

    hierarchical: bool = False
    latent: bool = False
    tracks: bool = False
    knowledge: bool = False


ARCHITECTURES = {
    "paper": Architecture(tracks=True, knowledge=True),
    "no-knowledge": Architecture(tracks=True),
    "seq2seq": Architecture(),
    "hred": Architecture(hierarchical=True),
    "vhred": Architecture(hierarchical=True, latent=True),
}


@dataclass(frozen=True)
class Encoded:
    """`memory` is what the decoder attends to and copies from: one vector for each of the `codes`."""

    condition: Tensor
    memory: Tensor
    codes: Tensor
    actions: Tensor | None
    loss: Tensor | float


class Network(nn.Module):
    def __init__(self, architecture: Architecture, characters: int, keywords: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.embedding, self.dropout = nn.Embedding(characters, SIZE), nn.Dropout(DROPOUT)
        nn.init.normal_(self.embedding.weight, std=SIZE**-0.5)
        self.encoder = BiGru(SIZE)
        self.turn_encoder = nn.GRU(SIZE, SIZE, batch_first=True) if architecture.hierarchical else None
        self.latent = GaussianLatent(SIZE) if architecture.latent else None
        self.tracker = Tracker(SIZE, keywords) if architecture.tracks else None
        self.gate = KnowledgeGate() if architecture.knowledge else None
        self.triple_encoder = nn.Linear(SIZE, SIZE) if architecture.knowledge else None
        self.condition = nn.Linear(
            SIZE * (1 + architecture.latent + 3 * architecture.tracks + architecture.knowledge), SIZE
        )
        self.start, self.decoder = nn.Linear(SIZE, HIDDEN), nn.GRU(SIZE, HIDDEN, batch_first=True)
        # From the decoder's state: its part of the output, and queries to attend and to copy with.
        self.heads, self.attended = nn.Linear(HIDDEN, 3 * SIZE), nn.Linear(SIZE, SIZE)
        self.norm, self.bias = nn.LayerNorm(SIZE), nn.Parameter(torch.zeros(characters))
        self.copy_bias = nn.Linear(HIDDEN, 3)
        self.copy_bias.bias.data = torch.tensor([1.0, 3.0, 2.0])

    def encode(self, batch: Batch, *, teach: bool = False, action: Tensor | None = None) -> Encoded:
        """The reply is read only to `teach` the posteriors."""
        size, codes = len(batch.action), batch.window.codes
        if self.turn_encoder:
            turns = masked_mean(self._read(batch.turns), batch.turns.present).view(size, WINDOW_TURNS, SIZE)
            context = self.turn_encoder(turns)[0][:, -1]
            memory, codes = context[:, None], codes[:, :1]
        else:
            memory = self._read(batch.window)
            context = masked_mean(memory, batch.window.present)
        reply = None
        if teach and (self.latent or self.tracker):
            opening = Text(batch.reply.ids[:, :POSTERIOR_READS], batch.reply.codes[:, :POSTERIOR_READS])
            reply = masked_mean(self._read(opening), opening.present)

        parts, actions = [context], None
        loss: Tensor | float = 0.0
        if self.latent:
            latent, loss = self.latent(context, reply)
            parts.append(latent)
        if self.tracker:
            intent = self.tracker(batch, memory, context, reply, action)
            parts += [intent.state, intent.action, intent.keywords]
            actions, loss = intent.actions, TRACKER_WEIGHT * intent.loss
        if self.gate and self.triple_encoder:
            characters = self.triple_encoder(self._embed(batch.triples.ids)).tanh().view(size, TRIPLE_SLOTS, -1, SIZE)
            triples = masked_mean(characters, batch.triples.present.view(size, TRIPLE_SLOTS, -1))
            selected, weights = self.gate(triples, context)
            parts.append(selected)
            memory = torch.cat([memory, (characters * weights[..., None, None]).flatten(1, 2)], 1)
            codes = torch.cat([codes, batch.triples.codes.view(size, -1)], 1)
        return Encoded(self.condition(self.dropout(torch.cat(parts, -1))).tanh(), memory, codes, actions, loss)

    def decode(
        self, encoded: Encoded, ids: Tensor, codes: Tensor, hidden: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Logits to generate and to copy the character after each of `ids`, and the state to go on from.

        `codes` are those of the same characters, after that of the one before them.
        """
        hidden = self.start(encoded.condition).tanh()[None] if hidden is None else hidden
        states, hidden = self.decoder(self._embed(ids) + encoded.condition[:, None], hidden)
        states = self.dropout(states)
        output, query, copy_query = self.heads(states).chunk(3, -1)
        present = encoded.codes > 0
        output = self.norm(output + self.attended(attend(query, encoded.memory, present)))
        generate = functional.linear(output, self.embedding.weight, self.bias)
        if not self.tracker:
            return generate, generate[..., :0], hidden
        # A place is likelier to be copied when the one or two characters before it are those just written.
        source = functional.pad(encoded.codes, (2, 0))[:, None]
        follows_one = source[..., 1:-1] == codes[:, 1:, None]
        follows_two = follows_one & (source[..., :-2] == codes[:, :-1, None])
        base, one, two = self.copy_bias(states).chunk(3, -1)
        copy = copy_query @ encoded.memory.transpose(1, 2) / SIZE**0.5 + base + one * follows_one + two * follows_two
        return generate, copy.masked_fill(~present[:, None], NEVER), hidden

    def surprise(self, batch: Batch, encoded: Encoded) -> Tensor:
        """Each reply's negative log-likelihood. Generating and copying share one normaliser: equations 14 to 16."""
        reply = batch.reply
        ids = functional.pad(reply.ids[:, :-1], (1, 0), value=ord(END))
        generate, copy, _ = self.decode(encoded, ids, functional.pad(reply.codes[:, :-1], (2, 0), value=-1), None)
        generated = generate.gather(2, reply.ids[..., None])
        generated = generated - (reply.ids == ord(UNKNOWN))[..., None] * math.log(UNKNOWN_CHARACTERS)
        copied = copy.masked_fill(encoded.codes[:, None, : copy.shape[2]] != reply.codes[..., None], NEVER)
        total = torch.cat([generate.logsumexp(2, keepdim=True), copy], 2).logsumexp(2)
        return ((total - torch.cat([generated, copied], 2).logsumexp(2)) * reply.present).sum(1)

    def _embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids) * SIZE**0.5)

    def _read(self, text: Text) -> Tensor:
        return self.encoder(self._embed(text.ids), text.present)
