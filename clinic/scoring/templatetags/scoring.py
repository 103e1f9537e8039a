from typing import Any

from django import template
from django.db.models import Q, QuerySet

from clinic.accounts.models import User
from clinic.review.models import ModelVersion
from clinic.scoring import access, tables, verdicts
from clinic.scoring.models import Study
from clinic.web.tags import figure

register = template.Library()
register.filter(tables.verdict_in_words)
register.simple_tag(verdicts.lost_to)


@register.simple_tag
def assigned_studies(user: User) -> QuerySet[Study]:
    return access.assigned_studies(user).order_by("pk")


@register.simple_tag
def studies_of(version: ModelVersion) -> list[tuple[Study, Any, verdicts.Tally | None]]:
    """Each study of a version, with its opponent and, once it is closed, how the version did."""
    return [
        (
            study,
            study.second_name if study.first_version_id == version.pk else study.first_version,
            verdicts.tally_for(version, study) if study.closed else None,
        )
        for study in Study.objects.filter(Q(first_version=version) | Q(second_version=version)).order_by("-pk")
    ]


@register.filter
def statistic(value: object) -> str:
    """A small p is not zero."""
    return "< 0.001" if isinstance(value, float) and 0 < value < 0.001 else figure(value)
