"""What is shown of one record: its evidence, its markers, and how its stage stands."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from django.utils.translation import gettext as _

from clinic.records.marking import Piece, marked
from clinic.review.actions.decisions import standing_opinions
from clinic.review.models import Decision, Item, State
from clinic.staging import stages
from clinic.staging.models import configuration
from ml.contract import Json
from ml.staging import groups
from ml.staging.case import read_case
from ml.staging.markers import MARKERS, Measurement


@dataclass(frozen=True)
class Level:
    """A marker's value beside the hospital's upper limit of normal."""

    name: str
    measurement: Measurement
    upper: float

    @property
    def raised(self) -> bool:
        return self.measurement.raised(self.upper)

    @property
    def value(self) -> str:
        return f"{self.measurement.bound}{self.measurement.value:.10g}"


def levels(found: Json | None, limits: Mapping[str, float]) -> list[Level]:
    """From an output's `markers`. Its own `raised` is by the default limits, so it is not used."""
    return [
        Level(name, Measurement(each["value"], each["unit"], each["bound"]), limits[name])
        for name in MARKERS
        if found and (each := found.get(name))
    ]


def edition_of(item: Item) -> int:
    return (item.suggestion and item.suggestion.output.get("edition")) or read_case(item.input).reading.edition


def group_name(group: str) -> str:
    return _("Occult") if group == "Occult" else group


def status_of(item: Item | None) -> str:
    return str(State(item.state).label) if item else _("No text")


def confirmed_output(item: Item | None) -> Json:
    """Empty until the review has ended, so half of a double review is never shown as the stage."""
    return item.decision.answer.output if item and item.decision and item.state == State.CONFIRMED else {}


@dataclass(frozen=True)
class Card:
    item: Item

    @property
    def suggested(self) -> Json:
        return self.item.suggestion.output if self.item.suggestion else {}

    @property
    def confirmed(self) -> Json:
        return confirmed_output(self.item)

    @cached_property
    def edition(self) -> int:
        return edition_of(self.item)

    @cached_property
    def pieces(self) -> list[Piece]:
        evidence = sorted(self.suggested.get("evidence", []), key=itemgetter("start", "end"))
        return marked(self.item.text, ((each["start"], each["end"], each) for each in evidence))

    @cached_property
    def levels(self) -> list[Level]:
        return levels(self.suggested.get("markers"), configuration().upper_limits)

    @property
    def probabilities(self) -> list[tuple[str, float]]:
        chances = self.suggested.get("probabilities", {})
        return [(stage, chances[stage]) for stage in groups.STAGES if stage in chances]

    @cached_property
    def opinions(self) -> list[Decision]:
        """Empty for the second doctor of a double review, who decides blind."""
        return standing_opinions(self.item) if self.item.state == State.DISPUTED else []

    @property
    def choices(self) -> list[Json]:
        """The form's four rows. An option's `code` is what she types for it."""
        current, known = self.confirmed or self.suggested, groups.CATEGORIES[self.edition]
        rows = [(name, name, known[name.upper()], current.get(name) or "") for name in "tnm"]
        rows.append(("group", "g", tuple(stages.group_choices(self.edition)), stages.group_of(current)))
        return [
            {
                "name": name,
                "key": key,
                "chosen": chosen,
                "options": [{"value": "", "label": "–", "code": f"{key}-"}]
                + [{"value": value, "label": group_name(value), "code": _code(key, value)} for value in values],
            }
            for name, key, values, chosen in rows
        ]


def _code(key: str, value: str) -> str:
    """T2a is t2a, IIIA is g3a, and occult carcinoma is gx."""
    if key != "g":
        return value.lower()
    if stage := groups.stage_of(value):
        return f"g{groups.STAGES.index(stage) + 1}{value.removeprefix(stage).lower()}"
    return "g0" if value == "0" else "gx"
