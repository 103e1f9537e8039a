"""Readable names for the metrics that engines report. One without a name is shown as the engine spells it."""

from django import template
from django.utils.translation import gettext_lazy as _

register = template.Library()

NAMES = {
    "precision": _("Precision"),
    "recall": _("Recall"),
    "f1": "F1",
    "accuracy": _("Whole answer right"),
    "top5_recall": _("Right term in the top five"),
    "unflagged_share": _("Share unflagged"),
    "unflagged_accuracy": _("Unflagged answers right"),
    "wdr_at_30": _("Errors caught by reviewing three in ten"),
    "calibration_error": _("Calibration error"),
}


@register.filter
def metric_name(key: str) -> str:
    return str(NAMES.get(key, key))
