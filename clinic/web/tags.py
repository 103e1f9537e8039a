"""Filters that every template has."""

from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.translation import gettext

register = template.Library()


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return f"{share:.{digits}%}" if isinstance(share, int | float) else "–"


@register.filter
def figure(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else "–" if value is None else str(value)


@register.filter
def when(moment: datetime | None) -> str:
    return timezone.localtime(moment).strftime("%Y-%m-%d %H:%M") if moment else "–"


@register.filter
def translated(literal: str) -> str:
    """For the marked literals that engines return: reasons, stages and notes."""
    return gettext(str(literal)) if literal else ""
