"""A FHIR R4 ConceptMap, from wordings to standard terms."""

import uuid
from collections.abc import Sequence

from django.utils import timezone
from django.utils.crypto import salted_hmac

from clinic.review.models import Label, Vocabulary
from clinic.terms.interchange.mappings import Mapping, one_line
from ml.contract import Json

LEFT_OUT = "{} more are left out: their term is proposed or retired, or their wording holds an identifier."
SEVERAL = "The wording means all {} of its targets together."


def concept_map(vocabulary: Vocabulary, mappings: Sequence[Mapping], left_out: int, system: str = "") -> Json:
    """`system` is the URI of the code system that the vocabulary's codes belong to, if they belong to one."""
    # A term without a code is no member of that system, so it goes to a group of its own.
    local, groups = _uri(vocabulary, "terms"), dict[str, dict[str, list[Json]]]()
    for mapping in mappings:
        for label in mapping.labels:
            elements = groups.setdefault(system if system and label.code else local, {})
            elements.setdefault(mapping.wording, []).append(_target(label, len(mapping.labels)))
        if not mapping.labels:
            groups.setdefault(system or local, {})[mapping.wording] = [{"equivalence": "unmatched"}]
    now = timezone.localtime()
    resource: Json = {
        "resourceType": "ConceptMap",
        "url": _uri(vocabulary, "map"),
        "version": f"{now:%Y%m%d%H%M%S}",
        "name": f"XinglinVocabulary{vocabulary.pk}",
        "title": vocabulary.name,
        "status": "active",
        "experimental": vocabulary.model_written,
        "date": now.isoformat(timespec="seconds"),
        "description": f"{len(mappings)} confirmed mappings. {LEFT_OUT.format(left_out) if left_out else ''}".strip(),
    }
    # FHIR allows no empty list.
    for target, elements in groups.items():
        listed = [{"code": wording, "display": wording, "target": targets} for wording, targets in elements.items()]
        group = {"source": _uri(vocabulary, "wordings"), "target": target, "element": listed}
        resource.setdefault("group", []).append(group)
    return resource


def _target(label: Label, of: int) -> Json:
    target = {"code": one_line(label.code) or one_line(label.term), "display": one_line(label.term)}
    # Each of several terms says less than the wording does.
    return target | (
        {"equivalence": "wider", "comment": SEVERAL.format(of)} if of > 1 else {"equivalence": "equivalent"}
    )


def _uri(vocabulary: Vocabulary, part: str) -> str:
    """The same in every export of this installation, and different in every other."""
    digest = salted_hmac("interchange", f"{vocabulary.pk}:{part}", algorithm="sha256").digest()
    return uuid.UUID(bytes=digest[:16], version=4).urn
