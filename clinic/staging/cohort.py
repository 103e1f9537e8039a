"""A set of records in figures. Markers and the confusion matrix count confirmed stages only."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import quantiles

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.review.models import Item, State
from clinic.staging.cards import Level, group_name, levels
from clinic.staging.models import Entry, Source
from clinic.staging.stages import group_of
from ml.contract import Json
from ml.staging.groups import STAGES, stage_of
from ml.staging.markers import MARKERS

BANDS = {"0": _("0 or occult"), **{stage: stage for stage in STAGES}, "": _("No stage")}


def countable_entries(user: User) -> QuerySet[Entry]:
    """A doctor may review every record, and so count them all."""
    if Permission.REVIEW in user.permissions:
        return Entry.objects.all()
    return Entry.objects.filter(source__in=Source.visible_to(user))


def _band(group: str) -> str:
    return stage_of(group) or ("0" if group else "")


def _stage_keys(answer: str) -> list[str]:
    """Whole outputs hold their evidence, and are much slower to load."""
    return [f"{answer}__output__{key}" for key in ("stage", "substage")]


def _suggested_band(stage: str | None, substage: object) -> str:
    return stage or ("" if substage is None else "0")


class Cohort:
    """A record that is uploaded again, under the same id or failing that in the same row, counts once."""

    def __init__(self, entries: QuerySet[Entry], limits: Mapping[str, float]) -> None:
        self.limits = limits
        self.pending: Counter[str] = Counter()
        self.groups: dict[str, Counter[str]] = defaultdict(Counter)
        self.pairs: Counter[tuple[str, str]] = Counter()
        self.levels: dict[tuple[str, str], list[Level]] = defaultdict(list)
        entries = entries.filter(source__ready=True, item__isnull=False)
        records = {(item, name or row) for item, name, row in entries.values_list("item", "identifier", "row")}
        counts = Counter(item for item, _name in records)
        self.total = len(records)
        items = Item.objects.filter(pk__in=entries.values("item"))

        pending = items.exclude(state__in=[State.CONFIRMED, State.WAITING])
        for pk, *suggested in pending.values_list("pk", *_stage_keys("suggestion")):
            self.pending[_suggested_band(*suggested)] += counts[pk]
        confirmed = items.filter(state=State.CONFIRMED).values_list(
            "pk", "decision__answer__output", "suggestion__output__markers", *_stage_keys("decision__shown")
        )
        for pk, output, markers, *suggested in confirmed:
            band = _band(group_of(output))
            self.groups[band][group_of(output)] += counts[pk]
            self.pairs[band, _suggested_band(*suggested)] += counts[pk]
            for level in levels(markers, limits):
                self.levels[level.name, band] += [level] * counts[pk]
        self.confirmed = self.pairs.total()

    @property
    def agreement(self) -> float | None:
        return sum(self.pairs[band, band] for band in BANDS) / self.confirmed if self.confirmed else None

    @property
    def distribution(self) -> list[Json]:
        counts = {band: self.groups[band].total() for band in BANDS}
        return [
            {
                "name": name,
                "count": counts[band],
                "share": counts[band] / self.confirmed if self.confirmed else None,
                "width": counts[band] / (max(counts.values()) or 1),
                "groups": [(group_name(group), n) for group, n in sorted(self.groups[band].items()) if group],
                "pending": self.pending[band],
            }
            for band, name in BANDS.items()
        ]

    @property
    def matrix(self) -> list[Json]:
        """A row for each confirmed stage. A cell's shade is its share of the row."""
        return [
            {
                "name": name,
                "cells": [
                    {"count": count, "right": suggested == band, "share": count / (self.groups[band].total() or 1)}
                    for suggested in BANDS
                    for count in [self.pairs[band, suggested]]
                ],
            }
            for band, name in BANDS.items()
        ]

    @property
    def markers(self) -> list[Json]:
        return [
            {
                "name": name,
                "unit": marker.unit,
                "upper": f"{self.limits[name]:g}",
                "cells": [_summary(self.levels[name, stage]) for stage in STAGES],
            }
            for name, marker in MARKERS.items()
        ]


def _summary(measured: Sequence[Level]) -> Json | None:
    if not measured:
        return None
    values = [level.measurement.value for level in measured]
    quartiles = quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    low, median, high = (f"{round(value, 2):.10g}" for value in quartiles)
    raised = sum(level.raised for level in measured)
    return {"median": median, "low": low, "high": high, "raised": raised, "count": len(values)}
