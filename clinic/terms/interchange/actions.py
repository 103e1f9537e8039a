import json
from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

from clinic.accounts.actions import audit, authorise
from clinic.accounts.models import User
from clinic.accounts.roles import Permission
from clinic.review.models import Vocabulary
from clinic.spreadsheets.writer import write_csv
from clinic.terms.interchange import fhir, omop
from clinic.terms.interchange.mappings import confirmed_mappings


class Format(models.TextChoices):
    FHIR = "fhir", "FHIR R4 ConceptMap (JSON)"
    OMOP = "omop", "OMOP SOURCE_TO_CONCEPT_MAP (CSV)"
    OMOP_CONCEPTS = "omop_concepts", _("OMOP CONCEPT (CSV): the standard terms as local concepts")


FILE_NAMES = {"fhir": "ConceptMap.json", "omop": "SOURCE_TO_CONCEPT_MAP.csv", "omop_concepts": "CONCEPT.csv"}


def export_mappings(
    *, actor: User, vocabulary: Vocabulary, out: Path, to: str, system: str, omop_vocabulary: str, first_id: int
) -> None:
    authorise(actor, Permission.VOCABULARIES)
    if to == Format.OMOP_CONCEPTS:
        write_csv(out, omop.concepts(vocabulary, first_id))
    elif to == Format.OMOP:
        mappings, _left_out = confirmed_mappings(vocabulary)
        write_csv(out, omop.source_to_concept_map(vocabulary, mappings, first_id, omop_vocabulary))
    else:
        resource = fhir.concept_map(vocabulary, *confirmed_mappings(vocabulary), system)
        out.write_text(json.dumps(resource, ensure_ascii=False), encoding="utf-8")
    audit(actor, "export", vocabulary, table=to)
