"""Plain-language versions of passages. Each is a draft until a doctor approves it."""

from pathlib import PurePath
from typing import Any

from django.db.models import Q
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import FILE, Call, Waiting, operation
from clinic.api.paging import Paging, page_of, paged
from clinic.api.shapes import Input, Remaining, ShortList, Translated, Undo, checked, ids_field
from clinic.api.v1.erasure import FullErasure, settled
from clinic.api.waiting import finish
from clinic.errors import Conflict
from clinic.jobs.models import latest_job
from clinic.records.models import Erasure
from clinic.review import queues
from clinic.review.actions import claims, decisions
from clinic.review.models import State
from clinic.simplify import drafts, handouts
from clinic.simplify.actions import passages as actions
from clinic.simplify.actions import reading
from clinic.simplify.forms import ApprovalForm, LevelForm, SourceForm
from clinic.simplify.models import Passage, Source, the_track
from clinic.web.downloads import workbook_download
from ml.messages import gettext_noop
from ml.simplify.predictor import assemble

WRITERS, DOCTORS = (Permission.REVIEW, Permission.UPLOAD), Permission.REVIEW


class NewPassage(Input):
    form = SourceForm
    omitted = ("file",)
    text = s.CharField(max_length=actions.MAX_CHARACTERS)


class NewPassages(Input):
    form = SourceForm
    omitted = ("text",)
    file = s.FileField(max_length=255, help_text=SourceForm.base_fields["file"].help_text)


class Level(Input):
    form = LevelForm


class SentenceWarning(s.Serializer):
    weight = s.CharField(help_text="`changed` if a fact may have changed, or `doubt`.")
    reason = Translated()
    words = s.ListField(child=s.CharField())


class Sentence(s.Serializer):
    original = s.CharField(source="source")
    text = s.CharField()
    warnings = SentenceWarning(many=True)


class PassageShape(s.Serializer):
    id = s.IntegerField()
    source_id = s.IntegerField()
    state = s.ChoiceField(State.values, source="item.state")
    label: Any = s.CharField(help_text="Whether a doctor approved it. Keep it with the text.")
    text = s.CharField(allow_null=True, help_text="With identifiers masked. Null while it is being written.")
    warnings = s.ListField(child=Translated(), source="item.current_answer.output.reasons", default=list)
    sentences = Sentence(many=True)
    seen = s.IntegerField(source="item.decision_id", allow_null=True)
    shown = s.IntegerField(source="item.suggestion_id", allow_null=True)
    batch = s.UUIDField(source="item.decision.batch", allow_null=True, help_text="To undo your approval.")

    def to_representation(self, passage: Any) -> Any:
        item = passage.item
        rows = [] if item.state == State.WAITING else drafts.current_rows(item)
        text = assemble(rows)["text"] if rows else None
        shown = {"item": item, "label": handouts.label(item), "sentences": rows, "text": text}
        return super().to_representation(vars(passage) | shown)


class SheetPassage(PassageShape):
    row = s.IntegerField(allow_null=True)
    reference = s.CharField()


class PassageSource(s.ModelSerializer):
    owner = s.CharField(source="owner.username")

    class Meta:
        model = Source
        fields = ("id", "name", "owner", "is_sheet", "level", "cleared", "created")


class Approval(Input):
    form = ApprovalForm
    texts = ShortList(
        child=s.CharField(allow_blank=True), max_length=actions.MAX_SENTENCES, help_text="One a sentence."
    )


class Handout(s.Serializer):
    original = s.CharField()
    text = s.CharField()
    label: Any = s.CharField()


class PassedOver(Input):
    skipped = ids_field(help_text="The ids of passages to pass over.")


class PassageTurn(s.Serializer):
    passage = PassageShape(allow_null=True)
    remaining = Remaining(allow_null=True)


@operation(*WRITERS, body=NewPassage, query=Waiting, returns=PassageShape, status=201)
def simplify_passage(request: Call) -> Passage:
    """Rewrite one passage in plain language."""
    values = checked(SourceForm(request.values)).cleaned_data
    return _drafted(request, actions.paste(actor=request.user, **request.values | {"text": values["text"]}).pk)


@operation(*WRITERS, query=Waiting, returns=PassageShape)
def passage(request: Call, passage_id: int) -> Passage:
    """Get a passage once it is written."""
    return _drafted(request, passage_id)


@operation(*WRITERS, body=Level, query=Waiting, returns=PassageShape)
def write_again(request: Call, passage_id: int) -> Passage:
    """Write a new draft of your passage, by today's model and glossary."""
    actions.write_again(actor=request.user, passage=_visible(request, passage_id), **request.values)
    return _drafted(request, passage_id)


@operation(DOCTORS, body=PassedOver, returns=PassageTurn)
def next_passage(request: Call) -> dict[str, Any]:
    """Claim the next passage."""
    track, skipped = the_track(), Passage.objects.filter(pk__in=request.values["skipped"]).values("item")
    for item_id in claims.claim_next(actor=request.user, track=track, only=~Q(pk__in=skipped)):
        return {"passage": _drafted(request, get_object_or_404(Passage, item=item_id).pk)}
    return {"remaining": queues.remaining(request.user, track)}


@operation(DOCTORS, body=Approval, returns=PassageShape)
def approve_passage(request: Call, passage_id: int) -> Passage:
    """Approve a passage, as drafted or edited.

    If a sentence may change a fact, it is refused unless `acknowledged` says that you checked.
    """
    values = checked(ApprovalForm(request.values)).cleaned_data
    actions.approve(actor=request.user, passage=_visible(request, passage_id), **values)
    return _visible(request, passage_id)


@operation(DOCTORS, body=Undo)
def undo_approval(request: Call) -> None:
    """Take back your approval of a passage."""
    decisions.undo(actor=request.user, track=the_track(), **request.values)


@operation(*WRITERS, returns=Handout)
def handout(request: Call, passage_id: int) -> dict[str, str]:
    """Get an approved text for the patient.

    Identifiers are put back for its owner and those she shares it with.
    """
    passage = _visible(request, passage_id)
    if not handouts.approval(passage.item):
        raise Conflict(gettext_noop("Only an approved text can be printed."))
    reading.view_passage(actor=request.user, passage=passage, handout=True)
    original, text = handouts.texts(passage, request.user)
    with handouts.in_language_of(passage.item):
        return {"original": original, "text": text, "label": handouts.label(passage.item)}


@operation(*WRITERS, query=Paging, returns=page_of(PassageSource))
def passage_sources(request: Call) -> dict[str, Any]:
    """List your sheets and pasted passages and those shared with you, newest first."""
    return paged(request, Source.visible_to(request.user), "-pk")


@operation(*WRITERS, body=NewPassages, query=Waiting, returns=PassageSource, status=201)
def simplify_sheet(request: Call) -> Source:
    """Rewrite a sheet of passages."""
    return _written(request, actions.upload(actor=request.user, **request.values))


@operation(*WRITERS, query=Waiting, returns=PassageSource)
def passage_source(request: Call, source_id: int) -> Source:
    """Get a sheet once its passages are written."""
    return _written(request, _source(request, source_id))


@operation(*WRITERS, query=Waiting, returns=FullErasure)
def delete_passages(request: Call, source_id: int) -> Erasure:
    """Erase a sheet or a pasted passage, with its drafts and corrections."""
    return settled(request, actions.delete_source(actor=request.user, source=_source(request, source_id)))


@operation(*WRITERS, query=Paging, returns=page_of(SheetPassage))
def sheet_passages(request: Call, source_id: int) -> dict[str, Any]:
    """List a sheet's passages."""
    passages = reading.view_source(actor=request.user, source=_source(request, source_id))
    return paged(
        request, passages.select_related("item__suggestion", "item__decision__answer", "item__decision__user"), "pk"
    )


@operation(*WRITERS, returns=FILE)
def export_passages(request: Call, source_id: int) -> FileResponse:
    """Download a sheet's originals and plain versions as a workbook."""
    source = _source(request, source_id)
    name = f"{PurePath(source.name).stem}_{_('Plain version')}.xlsx"
    return workbook_download(name, lambda out: reading.export_source(actor=request.user, source=source, out=out))


def _visible(request: Call, passage_id: int) -> Passage:
    return get_object_or_404(reading.visible_passages(request.user), pk=passage_id)


def _source(request: Call, source_id: int) -> Source:
    return get_object_or_404(Source.visible_to(request.user), pk=source_id)


def _drafted(request: Call, passage_id: int) -> Passage:
    passage = _visible(request, passage_id)
    if passage.item.state == State.WAITING:
        finish(request, latest_job("simplify", passage.source_id), "passage", passage.pk)
        passage = _visible(request, passage_id)
    reading.view_passage(actor=request.user, passage=passage)
    return passage


def _written(request: Call, source: Source) -> Source:
    finish(request, latest_job("simplify", source.pk), "passage_source", source.pk)
    return source
