"""What kinds of job exist. Each app registers its own in a module named `handlers`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ml.contract import Json

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from clinic.jobs.work import Work

QUEUES = ("cpu", "predict", "train")

Handler = Callable[["Work"], Json | None]


@dataclass(frozen=True)
class Kind:
    """`clean_up` gets the arguments of a job that failed or was cancelled, in the transaction that ends it."""

    title: StrOrPromise
    queue: str
    handle: Handler
    clean_up: Callable[[Json], None] | None


KINDS: dict[str, Kind] = {}
WARM_UPS: list[tuple[str, Callable[[], None]]] = []
PERIODIC: list[Callable[[], None]] = []


def job_kind(
    name: str, *, title: StrOrPromise, queue: str, clean_up: Callable[[Json], None] | None = None
) -> Callable[[Handler], Handler]:
    """A handler may run again after a crash, so it must be safe to repeat from its last commit."""

    def register(handle: Handler) -> Handler:
        KINDS[name] = Kind(title, queue, handle, clean_up)
        return handle

    return register


def warm_up(queue: str, function: Callable[[], None]) -> None:
    """Workers of the queue call `function` when they start, so that their first job is as quick as the rest."""
    WARM_UPS.append((queue, function))


def periodic(function: Callable[[], None]) -> Callable[[], None]:
    """Called about once a minute by the scheduler, or else by every worker, so it must be safe to run at once."""
    PERIODIC.append(function)
    return function
