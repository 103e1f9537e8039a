import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ml.contract import Example
from ml.messages import InputError


def read_jsonl(file: Path, to_example: Callable[[Any], Example], bad_line: str) -> list[Example]:
    """An example for each line that is not blank. If `to_example` raises, `bad_line` names the line and the file."""
    examples = []
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if line.strip():
            try:
                examples.append(to_example(json.loads(line)))
            except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
                raise InputError(bad_line, line=number, file=file.name) from error
    return examples
