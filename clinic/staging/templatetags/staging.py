from django import template

from clinic.staging import cards, stages
from clinic.staging.models import is_enabled
from ml.contract import Json

register = template.Library()
register.simple_tag(is_enabled, name="staging_enabled")
register.filter("confirmed_output", cards.confirmed_output)
register.filter("status", cards.status_of)


@register.inclusion_tag("staging/answer.html")
def answer(output: Json) -> Json:
    """A stage with its T, N and M, or nothing for an answer that is not there."""
    given = output or {}
    return {"output": given, "group": cards.group_name(stages.group_of(given)), "tnm": stages.tnm_of(given)}
