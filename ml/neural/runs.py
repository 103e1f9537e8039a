"""Dividing a run's progress between its parts, and reading its options."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from ml.contract import Progress, Run
from ml.messages import InputError, gettext_noop

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

UNKNOWN_OPTION = gettext_noop("This method has no setting called %(name)s. It has: %(names)s.")
NOT_POSITIVE = gettext_noop("The setting %(name)s must be a number above zero, such as %(example)s.")


def part_of(run: Run, start: float, end: float) -> Run:
    """A run whose progress from 0 to 1 shows as `start` to `end`."""

    def report(progress: Progress) -> None:
        run.report(replace(progress, done=start + (end - start) * progress.done))

    return replace(run, report=report)


def reporter(run: Run, stage: str) -> Callable[[float], None]:
    return lambda done: run.report(Progress(stage, done))


def with_options[Settings: DataclassInstance](settings: Settings, options: Mapping[str, str]) -> Settings:
    """A dataclass of positive numbers, with the fields that `options` names replaced."""
    values = asdict(settings)
    for name, text in options.items():
        if name not in values:
            raise InputError(UNKNOWN_OPTION, name=name, names=", ".join(values))
        try:
            value = type(values[name])(text)
        except ValueError:
            value = 0
        if not 0 < value < math.inf:
            raise InputError(NOT_POSITIVE, name=name, example=values[name])
        values[name] = value
    return replace(settings, **values)
