import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ml.messages import InputError


def read_jsonl[Item](file: Path, to_item: Callable[[Any], Item], bad_line: str) -> list[Item]:
    """An item for each line that is not blank. If `to_item` raises, `bad_line` names the line and the file."""
    items = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if line.strip():
            try:
                items.append(to_item(json.loads(line)))
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError, InputError) as error:
                raise InputError(bad_line, line=number, file=file.name) from error
    return items
