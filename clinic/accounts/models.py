from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _

from clinic.accounts.roles import GRANTS, Permission, Role

# Not a valid user name, so no person can take it.
SYSTEM_USERNAME = "(system)"


class User(AbstractUser):
    name = models.CharField(_("Name"), max_length=60, blank=True)
    roles = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(_("System")) if self.username == SYSTEM_USERNAME else self.name or self.username

    @property
    def permissions(self) -> set[Permission]:
        return {Permission.SIGNED_IN}.union(*(GRANTS[role] for role in self.roles))

    @property
    def role_names(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]


def people() -> models.QuerySet[User]:
    return User.objects.exclude(username=SYSTEM_USERNAME)


class AuditEntry(models.Model):
    """Append-only. `subject` names a row, such as `records.upload:12`; nothing here quotes a record."""

    created = models.DateTimeField(auto_now_add=True)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=80)
    detail = models.JSONField(default=dict)
