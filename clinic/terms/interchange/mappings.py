import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from clinic.review import datasets
from clinic.review.models import AnswerLabel, Label, Vocabulary

_GAPS = re.compile(r"[\s\x00-\x1f\ufeff]+")


@dataclass(frozen=True)
class Mapping:
    """With no `labels`, a doctor has found that no standard term fits."""

    wording: str
    labels: list[Label]
    decided: date


def one_line(text: str) -> str:
    """Codes in both formats allow single spaces only."""
    return _GAPS.sub(" ", text).strip()


def confirmed_mappings(vocabulary: Vocabulary) -> tuple[list[Mapping], int]:
    """The mappings, oldest first, and how many are left out.

    Left out are those to a proposed or retired term, and wordings that hold an identifier: these files are made to
    leave the installation, and come from everybody's uploads.
    """
    confirmed = datasets.confirmed(vocabulary.track)
    # Read first, so that a decision made meanwhile cannot pass for one without terms.
    rows = list(confirmed.order_by("item").values_list("item__text", "answer", "created"))
    label_ids = defaultdict(list)
    links = AnswerLabel.objects.filter(label__vocabulary=vocabulary, answer__author__isnull=False)
    for answer, label_id in links.values_list("answer", "label"):
        label_ids[answer].append(label_id)
    active, zone = vocabulary.active_labels().only("term", "code").in_bulk(), timezone.get_current_timezone()
    mappings = [
        Mapping(one_line(text), [active[pk] for pk in label_ids[answer]], created.astimezone(zone).date())
        for text, answer, created in rows
        if one_line(text) and all(pk in active for pk in label_ids[answer]) and "**" not in text
    ]
    return mappings, len(rows) - len(mappings)
