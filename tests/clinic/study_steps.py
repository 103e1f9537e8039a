"""Making and rating studies in tests. Text A of pair 7 is 甲7 and its Text B is 乙7."""

import re

from clinic.scoring import actions
from clinic.scoring.models import Choice
from tests.clinic.steps import csv_file, run_jobs


def sheet_of(count):
    return "\n".join(["文本A,文本B", *(f"甲{number},乙{number}" for number in range(1, count + 1))])


def draft_study(owner, raters, sheet, size=100, rubric=None):
    design = actions.Design("试评", "哪个好？", raters, rubric)
    names = {"first_column": "SYSTEM-ONE", "second_column": "SYSTEM-TWO"}
    study = actions.create_sheet_study(actor=owner, design=design, size=size, file=csv_file(sheet), **names)
    run_jobs()
    study.refresh_from_db()
    return study


def opened(study):
    actions.open_study(actor=study.owner, study=study)
    study.refresh_from_db()
    return study


def closed(study):
    actions.close_study(actor=study.owner, study=study)
    run_jobs()
    study.refresh_from_db()
    return study


def judge(study, rater, outcomes, **notes):
    """A letter for each pair, in the order of their numbers: Win, Tie, Lose, ? for cannot judge, - for no answer."""
    for rating, letter in zip(study.ratings.filter(rater=rater).order_by("pair__number"), outcomes, strict=True):
        for_first, for_second = (Choice.RIGHT, Choice.LEFT) if rating.swapped else (Choice.LEFT, Choice.RIGHT)
        if choice := {"W": for_first, "T": Choice.TIE, "L": for_second, "?": Choice.CANNOT_JUDGE}.get(letter):
            actions.rate(
                actor=rater, study=study, position=rating.position, notes=actions.Notes(**notes), choice=choice
            )


def html(response):
    """The page without its CSRF tokens and its time to sign-out, which differ on every request."""
    return re.sub(r'\b[A-Za-z0-9]{64}\b|data-seconds-left="[^"]*"', "", response.content.decode())


def shown(client, study, position):
    page = html(client.get(f"/studies/{study.pk}/rate/{position}/"))
    return tuple(re.findall(r'<p class="text" id="(?:left|right)">(.*?)</p>', page))
