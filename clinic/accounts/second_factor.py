"""The actions on a second factor: time-based codes (RFC 6238) and single-use recovery codes."""

import hashlib
import math
import unicodedata
from base64 import b32encode
from urllib.parse import quote

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import get_random_string
from django_otp.oath import TOTP

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import SecondFactor, User
from clinic.accounts.roles import Permission
from clinic.errors import Conflict
from ml.messages import InputError, gettext_noop

RECOVERY_CODES = 10
UNMISTAKABLE = "abcdefghjkmnpqrstuvwxyz23456789"
WRONG_CODE = gettext_noop("The code is wrong or already used. Check the phone's clock, and try the next code.")


def key_for_typing(key: str) -> str:
    return b32encode(bytes.fromhex(key)).decode()


def key_for_scanning(user: User, key: str) -> str:
    return f"otpauth://totp/Xinglin:{quote(user.username)}?secret={key_for_typing(key)}&issuer=Xinglin"


@transaction.atomic
def enrol(*, actor: User, key: str, code: str) -> list[str]:
    """The code shows that her app has the key. Returns her recovery codes, which cannot be read again."""
    step = _step_of(_plain(code), key, after=-1)
    if step is None:
        raise InputError(WRONG_CODE)
    factor, created = SecondFactor.objects.get_or_create(user=actor, defaults={"key": key, "last_step": step})
    if not created:
        raise Conflict(gettext_noop("This account already has a second factor."))
    audit(actor, "add_second_factor", actor)
    return _new_recovery_codes(factor)


@transaction.atomic
def renew_recovery_codes(*, actor: User) -> list[str]:
    audit(actor, "renew_recovery_codes", actor)
    return _new_recovery_codes(actor.second_factor)


@transaction.atomic
def remove(*, actor: User, user: User) -> None:
    """Where a second factor is compulsory, her next sign-in asks for a new one."""
    if user != actor:
        authorise(actor, Permission.ADMINISTER)
    if SecondFactor.objects.filter(user=user).delete()[0]:
        audit(actor, "remove_second_factor", user)


def verify(*, actor: User, code: str, address: str) -> None:
    """Uses the code up, or refuses it. Each wrong guess doubles the wait before the next."""
    with transaction.atomic():
        factor = SecondFactor.objects.select_for_update().get(user=actor)
        allowed, why = factor.verify_is_allowed()
        if not allowed:
            seconds = math.ceil((why["locked_until"] - timezone.now()).total_seconds())
            raise InputError(gettext_noop("After a wrong code you must wait. Seconds left: %(count)s"), count=seconds)
        if _use_up(factor, _plain(code)):
            factor.throttle_reset()
            return
        factor.throttle_increment()
        audit(actor, "wrong_code", actor, address=address)
    # Outside the transaction, so that the guess stays counted.
    raise InputError(WRONG_CODE)


def _use_up(factor: SecondFactor, code: str) -> bool:
    if (step := _step_of(code, factor.key, after=factor.last_step)) is not None:
        factor.last_step = step
        return True
    if _hashed(code) in factor.recovery_hashes:
        factor.recovery_hashes.remove(_hashed(code))
        audit(factor.user, "use_recovery_code", factor.user)
        return True
    return False


def _step_of(code: str, key: str, after: int) -> int | None:
    totp = TOTP(bytes.fromhex(key))
    totp.time = timezone.now().timestamp()
    is_right = len(code) == totp.digits and code.isdecimal() and totp.verify(int(code), tolerance=1, min_t=after + 1)
    return totp.t() if is_right else None


def _new_recovery_codes(factor: SecondFactor) -> list[str]:
    codes = ["-".join(get_random_string(4, UNMISTAKABLE) for _ in range(4)) for _ in range(RECOVERY_CODES)]
    factor.recovery_hashes = [_hashed(_plain(code)) for code in codes]
    factor.save(update_fields=["recovery_hashes"])
    return codes


def _plain(code: str) -> str:
    """Without spaces, dashes, capitals, or an input method's full-width forms."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", code).lower()))


def _hashed(code: str) -> str:
    # 79 random bits need no slow hash.
    return hashlib.sha256(code.encode()).hexdigest()
