from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.paging import Search, page_of, paged
from clinic.api.shapes import Input
from clinic.simplify.actions import glossary as actions
from clinic.simplify.forms import EntryForm, GlossarySheetForm
from clinic.simplify.models import GlossaryEntry, entries_matching

EDITORS = Permission.VOCABULARIES


class GlossaryEntryShape(s.ModelSerializer):
    class Meta:
        model = GlossaryEntry
        fields = ("id", "term", "plain", "replaces", "model_written")


class NewEntry(Input):
    form = EntryForm


class GlossarySheet(Input):
    form = GlossarySheetForm


class Imported(s.Serializer):
    entries = s.IntegerField()


@operation(EDITORS, query=Search, returns=page_of(GlossaryEntryShape))
def glossary(request: Call) -> dict[str, Any]:
    """List the glossary that plain-language drafts use."""
    return paged(request, entries_matching(request.options["q"]), "pk")


@operation(EDITORS, body=NewEntry, returns=GlossaryEntryShape, status=201)
def create_entry(request: Call) -> GlossaryEntry:
    """Add a glossary entry."""
    return _save(request, GlossaryEntry())


@operation(EDITORS, body=NewEntry, returns=GlossaryEntryShape)
def change_entry(request: Call, entry_id: int) -> GlossaryEntry:
    """Replace a glossary entry."""
    return _save(request, get_object_or_404(GlossaryEntry, pk=entry_id))


@operation(EDITORS)
def delete_entry(request: Call, entry_id: int) -> None:
    """Delete a glossary entry."""
    actions.delete_entry(actor=request.user, entry=get_object_or_404(GlossaryEntry, pk=entry_id))


@operation(EDITORS, body=GlossarySheet, returns=Imported, max_file_bytes=actions.MAX_SHEET_BYTES)
def import_glossary(request: Call) -> dict[str, int]:
    """Import a sheet of glossary entries."""
    return {"entries": actions.import_entries(actor=request.user, **request.values)}


def _save(request: Call, entry: GlossaryEntry) -> GlossaryEntry:
    actions.save_entry(actor=request.user, entry=entry, **request.values)
    return entry
