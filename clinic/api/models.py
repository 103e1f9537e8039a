from django.db import models
from knox.models import AuthToken

from clinic.accounts.models import User
from clinic.review.models import Track


class Token(models.Model):
    """Gives a secret a name, and an id that pages and audit entries can show. Only the secret's hash is stored."""

    secret = models.OneToOneField(AuthToken, models.CASCADE, related_name="+")
    name = models.CharField(max_length=60)


class Conversion(models.Model):
    """A batch of texts on its way to a worker and back. It is deleted soon after, and nothing learns from it."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    track = models.ForeignKey(Track, models.PROTECT, related_name="+")
    texts = models.JSONField()
    splitting = models.CharField(max_length=10)
    results = models.JSONField(null=True)
    # The upload made of the same texts, if they were also sent for review. It may have been deleted since.
    upload_number = models.BigIntegerField(null=True)
    created = models.DateTimeField(auto_now_add=True)
