from collections.abc import Sequence
from typing import Any

from axes.utils import reset as unlock
from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from clinic.accounts.models import SYSTEM_USERNAME, AuditEntry, User, people
from clinic.accounts.roles import Permission, Role
from ml.messages import InputError, gettext_noop


def authorise(actor: User, *any_of: Permission) -> None:
    if actor.permissions.isdisjoint(any_of):
        raise PermissionDenied


def audit(actor: User, action: str, subject: models.Model, **detail: Any) -> None:
    AuditEntry.objects.create(
        actor=actor, action=action, subject=f"{subject._meta.label_lower}:{subject.pk}", detail=detail
    )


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
def create_user(*, actor: User, username: str, password: str, roles: Sequence[str], name: str = "") -> User:
    authorise(actor, Permission.ADMINISTER)
    user = User.objects.create_user(username=username, password=password, name=name, roles=list(roles))
    audit(actor, "create_user", user, roles=user.roles)
    return user


@transaction.atomic
def update_user(*, actor: User, user: User, name: str, roles: Sequence[str], is_active: bool) -> None:
    authorise(actor, Permission.ADMINISTER)
    if user == actor and not (is_active and Role.ADMIN in roles):
        raise InputError(gettext_noop("You cannot disable yourself or give up your own administrator role."))
    User.objects.filter(pk=user.pk).update(name=name, roles=list(roles), is_active=is_active)
    audit(actor, "update_user", user, roles=list(roles), is_active=is_active)


@transaction.atomic
def set_password(*, actor: User, user: User, password: str) -> None:
    if user != actor:
        authorise(actor, Permission.ADMINISTER)
    user.set_password(password)
    user.save(update_fields=["password"])
    unlock(username=user.username)
    audit(actor, "set_password", user)
