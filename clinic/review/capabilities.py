"""What the shared loop needs to know about a capability. Each capability's app registers one when it is ready."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ml.contract import Json

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Capability:
    """`queue_url` names a URL that takes a track's id. `describe` puts an output on one line, and two labelled
    outputs with the same description are the same answer. Text that a model wrote (`writes_text`) is a draft that
    someone may be editing, so a new release does not write it again. `prepare` makes what a new installation
    starts with, and is called by every `setup`.
    """

    name: str
    title: "StrOrPromise"
    queue_url: str
    describe: Callable[[Json], str]
    chunk_size: int
    writes_text: bool = False
    prepare: Callable[[], None] = lambda: None


CAPABILITIES: dict[str, Capability] = {}


def register(capability: Capability) -> None:
    CAPABILITIES[capability.name] = capability
