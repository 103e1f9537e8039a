"""What a closed study found. The unit is the pair, because several ratings of one pair are not independent."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Q

from clinic.review.models import ModelVersion
from clinic.scoring.models import Outcome, Study, outcome_of


@dataclass(frozen=True)
class Tally:
    wins: int
    ties: int
    losses: int

    @classmethod
    def of(cls, outcomes: Counter[Outcome]) -> Tally:
        return cls(outcomes[Outcome.WIN], outcomes[Outcome.TIE], outcomes[Outcome.LOSE])

    @property
    def total(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def shares(self) -> list[float | None]:
        return [count / self.total if self.total else None for count in (self.wins, self.ties, self.losses)]

    @property
    def verdict(self) -> Outcome:
        return Outcome.WIN if self.wins > self.losses else Outcome.LOSE if self.losses > self.wins else Outcome.TIE


def votes_by_pair(study: Study) -> dict[int, Tally]:
    """By pair id, for the pairs that somebody judged."""
    votes: dict[int, Counter[Outcome]] = defaultdict(Counter)
    for pair_id, choice, swapped in study.ratings.values_list("pair", "choice", "swapped"):
        if outcome := outcome_of(choice, swapped):
            votes[pair_id][outcome] += 1
    return {pair_id: Tally.of(outcomes) for pair_id, outcomes in votes.items()}


def pair_tally(study: Study) -> Tally:
    """A pair is won if more raters preferred the first source than the second."""
    return Tally.of(Counter(votes.verdict for votes in votes_by_pair(study).values()))


def tally_for(version: ModelVersion, study: Study) -> Tally:
    """The pairs that `version` won, tied and lost, whichever source it was."""
    tally = pair_tally(study)
    return tally if study.first_version_id == version.pk else Tally(tally.losses, tally.ties, tally.wins)


def lost_to(candidate: ModelVersion, live: ModelVersion) -> bool:
    """Whether, in some closed study of the two, the candidate lost more pairs than it won."""
    between = Q(first_version=candidate, second_version=live) | Q(first_version=live, second_version=candidate)
    studies = Study.objects.filter(between, status=Study.Status.CLOSED)
    return any(tally_for(candidate, study).verdict == Outcome.LOSE for study in studies)
