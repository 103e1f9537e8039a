"""The job that gives undecided items the live version's answer."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from clinic.bulk import Among, update_rows
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.review.actions.items import locked, save_answers
from clinic.review.models import Answer, Decision, Item, Track
from clinic.review.models.items import undecided_state
from clinic.review.predictors import predictor
from ml.contract import Json
from ml.messages import gettext_noop

NO_MODEL = {"flagged": True, "reasons": [gettext_noop("No model has been trained yet.")]}

UNDONE = gettext_noop("An earlier decision on this was undone.")


@job_kind("suggest", title=_("Suggest answers"), queue="predict")
def suggest(work: Work) -> None:
    track = Track.objects.get(pk=work.arguments["track"])
    suggester = Suggester(track)
    total = work.job.cursor + suggester.outdated().count()
    while items := list(suggester.outdated()[: track.traits.chunk_size]):
        answers = suggester.answer(items)
        if not Track.objects.filter(pk=track.pk, revision=track.revision).exists():
            return  # Whatever raised the revision also asked for this job to run again.
        with work.commit(cursor=work.job.cursor + len(items)):
            suggester.save(items, answers)
        work.report(min(1, work.job.cursor / max(total, 1)))
        work.give_way()


class Suggester:
    """Answers items as the track stood at one revision."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.release = track.live()
        vocabulary = None if track.traits.writes_text else track.vocabulary
        self.exact = vocabulary.exact_matches() if vocabulary else {}
        self.label_ids = dict(vocabulary.labels.values_list("term", "pk")) if vocabulary else {}

    def outdated(self) -> QuerySet[Item]:
        """Items that were never answered come first."""
        revision = 1 if self.track.traits.writes_text else self.track.revision
        undecided = self.track.items.filter(decision=None, occurrences__gt=0)
        return undecided.filter(revision__lt=revision).order_by("revision", "pk")

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        undone = set(Decision.objects.filter(Among("item", (item.pk for item in items))).values_list("item", flat=True))
        return [
            self._answer(item, output, item.pk in undone)
            for item, output in zip(items, self._predict(items), strict=True)
        ]

    def _answer(self, item: Item, output: Json, was_undone: bool) -> Answer:
        """An exact match needs no model, but a model may have learnt that doctors overrule it."""
        if item.key in self.exact and not (self.release and output["flagged"]):
            return Answer(item=item, output={"labels": [self.exact[item.key]]})
        if was_undone and not output["flagged"]:
            # The live model may have learnt the very decision that was taken back.
            output = {**output, "flagged": True, "reasons": [UNDONE]}
        return Answer(item=item, version=self.release.version if self.release else None, output=output)

    def save(self, items: Sequence[Item], answers: Sequence[Answer]) -> None:
        """An item that was decided or erased meanwhile stays as it is."""
        undecided = Item.objects.filter(Among("pk", (item.pk for item in items)), decision=None, occurrences__gt=0)
        undecided_ids = set(locked(undecided).values_list("pk", flat=True))
        answers = [answer for answer in answers if answer.item_id in undecided_ids]
        terms = [answer.output.pop("labels", []) for answer in answers]
        save_answers(answers, ([self.label_ids[term] for term in chosen] for chosen in terms))
        rows = []
        for answer in answers:
            state = undecided_state(self.track, answer.item, answer)
            rows.append((answer.pk, state, self.track.revision, answer.item_id))
        update_rows(Item, ["suggestion_id", "state", "revision"], rows)

    def _predict(self, items: Sequence[Item]) -> list[Json]:
        if not self.release:
            return [dict(NO_MODEL) for _item in items]
        model = predictor(self.track, self.release.version, self.release.threshold)
        return model.predict([item.input for item in items])
