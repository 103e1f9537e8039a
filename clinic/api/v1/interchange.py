from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse

from clinic.accounts.roles import Permission
from clinic.api.operations import Call, operation
from clinic.api.shapes import Input, checked
from clinic.terms.forms import InterchangeForm
from clinic.terms.views.vocabularies import VOCABULARIES, mappings_download


class Interchange(Input):
    form = InterchangeForm


@operation(Permission.VOCABULARIES, query=Interchange, returns=OpenApiResponse(OpenApiTypes.ANY, "JSON or CSV."))
def export_mappings(request: Call, vocabulary_id: int) -> FileResponse:
    """Download the confirmed mappings as a FHIR R4 ConceptMap or as OMOP tables."""
    vocabulary = get_object_or_404(VOCABULARIES, pk=vocabulary_id)
    return mappings_download(request.user, vocabulary, checked(InterchangeForm(request.options)))
