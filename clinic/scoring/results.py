"""A closed study's statistics, and the pairs that deserve a second look."""

from collections import Counter
from dataclasses import asdict
from itertools import combinations

from django.db.models import Prefetch, Q, QuerySet

from clinic.scoring.models import Choice, Outcome, Pair, Rating, Study, outcome_of
from clinic.scoring.verdicts import Tally, pair_tally, votes_by_pair
from ml.contract import Json
from ml.messages import gettext_noop

SCALE = [Outcome.LOSE, Outcome.TIE, Outcome.WIN]
MOST_DISPUTED = 10


def work_out(study: Study) -> Json:
    """What `Study.statistics` holds. Only workers call this, which keeps the libraries out of the web process."""
    from ml import agreement

    names = {rater.pk: rater for rater in study.raters.order_by("pk")}
    outcomes: dict[int, dict[int, Outcome]] = {rater: {} for rater in names}
    choices: dict[int, Counter[str]] = {rater: Counter() for rater in names}
    for pair, rater, choice, swapped in study.ratings.values_list("pair", "rater", "choice", "swapped"):
        choices[rater][choice] += 1
        if outcome := outcome_of(choice, swapped):
            outcomes[rater][pair] = outcome
    ratings = [(pair, rater, outcome) for rater in names for pair, outcome in outcomes[rater].items()]

    def summary(judged: Counter[Outcome], chosen: Counter[str]) -> Json:
        left, right = chosen[Choice.LEFT], chosen[Choice.RIGHT]
        sides = agreement.sign_test(left, right)
        return {
            "tally": asdict(Tally.of(judged)),
            "cannot_judge": chosen[Choice.CANNOT_JUDGE],
            "unanswered": chosen[""],
            "sides": {**asdict(sides), "left": left, "right": right, "reading": _bias(left, right, sides.p)},
        }

    def between(one: int, other: int) -> Json:
        first, second = list(outcomes[one].values()), [outcomes[other].get(pair) for pair in outcomes[one]]
        return {
            "raters": [one, other],
            "plain": asdict(agreement.cohen(first, second, SCALE)),
            "linear": asdict(agreement.cohen(first, second, SCALE, "linear")),
            "quadratic": asdict(agreement.cohen(first, second, SCALE, "quadratic")),
        }

    pairs = pair_tally(study)
    return {
        "pairs": asdict(pairs),
        "sign_test": asdict(agreement.sign_test(pairs.wins, pairs.losses)),
        "raters": [{"rater": rater, **summary(Counter(outcomes[rater].values()), choices[rater])} for rater in names],
        "overall": summary(Counter(outcome for _, _, outcome in ratings), sum(choices.values(), Counter())),
        "fleiss": asdict(agreement.fleiss(ratings)),
        "alpha": asdict(agreement.krippendorff_alpha(ratings)),
        "alpha_ordinal": asdict(agreement.krippendorff_alpha(ratings, SCALE)),
        "cohen": [between(one, other) for one, other in combinations(names, 2)],
    }


def _bias(left: int, right: int, p: float | None) -> str:
    if p is None:
        return gettext_noop("Undefined: neither side was ever preferred.")
    if p >= 0.05:
        return gettext_noop("No sign of a bias")
    return gettext_noop("Favours the left") if left > right else gettext_noop("Favours the right")


def most_disputed(study: Study) -> list[tuple[Pair, Tally]]:
    """By how far apart two ratings of a pair are on average. A win is two steps from a loss, and one from a tie."""

    def spread(votes: Tally) -> float:
        steps = 2 * votes.wins * votes.losses + votes.ties * (votes.wins + votes.losses)
        return steps and steps / (votes.total * (votes.total - 1))

    votes = votes_by_pair(study)
    worst = sorted((pair for pair in votes if spread(votes[pair])), key=lambda pair: (-spread(votes[pair]), pair))
    pairs = _with_ratings(study.pairs.all()).in_bulk(worst[:MOST_DISPUTED])
    return [(pairs[pair], votes[pair]) for pair in worst[:MOST_DISPUTED]]


def reported_unsafe(study: Study) -> QuerySet[Pair]:
    reports = study.ratings.filter(Q(left_unsafe=True) | Q(right_unsafe=True))
    return _with_ratings(study.pairs.filter(pk__in=reports.values("pair")).order_by("number"))


def _with_ratings(pairs: QuerySet[Pair]) -> QuerySet[Pair]:
    return pairs.prefetch_related(Prefetch("ratings", Rating.objects.select_related("rater").order_by("rater")))
