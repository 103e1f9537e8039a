"""What the shared loop needs to know about a capability. Each capability's app registers one when it is ready."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from clinic.accounts.roles import Permission
from ml.contract import Example, Json

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Capability:
    name: str
    title: StrOrPromise
    # The name of a URL that takes a track's id.
    queue_url: str
    # An output on one line. Two outputs with the same description are the same answer.
    describe: Callable[[Json], str]
    # How many items a worker answers before it lets a waiting job go first.
    chunk_size: int
    # Text that a model wrote is a draft that someone may be editing, so a new release does not write it again.
    writes_text: bool = False
    # A doctor confirms every answer, flagged or not.
    always_review: bool = False
    decided_by: Permission = Permission.REVIEW
    # Makes what a new installation starts with. Every `setup` calls it.
    prepare: Callable[[], None] = lambda: None
    metric_names: Mapping[str, object] = field(default_factory=dict)
    # For expert studies: the input line made from a confirmed example, and what raters read above the two texts.
    study_input: Callable[[Example], Json] = lambda example: example.input
    study_prompt: Callable[[Json], str] = lambda line: line["text"]


CAPABILITIES: dict[str, Capability] = {}


def register(capability: Capability) -> None:
    CAPABILITIES[capability.name] = capability
