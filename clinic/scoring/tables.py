"""A closed study as tables. The results page shows some of them, and the workbook holds them all."""

from collections.abc import Iterator

from django.db.models import F
from django.utils.translation import gettext as _

from clinic.accounts.models import User
from clinic.scoring.models import Choice, Rating, Study
from clinic.scoring.results import most_disputed
from clinic.scoring.verdicts import Tally
from clinic.spreadsheets.contents import Table, Value
from clinic.web.tags import when
from ml.contract import Json


def workbook(study: Study) -> list[Table]:
    results = [outcomes, sign_test, agreement, cohen, sides, disputed]
    return [table(study) for table in (about, *results, ratings, pairs)]


def summaries(study: Study) -> list[tuple[str, Tally, Json]]:
    """Each rater's name, outcomes and other figures, then those of all raters together."""
    raters = _raters(study)
    named = [(str(raters[summary["rater"]]), summary) for summary in _statistics(study)["raters"]]
    named.append((_("All ratings"), _statistics(study)["overall"]))
    return [(name, Tally(**summary["tally"]), summary) for name, summary in named]


def about(study: Study) -> Table:
    rows: list[tuple[str, Value]] = [
        (_("Question"), study.question),
        (_("First source"), study.first_name),
        (_("Second source"), study.second_name),
        (_("Pairs"), study.pairs.count()),
        (_("Pairs whose two texts are the same"), study.pairs.filter(first=F("second")).count()),
        (_("Left out because the first text was empty"), study.first_empty),
        (_("Left out because the second text was empty"), study.second_empty),
        (_("Closed"), when(study.closed)),
        (_("Mode"), study.rubric_name or _("Direct choice")),
        *study.rubric_items,
    ]
    return Table(_("Study"), [_("Study"), study.title], rows)


def outcomes(study: Study) -> Table:
    counts = [_("Win"), _("Tie"), _("Lose")]
    shares = [_("Share of wins"), _("Share of ties"), _("Share of losses")]
    rows = [
        [name, tally.wins, tally.ties, tally.losses, *tally.shares, summary["cannot_judge"], summary["unanswered"]]
        for name, tally, summary in summaries(study)
    ]
    return Table(_("Win-Tie-Lose"), [_("Expert"), *counts, *shares, _("Cannot judge"), _("Not answered")], rows)


def sign_test(study: Study) -> Table:
    tally, test = Tally(**_statistics(study)["pairs"]), _statistics(study)["sign_test"]
    header = [_("Pairs won"), _("Pairs tied"), _("Pairs lost"), "p", *_estimate_header(_("Won, of won and lost"))]
    return Table(_("Sign test"), header, [[tally.wins, tally.ties, tally.losses, test["p"], *_estimate(test)]])


def agreement(study: Study) -> Table:
    names = {
        "fleiss": _("Fleiss' Kappa"),
        "alpha": _("Krippendorff's alpha"),
        "alpha_ordinal": _("Krippendorff's alpha, ordinal"),
    }
    figures = _statistics(study)
    rows = [[name, figures[key]["n"], *_estimate(figures[key])] for key, name in names.items()]
    return Table(_("Agreement"), [_("Measure"), _("Pairs"), *_estimate_header(_("Value"))], rows)


def cohen(study: Study) -> Table:
    raters = _raters(study)
    weights = {"plain": _("Unweighted"), "linear": _("Linear"), "quadratic": _("Quadratic")}
    rows = [
        [" · ".join(str(raters[rater]) for rater in two["raters"]), name, two[key]["n"], *_estimate(two[key])]
        for two in _statistics(study)["cohen"]
        for key, name in weights.items()
    ]
    return Table(_("Cohen's Kappa"), [_("Raters"), _("Weights"), _("Pairs"), *_estimate_header("Kappa")], rows)


def sides(study: Study) -> Table:
    tests = [(name, summary["sides"]) for name, _tally, summary in summaries(study)]
    rows = [[name, test["left"], test["right"], test["p"], *_estimate(test)] for name, test in tests]
    header = [_("Expert"), _("Left"), _("Right"), "p", *_estimate_header(_("Share of left"))]
    return Table(_("Left-right bias"), header, rows)


def disputed(study: Study) -> Table:
    rows = [[pair.number, votes.wins, votes.ties, votes.losses] for pair, votes in most_disputed(study)]
    return Table(_("Most disputed pairs"), [_("Item"), _("Win"), _("Tie"), _("Lose")], rows)


def ratings(study: Study) -> Table:
    """A row for every rater and pair, answered or not. `python -m ml agreement` reads the first three columns."""
    sources = (study.first_name, study.second_name)
    header = [_("Item"), _("Rater"), _("Rating"), _("Name"), _("Position"), _("Shown on the left"), _("Choice")]
    header += [_("Saved at"), _("Comment"), *(f"{_('Reported as unsafe')}: {source}" for source in sources)]
    if study.rubric_items:
        header += [f"{column}: {source}" for column in (_("Points"), _("Items covered")) for source in sources]
    return Table(_("Ratings"), header, _rating_rows(study))


def pairs(study: Study) -> Table:
    rows = study.pairs.order_by("number").values_list("number", "prompt", "first", "second")
    label = _("Either text may have been written by a machine.")
    header = [_("Item"), _("Input"), study.first_name, study.second_name, _("Note")]
    return Table(_("Texts"), header, ([*row, label] for row in rows.iterator()))


def _rating_rows(study: Study) -> Iterator[list[Value]]:
    raters, sources = _raters(study), (study.first_name, study.second_name)
    choices = {choice.value: str(choice.label) for choice in Choice}
    for rating in study.ratings.annotate(number=F("pair__number")).order_by("number", "rater").iterator():
        rater = raters[rating.rater_id]
        row: list[Value] = [rating.number, rater.username, verdict_in_words(rating), rater.name, rating.position]
        row += [sources[rating.swapped], choices.get(rating.choice), when(rating.saved)]
        row += [rating.comment, *map(int, rating.unsafe_by_source)]
        if study.rubric_items and rating.outcome:
            row += map(study.points, rating.ticks_by_source)
            row += ["; ".join(study.rubric_items[index][0] for index in ticks) for ticks in rating.ticks_by_source]
        yield row


def verdict_in_words(rating: Rating) -> str:
    return str(rating.outcome.label if rating.outcome else rating.get_choice_display())


def _estimate_header(value: str) -> list[str]:
    return [value, _("Interval from"), _("Interval to"), _("In plain words")]


def _estimate(estimate: Json) -> list[Value]:
    return [estimate["value"], estimate["low"], estimate["high"], _(estimate["reading"])]


def _statistics(study: Study) -> Json:
    return study.statistics or {}


def _raters(study: Study) -> dict[int, User]:
    return study.raters.in_bulk()
