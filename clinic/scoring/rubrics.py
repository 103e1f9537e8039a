"""The rubric that ships, and rubrics as people type them."""

import re

from django.db.models import QuerySet

from clinic.scoring.models import Rubric
from ml.messages import InputError, gettext_noop

MAX_ITEMS = 40
MAX_NAME_LENGTH = 100
MAX_POINTS = 100

# The paper's appendix is lost. Its text gives the weights and names three items; the others are model-written.
LUNG_CANCER = gettext_noop("Lung cancer case (a reconstruction)")
LUNG_CANCER_ITEMS = [
    ["症状", 2],
    ["病史与危险因素", 3],
    ["体格检查", 3],
    ["实验室检查", 3],
    ["影像学检查", 3],
    ["病理学检查", 3],
    ["分子生物学检测", 2],
    ["诊断", 3],
    ["分期", 3],
    ["治疗方案", 3],
    ["预后评估", 2],
]

_ITEM = re.compile(r"(.*[^\s,，:：])[\s,，:：]+(\d{1,3})\s?分?")


def all_rubrics() -> QuerySet[Rubric]:
    Rubric.objects.get_or_create(owner=None, name=LUNG_CANCER, defaults={"items": LUNG_CANCER_ITEMS})
    return Rubric.objects.select_related("owner").order_by("pk")


def parse_items(text: str) -> list[tuple[str, int]]:
    """An item a line: its name, then its points. Two columns pasted from Excel have that form."""
    items: dict[str, int] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := " ".join(line.split())):
            continue
        if len(line) > MAX_NAME_LENGTH:
            message = gettext_noop("Line %(line)s is longer than %(limit)s characters.")
            raise InputError(message, line=number, limit=MAX_NAME_LENGTH)
        match = _ITEM.fullmatch(line)
        if not match or not 1 <= int(match[2]) <= MAX_POINTS:
            message = gettext_noop("Line %(line)s needs a name, a space, and a whole number from 1 to %(limit)s.")
            raise InputError(message, line=number, limit=MAX_POINTS)
        if match[1] in items:
            raise InputError(gettext_noop("Line %(line)s repeats an earlier item."), line=number)
        items[match[1]] = int(match[2])
    if not 1 <= len(items) <= MAX_ITEMS:
        raise InputError(gettext_noop("A rubric has from 1 to %(limit)s items."), limit=MAX_ITEMS)
    return list(items.items())
