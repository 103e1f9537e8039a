"""The TNM reader: from the text of a record to categories, a stage group, the evidence and the doubts."""

from dataclasses import dataclass, field
from operator import attrgetter

from ml.messages import gettext_noop
from ml.staging import groups, metastases, nodes, scope, stated, tumour
from ml.staging.record import Finding
from ml.staging.scope import Record
from ml.staging.stated import Stated
from ml.staging.wording import pattern

SMALL_CELL = gettext_noop("This appears to be small cell cancer, so no stage is suggested.")
NOT_LUNG_CANCER = gettext_noop("The text does not appear to be about lung cancer, so no stage is suggested.")
NO_DIAGNOSIS = gettext_noop("The text does not say that this is lung cancer.")
MISSING_T = gettext_noop("T is missing: the tumour's size and extent were not found.")
MISSING_N = gettext_noop("N is missing: the state of the lymph nodes was not found.")
SUSPECTED = gettext_noop("The stage rests on a finding that is only suspected or incompletely described.")
CONFLICT = gettext_noop("The stated stage or TNM conflicts with the findings.")
STAGE_AGAINST_TNM = gettext_noop("The stated stage is not the one that the stated TNM gives in this edition.")
SEVERAL_STATED = gettext_noop("The record states more than one stage or TNM.")
UNDIVIDED = gettext_noop("The stage depends on a subcategory that is not given, such as T2a or T2b, N2a or N2b.")
NO_TUMOUR = gettext_noop("T0 N0 M0 means that no tumour was found, and has no stage.")

# More values of one category than this are a form's list of options, not a statement.
MOST_STATED_VALUES = 3
# A cell that holds nothing but a stage is taken to mean lung cancer.
LONGEST_BARE_STAGE = 24
_LATER = pattern("复发|进展|复查|出现|新发", words="recurr|relaps|progress|develop")


@dataclass
class Reading:
    """`applies` is false when the text is not about non-small cell lung cancer. `stated` is true when the stage
    comes from a stated stage or TNM, and not from findings."""

    edition: int
    applies: bool = True
    stated: bool = False
    t: str | None = None
    n: str | None = None
    m: str | None = None
    m_assumed: bool = False
    substage: str | None = None
    stage: str | None = None
    evidence: list[Finding] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)


def read(record: Record, edition: int | None = None) -> Reading:
    edition = edition or stated.edition(record) or groups.DEFAULT_EDITION
    formal, in_passing = stated.categories(record, edition)
    stages = stated.stages(record, formal)
    reading = Reading(edition)
    small_cell = scope.is_small_cell(record)
    if not small_cell and not scope.names_lung_cancer(record):
        only_a_stage = stages and len(record.text.strip()) <= LONGEST_BARE_STAGE
        if record.names_other_cancer or not (formal or only_a_stage or scope.shows_lung_tumour(record)):
            return Reading(edition, applies=False, reasons=[NOT_LUNG_CANCER])
        reading.reasons.append(NO_DIAGNOSIS)

    found = _findings(record, edition) + in_passing
    reading.evidence = sorted(
        {*found, *(each.finding for each in formal + stages)}, key=attrgetter("start", "end", "value")
    )
    if _has_since_spread(record, formal + stages, found):
        formal, stages = [each for each in formal if each.finding.category != "M"], []
        reading.reasons.append(CONFLICT)
    said = {
        letter: _prevailing([each for each in formal if each.finding.category == letter], reading) for letter in "TNM"
    }
    seen = {letter: _highest([each for each in found if each.category == letter]) for letter in "TNM"}
    said_stage = _prevailing(stages, reading)
    reading.t, reading.n, reading.m = (_settle(said[letter], seen[letter]) for letter in "TNM")
    _group(reading, said, said_stage)
    _doubt(reading, said, seen, said_stage)
    if small_cell:
        reading.applies, reading.stage, reading.substage, reading.reasons = False, None, None, [SMALL_CELL]
    reading.reasons = list(dict.fromkeys(reading.reasons))
    return reading


def _findings(record: Record, edition: int) -> list[Finding]:
    site = tumour.site(record)
    nodal = nodes.findings(record, site.side, edition)
    return [
        *tumour.findings(record, edition),
        *nodal.regional,
        *metastases.findings(record, site, nodal.distant, edition),
    ]


def _has_since_spread(record: Record, statements: list[Stated], found: list[Finding]) -> bool:
    """A history that gives the stage at diagnosis, and then tells of metastasis at a relapse."""
    if not statements or any(each.finding.value.startswith(("M1", "IV")) for each in statements):
        return False
    stated_at = max(each.finding.end for each in statements)
    spread_at = max((each.end for each in found if each.value.startswith("M1")), default=0)
    return bool(_LATER.search(record.text, stated_at, spread_at))


def _highest(findings: list[Finding]) -> Finding | None:
    return max(findings, key=lambda each: (groups.rank(each.value), not each.suspected), default=None)


def _prevailing(statements: list[Stated], reading: Reading) -> str | None:
    """Pathology outranks the clinic, and a later statement an earlier one. Metastasis found later outranks both."""
    known = [each for each in statements if each.finding.value not in ("TX", "NX")] or statements
    if not known:
        return None
    authority = max(each.authority for each in known)
    values = [each.finding.value for each in known if each.authority == authority]
    if known[-1].finding.value.startswith(("M1", "IV")):
        values.append(known[-1].finding.value)
    if len(set(values)) > MOST_STATED_VALUES:
        return None
    value = max((each for each in values if _refines(each, values[-1])), key=len)
    if not all(_refines(value, each) for each in values):
        reading.reasons.append(SEVERAL_STATED)
    return value


def _refines(fine: str, coarse: str) -> bool:
    return fine.startswith(coarse) and groups.stage_of(fine) == groups.stage_of(coarse)


def _settle(said: str | None, seen: Finding | None) -> str | None:
    """What is stated stands. Findings fill a gap, or make T2 into T2a."""
    if seen and (said is None or said == "NX" or seen.value.startswith(said)):
        return seen.value
    return said


def _group(reading: Reading, said: dict[str, str | None], said_stage: str | None) -> None:
    if reading.m is None and (reading.t or reading.n) and groups.stage_of(said_stage) != "IV":
        reading.m, reading.m_assumed = "M0", True
    metastatic = (reading.m or "").startswith("M1")
    tnm_stated = bool(said["T"] and said["N"]) or (said["M"] or "").startswith("M1")
    reading.stated = tnm_stated or bool(said_stage)
    possible = groups.possible_groups(reading.t, reading.n, reading.m, reading.edition)
    if said_stage and not any(each.startswith(said_stage) for each in groups.substages(reading.edition)):
        # IA2 is IA in an edition that does not divide it.
        said_stage = next(
            (each for each in groups.substages(reading.edition) if _refines(said_stage, each)),
            groups.stage_of(said_stage),
        )
    agreeing = [each for each in possible if said_stage and _refines(each, said_stage)]
    if said_stage and (agreeing or not tnm_stated):
        complete = metastatic or (reading.t and reading.n)
        reading.substage = groups.shared_group(agreeing) if agreeing and complete else said_stage
        if not agreeing and (reading.t or reading.n or reading.m):
            reading.reasons.append(CONFLICT)
    else:
        if said_stage:
            reading.reasons.append(STAGE_AGAINST_TNM)
        _group_categories(reading, possible)
    reading.stage = reading.stage or groups.stage_of(reading.substage)
    if reading.stage != "IV":
        reading.reasons += [MISSING_T] * (not _has_t(reading)) + [MISSING_N] * (not _has_n(reading))


def _has_t(reading: Reading) -> bool:
    """TX N0 is occult carcinoma. Otherwise TX says only that T is unknown."""
    return reading.t is not None and (reading.t != "TX" or reading.n == "N0")


def _has_n(reading: Reading) -> bool:
    return reading.n not in (None, "NX")


def _group_categories(reading: Reading, possible: list[str]) -> None:
    has_t, has_n = _has_t(reading), _has_n(reading)
    if not possible:
        reading.reasons.append(NO_TUMOUR)
    elif substage := groups.shared_group(possible):
        reading.substage = substage
    elif reading.t == "Tis":
        reading.substage = "0"
    elif has_t or reading.n not in (None, "NX", "N0"):
        # In doubt the standard takes the lower group. An undivided N2 stays stage III, as in every earlier edition.
        reading.stage = "III" if reading.n == "N2" else groups.stage_of(possible[0])
        reading.reasons += [UNDIVIDED] * (has_t and has_n)


def _doubt(
    reading: Reading, said: dict[str, str | None], seen: dict[str, Finding | None], said_stage: str | None
) -> None:
    settled = {"T": reading.t, "N": reading.n, "M": reading.m}

    def stages(categories: dict[str, str | None]) -> set[str | None]:
        possible = groups.possible_groups(categories["T"], categories["N"], categories["M"], reading.edition)
        return {groups.stage_of(each) for each in possible}

    for letter, finding in seen.items():
        if finding is None:
            continue
        if (
            said[letter]
            and finding.value != settled[letter]
            and not stages(settled | {letter: finding.value}) & stages(settled)
        ):
            reading.reasons.append(CONFLICT)
        if finding.suspected and finding.value == settled[letter] and said[letter] in (None, "NX") and not said_stage:
            reading.reasons.append(SUSPECTED)
