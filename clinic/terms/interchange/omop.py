"""Rows for the OMOP Common Data Model's SOURCE_TO_CONCEPT_MAP, and for the CONCEPT rows that they point at."""

from collections.abc import Sequence

from clinic.review.actions.items import digest
from clinic.review.models import Label, Vocabulary
from clinic.spreadsheets.writer import Table
from clinic.terms.interchange.mappings import Mapping, one_line
from ml.messages import InputError, gettext_noop

# OMOP leaves the ids above two billion to each site.
FIRST_LOCAL_ID = 2_000_000_000
MAX_INTEGER = 2**31 - 1
CODE_LENGTH, NAME_LENGTH, VOCABULARY_ID_LENGTH = 50, 255, 20
ALWAYS, FOR_EVER = "1970-01-01", "2099-12-31"
NO_MATCH = (0, "None")
DOMAINS = {"symptoms": "Condition", "patterns": "Condition", "treatments": "Procedure", "other": "Observation"}

MAP_COLUMNS = (
    "source_code", "source_concept_id", "source_vocabulary_id", "source_code_description", "target_concept_id",
    "target_vocabulary_id", "valid_start_date", "valid_end_date", "invalid_reason",
)  # fmt: skip
CONCEPT_COLUMNS = (
    "concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_class_id", "standard_concept",
    "concept_code", "valid_start_date", "valid_end_date", "invalid_reason",
)  # fmt: skip


def source_to_concept_map(vocabulary: Vocabulary, mappings: Sequence[Mapping], base: int, codes_of: str = "") -> Table:
    """`codes_of` names the OMOP vocabulary whose concept ids the codes are. A numeric code alone proves nothing."""

    def target(label: Label) -> tuple[int, str]:
        return (_concept_id(label), codes_of) if codes_of else (_local_id(label, base), _terms_id(vocabulary))

    source = f"XL{vocabulary.pk} wordings"
    rows = [
        [_code(each.wording), 0, source, _name(each.wording), *concept, each.decided.isoformat(), FOR_EVER, None]
        for each in mappings
        for concept in dict.fromkeys(map(target, each.labels)) or [NO_MATCH]
    ]
    return Table("SOURCE_TO_CONCEPT_MAP", MAP_COLUMNS, rows)


def concepts(vocabulary: Vocabulary, base: int) -> Table:
    kind = [DOMAINS[vocabulary.kind], _terms_id(vocabulary), "Undefined", None]
    rows = [
        [_local_id(label, base), _name(label.term), *kind, _code(label.code or label.term), ALWAYS, FOR_EVER, None]
        for label in vocabulary.active_labels()
    ]
    return Table("CONCEPT", CONCEPT_COLUMNS, rows)


def _terms_id(vocabulary: Vocabulary) -> str:
    return f"XL{vocabulary.pk} terms"


def _local_id(label: Label, base: int) -> int:
    if base + label.pk > MAX_INTEGER:
        raise InputError(gettext_noop("Concept ids would pass the largest OMOP integer. Start them lower."))
    return base + label.pk


def _concept_id(label: Label) -> int:
    if not (label.code.isascii() and label.code.isdecimal() and 0 < int(label.code) <= MAX_INTEGER):
        raise InputError(gettext_noop("The code of the term %(term)s is not an OMOP concept id."), term=label.term)
    return int(label.code)


def _code(text: str) -> str:
    """Cut short, two codes could become one; and the CSV writer would alter one that Excel reads as a formula."""
    text = one_line(text)
    return text if len(text) <= CODE_LENGTH and not text.startswith(tuple("=+-@＝＋－＠")) else f"#{digest(text)[:40]}"


def _name(text: str) -> str:
    # One character is kept free for the CSV writer's apostrophe.
    return one_line(text)[: NAME_LENGTH - 1]
