"""Making items and answers in bulk. These are steps of other actions, which check permission and write the audit."""

import hashlib
import random
from collections.abc import Iterable, Mapping, Sequence

from django.conf import settings
from django.db.models import F, QuerySet

from clinic.accounts.models import User
from clinic.bulk import Among, create_rows, insert_rows, json_text
from clinic.jobs.actions import enqueue
from clinic.jobs.models import Job
from clinic.review.models import Answer, AnswerLabel, Item, Track
from ml.contract import Json

HELD_OUT_SHARE = 0.15
MAX_KEY_LENGTH = 200


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def item_key(key: str) -> str:
    return key if len(key) <= MAX_KEY_LENGTH else digest(key)


def is_held_out(key: str) -> bool:
    return int(digest(key)[:8], 16) < HELD_OUT_SHARE * 16**8


def ensure_items(track: Track, inputs: Mapping[str, Json]) -> dict[str, int]:
    """The id of the item for each key, made from its input line if it is new. Call it inside a transaction.

    A new item has no occurrences, so it reaches no queue and no model until its source counts it in.
    """
    lock(track)
    ids = dict(track.items.filter(Among("key", inputs)).values_list("key", "pk"))
    new = {key: line for key, line in inputs.items() if key not in ids}
    rows = (
        (
            track.pk,
            key,
            line.get("text", ""),
            json_text({name: value for name, value in line.items() if name != "text"} or None),
            is_held_out(key),
            random.random() < settings.SPOT_CHECK_SHARE,
        )
        for key, line in new.items()
    )
    made = create_rows(Item, ["track_id", "key", "text", "extra", "held_out", "spot_check"], rows)
    return ids | dict(zip(new, made, strict=True))


def lock(track: Track) -> None:
    Track.objects.select_for_update(no_key=True).get(pk=track.pk)


def locked(items: QuerySet[Item]) -> QuerySet[Item]:
    """Always in the same order, so that two writers cannot deadlock."""
    return items.select_for_update(of=["self"], no_key=True).order_by("pk")


def save_answers(answers: Sequence[Answer], label_ids: Iterable[Sequence[int]]) -> None:
    rows = ((answer.item_id, answer.version_id, answer.author_id, json_text(answer.output)) for answer in answers)
    made = create_rows(Answer, ["item_id", "version_id", "author_id", "output"], rows)
    for answer, pk in zip(answers, made, strict=True):
        answer.pk = pk
    links = ((answer.pk, label_id) for answer, ids in zip(answers, label_ids, strict=True) for label_id in ids)
    insert_rows(AnswerLabel, ["answer_id", "label_id"], links)


def request_suggestions(track: Track, actor: User) -> Job:
    """Have a worker answer the track's new and outdated items."""
    return enqueue("suggest", track.pk, owner=actor, again=True, track=track.pk)


def outdate_suggestions(track: Track, actor: User) -> None:
    Track.objects.filter(pk=track.pk).update(revision=F("revision") + 1)
    if track.items.filter(decision=None, occurrences__gt=0).exists():
        request_suggestions(track, actor)
