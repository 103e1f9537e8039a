"""django-axes counts wrong passwords. It gets a keyed hash of the name, since people type passwords there too."""

from collections.abc import Iterable, Mapping

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from clinic.accounts.models import User


def key_of_attempt(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    return _key((credentials or {}).get("username") or "")


def forget_failures(user: User) -> None:
    reset(username=_key(user.username))


def locked_among(users: Iterable[User]) -> set[User]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    totals = recent.values("username").annotate(failures=Sum("failures_since_start"))
    keys = set(totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT).values_list("username", flat=True))
    return {user for user in users if _key(user.username) in keys}


def _key(username: str) -> str:
    # A directory ignores case, so another spelling must not earn more guesses.
    return salted_hmac("lockout", username.lower(), algorithm="sha256").hexdigest()
