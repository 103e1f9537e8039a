from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _
from django_otp.models import Device, ThrottlingMixin

from clinic.accounts.roles import GRANTS, Permission, Role

# Not a valid user name, so no person can take it.
SYSTEM_USERNAME = "(system)"


class User(AbstractUser):
    name = models.CharField(_("Name"), max_length=60, blank=True)
    roles = models.JSONField(default=list)
    from_directory = models.BooleanField(default=False)
    password_changed = models.DateTimeField(default=timezone.now)
    password_is_temporary = models.BooleanField(default=False)

    def __str__(self) -> str:
        return str(_("System")) if self.username == SYSTEM_USERNAME else self.name or self.username

    @property
    def permissions(self) -> set[Permission]:
        return {Permission.SIGNED_IN}.union(*(GRANTS[role] for role in self.roles))

    @property
    def role_names(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]

    @property
    def must_change_password(self) -> bool:
        life = timedelta(days=settings.PASSWORD_DAYS)
        expired = bool(life) and timezone.now() - self.password_changed > life
        return not self.from_directory and (self.password_is_temporary or expired)

    @property
    def has_second_factor(self) -> bool:
        return hasattr(self, "second_factor")

    @property
    def must_have_second_factor(self) -> bool:
        return settings.SECOND_FACTOR == "everyone" or (settings.SECOND_FACTOR == "admins" and Role.ADMIN in self.roles)

    @property
    def drafts_key(self) -> str:
        """Her pages encrypt her unsent input with this before they leave it in a signed-out browser."""
        return salted_hmac("drafts", str(self.pk), algorithm="sha256").hexdigest()


def people() -> models.QuerySet[User]:
    return User.objects.exclude(username=SYSTEM_USERNAME)


class SecondFactor(ThrottlingMixin, Device):
    """An authenticator app and its recovery codes, which share one count of wrong guesses."""

    user = models.OneToOneField(User, models.CASCADE, related_name="second_factor")
    key = models.CharField(max_length=40)
    last_step = models.BigIntegerField()
    recovery_hashes = models.JSONField(default=list)

    def get_throttle_factor(self) -> int:
        return 1


class AuditEntry(models.Model):
    """Append-only, by triggers. `subject` names a row, such as `records.upload:12`; nothing here quotes a record."""

    created = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=80)
    # The subject without its number, since no index serves a prefix in order of time.
    kind = models.CharField(max_length=60, default="")
    detail = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(fields=[*fields, "created", "id"])
            for fields in ([], ["actor"], ["action"], ["kind"], ["subject"])
        ]
