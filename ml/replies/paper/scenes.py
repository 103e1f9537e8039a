"""What the network sees of a consultation, and batches of that as tensors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch.nn.utils.rnn import pad_sequence

from ml.neural.device import device
from ml.replies.dialogue import ACTIONS, CHAT, DOCTOR, PATIENT, Turn
from ml.replies.findings import everyday_names, mentions
from ml.replies.grounding import Grounding

WINDOW, WINDOW_TURNS = 96, 3
STATE_SLOTS, KEYWORD_SLOTS, TRIPLE_SLOTS, TRIPLE_LENGTH = 3, 2, 6, 10
MAX_CHARACTERS, MAX_KEYWORDS = 3000, 200
# Control characters, which turns never hold. The first three have fixed ids.
PAD, UNKNOWN, END = "\0", "\1", "\2"
SPEAKERS = {PATIENT: "\3", DOCTOR: "\4"}


@dataclass(frozen=True)
class Scene:
    """`window` is the end of the consultation. What went before it comes in through `state` and `triples`."""

    window: Sequence[str] = (END,)
    earlier_state: Sequence[str] = ()
    state: Sequence[str] = ()
    triples: Sequence[str] = ()
    reply: str = ""
    keywords: Sequence[str] = ()
    action: str = CHAT


def scene(turns: Sequence[Turn], grounding: Grounding, reply: str = "", action: str = CHAT) -> Scene:
    window: list[str] = []
    for turn in reversed(turns[-WINDOW_TURNS:]):
        if (room := WINDOW - sum(map(len, window)) - 1) > 0:
            window.insert(0, SPEAKERS[turn.role] + turn.text[-room:])
    latest = {mention.name for mention in mentions(turns[-1].text, everyday_names(), by_doctor=False)}
    by_tail = {triple.tail: triple for triple in reversed(grounding.triples)}
    return Scene(
        window=window,
        earlier_state=[name for name in grounding.present if name not in latest],
        state=grounding.present[::-1],
        triples=[f"{triple.tail} {triple.head}" for triple in grounding.triples if by_tail[triple.tail] is triple],
        reply=reply,
        keywords=list(dict.fromkeys(mention.name for mention in mentions(reply, everyday_names(), by_doctor=True))),
        action=action,
    )


@dataclass(frozen=True)
class Text:
    """Padded rows. Copying compares `codes`, so a character that has no id can still be copied."""

    ids: torch.Tensor
    codes: torch.Tensor

    @property
    def present(self) -> torch.Tensor:
        return self.codes > 0


@dataclass(frozen=True)
class Batch:
    window: Text
    turns: Text
    triples: Text
    reply: Text
    earlier_state: torch.Tensor
    state: torch.Tensor
    keywords: torch.Tensor
    action: torch.Tensor


@dataclass
class Vocabulary:
    """Single characters in code order, and names of findings, so it spells out no record. Keyword 0 is none."""

    characters: str
    keywords: list[str]
    _ids: dict[str, int] = field(init=False)

    def __post_init__(self) -> None:
        self._ids = {character: number for number, character in enumerate(self.characters)}

    @classmethod
    def of(cls, scenes: Sequence[Scene]) -> Vocabulary:
        characters = Counter("".join(scene.reply for scene in scenes))
        common = {character for character, count in characters.most_common(MAX_CHARACTERS) if count > 1}
        keywords = Counter(name for scene in scenes for name in [*scene.state, *scene.keywords])
        return cls(
            PAD + UNKNOWN + END + "".join([*SPEAKERS.values(), *sorted(common)]),
            ["", *sorted(name for name, _ in keywords.most_common(MAX_KEYWORDS))],
        )

    def batch(self, scenes: Sequence[Scene]) -> Batch:
        triples = [t[:TRIPLE_LENGTH] for s in scenes for t in [*s.triples, *[""] * TRIPLE_SLOTS][:TRIPLE_SLOTS]]
        return Batch(
            window=self.text(["".join(scene.window) for scene in scenes]),
            turns=self.text([t for scene in scenes for t in [*[""] * WINDOW_TURNS, *scene.window][-WINDOW_TURNS:]]),
            triples=self.text(triples),
            reply=self.text([scene.reply + END for scene in scenes]),
            earlier_state=self._slots([scene.earlier_state for scene in scenes], STATE_SLOTS),
            state=self._slots([scene.state for scene in scenes], STATE_SLOTS),
            keywords=self._slots([scene.keywords for scene in scenes], KEYWORD_SLOTS),
            action=torch.tensor([ACTIONS.index(scene.action) for scene in scenes], device=device()),
        )

    def text(self, rows: Sequence[str]) -> Text:
        ids = [torch.tensor([self._ids.get(character, ord(UNKNOWN)) for character in row or PAD]) for row in rows]
        codes = [torch.tensor(list(map(ord, row or PAD))) for row in rows]
        return Text(*(pad_sequence(numbers, batch_first=True).to(device()) for numbers in (ids, codes)))

    def _slots(self, rows: Sequence[Sequence[str]], count: int) -> torch.Tensor:
        known = [[self.keywords.index(name) for name in row if name in self.keywords] for row in rows]
        return torch.tensor([[*row, *[0] * count][:count] for row in known], device=device())
