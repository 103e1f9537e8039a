"""From what was typed or stood in a row to the engine's input line, the same way for both."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from clinic.review.actions.items import digest
from ml.contract import Json
from ml.identifiers import mask
from ml.messages import InputError
from ml.staging import markers

DETAILS = ("edition", "year", "age", "smoker", "family_history")


def input_line(
    text: str, details: Mapping[str, str], marker_cells: Mapping[str, str], known: Sequence[str] = ()
) -> Json:
    """Identifiers are masked here, so no item, model or reviewer has them.

    `marker_cells` is by header, and `known` are the patient's name and numbers as other columns give them.
    """
    given = {"text": text, **{name: details.get(name, "") for name in DETAILS}}
    line: Json = {
        name: mask("\n".join(value.strip().splitlines()), known) for name, value in given.items() if value.strip()
    }
    measured: Json = {}
    for header, cell in marker_cells.items():
        name = str(markers.marker_named(header))
        try:
            if measurement := markers.parse(header, cell):
                measured[name] = asdict(measurement)
        except InputError:
            measured[name] = "?"  # The engine leaves it out, and tells the doctor so.
    return line | ({"markers": measured} if measured else {})


def key_of(line: Json) -> str:
    """Identical lines are one item: reviewed once, and on one side of the held-out split."""
    return digest(json.dumps(line, sort_keys=True))
