"""Misjudgment inspection by inconsistency: an answer is suspect when repeating the conversion changes it."""

from collections.abc import Sequence

import torch

from ml.terms.paper.classifiers import Converter
from ml.terms.paper.converters import Answer, Name, convert

MAX_INCONSISTENCY = 0.05
HETEROGENEOUS = ("STC-C", "STC-CNER", "STC-CC")


def ocmh_members(members: int) -> list[Name]:
    """Number 0 is the model under inspection, or the STC-C inside it."""
    return [Name(kind, number) for number in range(1, members + 1) for kind in HETEROGENEOUS]


def with_dropout(converter: Converter, texts: Sequence[str], times: int, seed: int) -> list[list[Answer]]:
    """Neuron random deactivation (NRD): the same model's answers, with dropout left on."""
    torch.manual_seed(seed)
    converter.train()
    repeats = [convert(converter, texts) for _ in range(times)]
    converter.eval()
    return repeats


def is_suspect(answer: Answer, repeats: Sequence[Answer]) -> bool:
    return sum(other != answer for other in repeats) / len(repeats) > MAX_INCONSISTENCY


def rates(flagged: Sequence[bool], right: Sequence[bool]) -> dict[str, float | None]:
    """The check rate, and the wrong detection rate (None if nothing was wrong)."""
    caught = [flag for flag, is_right in zip(flagged, right, strict=True) if not is_right]
    return {
        "ckr": round(sum(flagged) / len(flagged), 4),
        "wdr": round(sum(caught) / len(caught), 4) if caught else None,
    }
