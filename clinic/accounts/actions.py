from collections.abc import Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from clinic.accounts.lockout import forget_failures
from clinic.accounts.models import SYSTEM_USERNAME, AuditEntry, SecondFactor, User, people
from clinic.accounts.roles import Permission, Role
from ml.messages import InputError, gettext_noop


def authorise(actor: User, *any_of: Permission) -> None:
    if actor.permissions.isdisjoint(any_of):
        raise PermissionDenied


def audit(actor: User, action: str, subject: models.Model, **detail: Any) -> None:
    """A new action needs a label in `audit_log.labels`."""
    kind = subject._meta.label_lower
    AuditEntry.objects.create(actor=actor, action=action, subject=f"{kind}:{subject.pk}", kind=kind, detail=detail)


def system_user() -> User:
    """Acts for commands and timers. It cannot sign in, and it is no doctor."""
    defaults = {"is_active": False, "roles": [Role.ADMIN], "password": "!"}
    return User.objects.get_or_create(username=SYSTEM_USERNAME, defaults=defaults)[0]


def first_admin_token() -> str | None:
    """The secret in the link that creates the first account. There is none once an account exists."""
    return None if people().exists() else salted_hmac("first admin", "", algorithm="sha256").hexdigest()


def is_first_admin_token(token: str) -> bool:
    expected = first_admin_token()
    return expected is not None and constant_time_compare(token, expected)


@transaction.atomic
def create_first_admin(*, token: str, username: str, name: str, password: str) -> User:
    """The first account has every role, so that one person can try the whole product."""
    system = User.objects.select_for_update().get(pk=system_user().pk)
    if not is_first_admin_token(token):
        raise PermissionDenied
    return create_user(actor=system, username=username, name=name, password=password, roles=Role.values)


@transaction.atomic
def create_user(
    *, actor: User, username: str, password: str, roles: Sequence[str], name: str = "", temporary: bool = False
) -> User:
    """A temporary password must be changed at the first sign-in."""
    authorise(actor, Permission.ADMINISTER)
    user = User.objects.create_user(
        username=username, password=password, name=name, roles=list(roles), password_is_temporary=temporary
    )
    audit(actor, "create_user", user, roles=user.roles)
    return user


@transaction.atomic
def admit_from_directory(*, username: str, name: str) -> User | None:
    """An account without roles or a password of its own. None if a local account has just taken the name."""
    defaults = {"name": name[:60], "from_directory": True, "password": "!"}
    user, created = User.objects.get_or_create(username=username, defaults=defaults)
    if created:
        audit(system_user(), "create_user", user, roles=[], from_directory=True)
    return user if user.from_directory else None


@transaction.atomic
def update_user(*, actor: User, user: User, name: str, roles: Sequence[str], is_active: bool) -> None:
    authorise(actor, Permission.ADMINISTER)
    if user == actor and not (is_active and Role.ADMIN in roles):
        raise InputError(gettext_noop("You cannot disable yourself or give up your own administrator role."))
    before = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    User.objects.filter(pk=user.pk).update(name=name, roles=list(roles), is_active=is_active)
    if set(roles) != set(before.roles):
        audit(actor, "change_roles", user, roles_before=before.roles, roles_after=list(roles))
    if is_active != before.is_active:
        audit(actor, "enable_user" if is_active else "disable_user", user)
    if name != before.name:
        audit(actor, "rename_user", user, before=before.name, after=name)


@transaction.atomic
def set_password(*, actor: User, user: User, password: str) -> None:
    """A password that somebody else chose is temporary."""
    if user != actor:
        authorise(actor, Permission.ADMINISTER)
    if user.from_directory:
        raise InputError(gettext_noop("This account's password is kept by the hospital's directory."))
    user.set_password(password)
    user.password_changed, user.password_is_temporary = timezone.now(), user != actor
    user.save(update_fields=["password", "password_changed", "password_is_temporary"])
    forget_failures(user)
    audit(actor, "change_password" if user == actor else "reset_password", user)


@transaction.atomic
def unlock(*, actor: User, user: User) -> None:
    """Forget her wrong passwords and wrong codes."""
    authorise(actor, Permission.ADMINISTER)
    forget_failures(user)
    SecondFactor.objects.filter(user=user).update(throttling_failure_count=0, throttling_failure_timestamp=None)
    audit(actor, "unlock", user)


@transaction.atomic
def leave_directory(*, actor: User, user: User) -> None:
    """Make a directory account a local one, which then needs a password."""
    authorise(actor, Permission.ADMINISTER)
    user.from_directory = False
    user.save(update_fields=["from_directory"])
    audit(actor, "leave_directory", user)
