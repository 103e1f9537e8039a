"""The knowledge graph that reply drafts draw on."""

from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, Waiting, operation
from clinic.api.paging import Paging, Search, page_of, paged
from clinic.api.shapes import Input, JobShape
from clinic.api.waiting import finished
from clinic.jobs.models import Job, latest_job
from clinic.replies.actions import knowledge as actions
from clinic.replies.forms import TripleForm, TriplesFileForm
from clinic.replies.graph import search
from clinic.replies.models import GraphSource, GraphTriple

EDITORS = Permission.VOCABULARIES


class TripleShape(s.ModelSerializer):
    class Meta:
        model = GraphTriple
        fields = ("id", "head", "relation", "tail", "disabled", "source")


class GraphSourceShape(s.ModelSerializer):
    class Meta:
        model = GraphSource
        fields = ("id", "name", "model_written", "added", "created")


class TripleFilter(Search):
    disabled = s.BooleanField(required=False)


class NewTriple(Input):
    form = TripleForm


class Switch(Input):
    disabled = s.BooleanField()


class TriplesFile(Input):
    form = TriplesFileForm


@operation(EDITORS, query=TripleFilter, returns=page_of(TripleShape))
def triples(request: Call) -> dict[str, Any]:
    """List the triples."""
    found, query = GraphTriple.objects.filter(**request.given("disabled")), request.options["q"]
    return paged(request, search(found, query) if query else found, "pk")


@operation(EDITORS, body=NewTriple, returns=TripleShape, status=201)
def create_triple(request: Call) -> GraphTriple:
    """Add a triple."""
    return actions.save_triple(actor=request.user, **request.values)


@operation(EDITORS, body=Switch)
def switch_triple(request: Call, triple_id: int) -> None:
    """Disable a triple, so that no later import brings it back, or enable it."""
    actions.set_disabled(actor=request.user, triple=get_object_or_404(GraphTriple, pk=triple_id), **request.values)


@operation(EDITORS, query=Paging, returns=page_of(GraphSourceShape))
def graph_sources(request: Call) -> dict[str, Any]:
    """List the files that triples came from."""
    return paged(request, GraphSource.objects.filter(removed=False), "pk")


@operation(EDITORS, body=TriplesFile, query=Waiting, returns=JobShape)
def import_triples(request: Call) -> Job:
    """Import a sheet of triples."""
    source = actions.import_triples(actor=request.user, **request.values)
    return finished(request, latest_job("import_triples", source.pk))


@operation(EDITORS, query=Waiting, returns=JobShape)
def remove_triples(request: Call, source_id: int) -> Job:
    """Take out the triples that a file added."""
    actions.remove_source(actor=request.user, source=get_object_or_404(GraphSource, pk=source_id))
    return finished(request, latest_job("remove_triples", source_id))
