"""Who may do what. A user has any number of roles, and a role is a set of permissions."""

from enum import StrEnum, auto

from django.db import models
from django.utils.translation import gettext_lazy as _


class Permission(StrEnum):
    SIGNED_IN = auto()
    UPLOAD = auto()
    VOCABULARIES = auto()
    REVIEW = auto()
    RUN_STUDIES = auto()
    RATE = auto()
    ADMINISTER = auto()


class Role(models.TextChoices):
    RESEARCHER = "researcher", _("Researcher")
    DOCTOR = "doctor", _("Doctor")
    EXPERT = "expert", _("Expert")
    ADMIN = "admin", _("Administrator")


GRANTS: dict[str, set[Permission]] = {
    Role.RESEARCHER: {Permission.UPLOAD, Permission.VOCABULARIES, Permission.RUN_STUDIES},
    Role.DOCTOR: {Permission.REVIEW, Permission.VOCABULARIES},
    Role.EXPERT: {Permission.RATE},
    Role.ADMIN: {Permission.ADMINISTER, Permission.UPLOAD, Permission.VOCABULARIES, Permission.RUN_STUDIES},
}
