"""The network's modules: the BiGRU, the state tracker and action policy, the knowledge gate, and VHRED's latent."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.replies.dialogue import ACTIONS
from ml.replies.paper.scenes import KEYWORD_SLOTS, STATE_SLOTS, TRIPLE_SLOTS, Batch

NEVER = -1e4
# The share of training replies that are decoded from the posteriors' samples. The rest get the priors' expectations,
# which is all that drafting has.
POSTERIOR_SHARE = 0.25


def masked_mean(vectors: Tensor, present: Tensor) -> Tensor:
    return (vectors * present[..., None]).sum(-2) / present.sum(-1, keepdim=True).clamp(min=1)


def attend(queries: Tensor, memory: Tensor, present: Tensor) -> Tensor:
    scores = queries @ memory.transpose(1, 2) / memory.shape[-1] ** 0.5
    return scores.masked_fill(~present[:, None], NEVER).softmax(-1) @ memory


def divergence(posterior: Tensor, prior: Tensor) -> Tensor:
    """KL per example, between categorical distributions given as logits."""
    q, p = posterior.log_softmax(-1), prior.log_softmax(-1)
    return (q.exp() * (q - p)).flatten(1).sum(1)


class BiGru(nn.Module):
    """Reversing each row by hand gives what packed sequences would, and is much quicker on a CPU."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.onward, self.backward = (nn.GRU(size, size // 2, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, present: Tensor) -> Tensor:
        places = present.sum(1, keepdim=True) - 1 - torch.arange(present.shape[1], device=present.device)
        mirror = places.clamp(min=0)[..., None]
        backward = self.backward(vectors.gather(1, mirror.expand_as(vectors)))[0]
        return torch.cat([self.onward(vectors)[0], backward.gather(1, mirror.expand_as(backward))], -1)


class Slots(nn.Module):
    """A GRU that decodes a fixed number of keywords: equations 3, 4, 6 and 9."""

    def __init__(self, given: int, size: int, keywords: int, count: int) -> None:
        super().__init__()
        self.count = count
        self.start, self.cell, self.out = nn.Linear(given, size), nn.GRUCell(size, size), nn.Linear(size, keywords)

    def forward(
        self, given: Tensor, table: Tensor, *, sample: bool, follow: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Logits and embeddings, of samples or of expectations. `follow` holds another network's embeddings."""
        hidden = self.start(given).tanh()
        logits, vectors = [], [torch.zeros_like(hidden)]
        for slot in range(self.count):
            hidden = self.cell(vectors[-1], hidden)
            logits.append(self.out(hidden))
            vectors.append(choose(logits[-1], sample) @ table if follow is None else follow[:, slot])
        return torch.stack(logits, 1), torch.stack(vectors[1:], 1)


def choose(logits: Tensor, sample: bool) -> Tensor:
    return functional.gumbel_softmax(logits, hard=True) if sample else logits.softmax(-1)


@dataclass(frozen=True)
class Intent:
    """Embeddings of the patient's state, the action and its keywords; the prior's logits of `actions`; the loss."""

    state: Tensor
    action: Tensor
    keywords: Tensor
    actions: Tensor
    loss: Tensor | float = 0.0


class Tracker(nn.Module):
    """The patient-state tracker and the doctor-action policy, each with a prior and a posterior: equations 2 to 10."""

    def __init__(self, size: int, keywords: int) -> None:
        super().__init__()
        self.keywords, self.actions = nn.Embedding(keywords, size), nn.Embedding(len(ACTIONS), size)
        self.state_encoder = BiGru(size)
        self.state_prior, self.state_posterior = (Slots(n * size, size, keywords, STATE_SLOTS) for n in (2, 3))
        self.action_prior, self.action_posterior = (nn.Linear(3 * size, len(ACTIONS)) for _ in range(2))
        self.keyword_prior, self.keyword_posterior = (Slots(n * size, size, keywords, KEYWORD_SLOTS) for n in (3, 4))

    def forward(
        self, batch: Batch, memory: Tensor, context: Tensor, reply: Tensor | None, action: Tensor | None
    ) -> Intent:
        """`reply` is given in training alone. `action` is one that the decoder must follow."""
        table = self.keywords.weight
        before = torch.cat([context, self._encode(self.keywords(batch.earlier_state))], -1)

        def action_logits(tracked: Tensor) -> Tensor:
            attended = attend(tracked[:, None], memory, batch.window.present)[:, 0]
            return self.action_prior(torch.cat([tracked, context, attended], -1))

        _, state = self.state_prior(before, table, sample=False)
        tracked = self._encode(state)
        actions = action_logits(tracked)
        act = actions.softmax(-1) @ self.actions.weight if action is None else self.actions(action)
        _, keywords = self.keyword_prior(torch.cat([tracked, context, act], -1), table, sample=False)
        expected = torch.stack([tracked, act, keywords.mean(1)])
        if reply is None:
            return Intent(expected[0], expected[1], expected[2], actions)

        state_logits, state = self.state_posterior(torch.cat([before, reply], -1), table, sample=True)
        tracked = self._encode(state)
        act_logits = self.action_posterior(torch.cat([context, tracked, reply], -1))
        act = choose(act_logits, sample=True) @ self.actions.weight
        given = torch.cat([tracked, context, act], -1)
        keyword_logits, keywords = self.keyword_posterior(torch.cat([given, reply], -1), table, sample=True)
        loss = (
            divergence(state_logits, self.state_prior(before, table, sample=False, follow=state)[0])
            + divergence(act_logits, actions)
            + divergence(keyword_logits, self.keyword_prior(given, table, sample=False, follow=keywords)[0])
            # Without labels, a small corpus leaves the latent variables meaningless.
            + functional.cross_entropy(state_logits.transpose(1, 2), batch.state, reduction="none").sum(1)
            + functional.cross_entropy(act_logits, batch.action, reduction="none")
            + functional.cross_entropy(keyword_logits.transpose(1, 2), batch.keywords, reduction="none").sum(1)
        )
        from_posterior = torch.rand_like(loss)[:, None] < POSTERIOR_SHARE
        mixed = torch.where(from_posterior, torch.stack([tracked, act, keywords.mean(1)]), expected)
        return Intent(mixed[0], mixed[1], mixed[2], actions, loss)

    def _encode(self, state: Tensor) -> Tensor:
        return self.state_encoder(state, torch.ones_like(state[..., 0], dtype=torch.bool)).mean(1)


class KnowledgeGate(nn.Module):
    """Equations 11 to 13: each triple and the context are pooled to a scalar, and two layers weigh the triples."""

    def __init__(self) -> None:
        super().__init__()
        count = TRIPLE_SLOTS + 1
        self.weigh = nn.Sequential(nn.Linear(count, 2 * count), nn.ReLU(), nn.Linear(2 * count, count), nn.Sigmoid())

    def forward(self, triples: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """The selected knowledge, and each triple's weight."""
        weights = self.weigh(torch.cat([triples, context[:, None]], 1).mean(-1))[:, :TRIPLE_SLOTS]
        return (weights[..., None] * triples).sum(1), weights


class GaussianLatent(nn.Module):
    """VHRED's. Outside training it gives the prior's mean."""

    def __init__(self, size: int, latent: int = 16) -> None:
        super().__init__()
        self.prior, self.posterior = nn.Linear(size, 2 * latent), nn.Linear(2 * size, 2 * latent)
        self.out = nn.Linear(latent, size)

    def forward(self, context: Tensor, reply: Tensor | None) -> tuple[Tensor, Tensor | float]:
        prior = _normal(self.prior(context))
        if reply is None:
            return self.out(prior.mean), 0.0
        posterior = _normal(self.posterior(torch.cat([context, reply], -1)))
        return self.out(posterior.rsample()), torch.distributions.kl_divergence(posterior, prior).sum(1)


def _normal(parameters: Tensor) -> torch.distributions.Normal:
    mean, spread = parameters.float().chunk(2, -1)
    return torch.distributions.Normal(mean, functional.softplus(spread) + 1e-4)
