"""Which studies, examples and model versions a person may use."""

from django.db.models import Count, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from clinic.accounts.models import User, people
from clinic.accounts.roles import Permission
from clinic.review import datasets
from clinic.review.capabilities import CAPABILITIES
from clinic.review.models import Decision, ModelVersion, Track
from clinic.scoring.models import Rating, Study


def managed_studies(user: User) -> QuerySet[Study]:
    studies = Study.objects.select_related("owner", "first_version__track", "second_version")
    return studies if Permission.ADMINISTER in user.permissions else studies.filter(owner=user)


def assigned_studies(user: User) -> QuerySet[Study]:
    """The open studies in which the user is a rater, with how many pairs he has `answered` of the `total`."""
    return Study.objects.filter(status=Study.Status.OPEN, pairs__ratings__rater=user).annotate(
        total=Count("pairs__ratings"), answered=Count("pairs__ratings", filter=Q(pairs__ratings__choice__gt=""))
    )


def own_ratings(user: User, study_id: int) -> tuple[Study, QuerySet[Rating]]:
    study = get_object_or_404(Study, pk=study_id)
    ratings = study.ratings.filter(rater=user).order_by("position")
    if not ratings.exists():
        raise Http404
    return study, ratings


def possible_raters() -> QuerySet[User]:
    active = people().filter(is_active=True)
    return active.filter(pk__in=[user.pk for user in active if Permission.RATE in user.permissions]).order_by("pk")


def usable_examples(user: User, track: Track) -> QuerySet[Decision]:
    """Held-out examples, which no version learnt from.

    A corpus gives them to those who may open it. Other tracks are shared, so a researcher gets only her own.
    """
    examples = datasets.held_out(track)
    if corpus := getattr(track, "corpus", None):
        return examples if corpus.opens_for(user) else examples.none()
    return examples if Permission.ADMINISTER in user.permissions else examples.filter(user=user)


def may_read_texts(user: User, study: Study) -> bool:
    """Managing a study does not open the corpus that it was drawn from."""
    corpus = getattr(study.first_version.track, "corpus", None) if study.first_version else None
    return managed_studies(user).filter(pk=study.pk).exists() and (not corpus or corpus.opens_for(user))


def usable_versions(user: User) -> QuerySet[ModelVersion]:
    tracks = Track.objects.filter(capability__in=[name for name, traits in CAPABILITIES.items() if traits.writes_text])
    usable = [track for track in tracks.select_related("corpus") if usable_examples(user, track).exists()]
    return ModelVersion.objects.filter(track__in=usable).select_related("track").order_by("track", "-number")
