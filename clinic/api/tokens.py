"""Making and revoking API tokens. Only a signed-in person can make one: a token cannot make another."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from knox.models import AuthToken

from clinic.accounts.actions import audit
from clinic.accounts.models import User
from clinic.api.models import Token
from ml.messages import InputError, gettext_noop

MAX_TOKENS = 20


def tokens_of(user: User) -> QuerySet[Token]:
    """Those that still work. A new password ends the earlier ones."""
    hers = Token.objects.filter(secret__user=user, secret__created__gte=user.password_changed)
    return hers.filter(secret__expiry__gt=timezone.now()).select_related("secret")


@transaction.atomic
def create_token(*, actor: User, name: str, days: int) -> str:
    """Returns the secret, which cannot be shown again."""
    if tokens_of(actor).count() >= MAX_TOKENS:
        raise InputError(gettext_noop("You have %(count)s tokens. Revoke one first."), count=MAX_TOKENS)
    hashed, secret = AuthToken.objects.create(actor, timedelta(days=days))
    audit(actor, "create_token", Token.objects.create(secret=hashed, name=name), days=days)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    if token.secret.user_id != actor.pk:
        raise PermissionDenied
    audit(actor, "revoke_token", token)
    token.secret.delete()
