"""An input line, checked and read: the reader's answer, the markers and what is known of the patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.staging import groups, markers, reader, scope
from ml.staging.markers import Measurement
from ml.staging.reader import Reading
from ml.staging.record import half_width
from ml.staging.scope import Record
from ml.staging.wording import CANCER, pattern

MAX_CHARACTERS = 500_000

NO_TEXT = gettext_noop("There is no text to read. Markers alone never give a stage.")
TOO_LONG = gettext_noop("The text is longer than 500,000 characters, and was not read.")
BAD_EDITION = gettext_noop("The edition must be 6, 7, 8 or 9, so no stage is suggested.")
BAD_YEAR = gettext_noop("The year could not be read, so the edition was not chosen by it.")
BAD_MARKER = gettext_noop("A marker's value or unit could not be read, and was left out.")

_EDITION = pattern(r"(?:第|ajcc|uicc|tnm)? ?([6-9六七八九])(?:\.0)? ?(?:版|th)?(?: ?ed\w*)?")
_YEAR = pattern(r"(?:19|20)\d\d")
_AGE = pattern(r"(?<![\d.])(\d{2,3})(?: ?周?岁|[ -]?(?:years?[ -]old|y/?o\b))", r"(?:年龄|\bage)[ :]{1,3}(\d{2,3})\b")
_SMOKING = pattern("[吸抽戒]烟|烟龄", words=r"(?:non|ex)?-?smok|tobacco|pack[ -]?years?")
_NEVER_SMOKED = pattern("不[吸抽]烟", words=r"non-?smok")
_FAMILY_CANCER = pattern(CANCER.pattern, "肿瘤")
_YES = {"true", "1", "1.0", "yes", "y", "是", "有", "吸烟", "已戒烟", "戒烟", "current", "former"}
_NO = {"false", "0", "0.0", "no", "n", "否", "无", "不吸烟", "从不", "never"}


@dataclass
class Case:
    text: str
    reading: Reading
    markers: dict[str, Measurement] = field(default_factory=dict)
    age: int | None = None
    smoker: bool | None = None
    family_history: bool | None = None


def read_case(line: Json) -> Case:
    text, problems = line.get("text"), []
    edition = None
    if _cell(line.get("edition")):
        match = _EDITION.fullmatch(_cell(line["edition"]))
        edition = "6789六七八九".index(match[1]) % 4 + 6 if match else None
        problems += [BAD_EDITION] * (not match)
    elif _cell(line.get("year")):
        match = _YEAR.search(_cell(line["year"]))
        edition = groups.edition_in_force(int(match[0])) if match else None
        problems += [BAD_YEAR] * (not match)
    if not isinstance(text, str) or not text.strip():
        text, problems = "", [NO_TEXT]
    elif len(text) > MAX_CHARACTERS:
        text, problems = "", [TOO_LONG]

    record = scope.prepare(text)
    usable = text and BAD_EDITION not in problems
    reading = reader.read(record, edition) if usable else Reading(edition or groups.DEFAULT_EDITION, applies=False)
    reading.reasons += problems
    case = Case(text, reading, markers.find(record.text))
    _add_markers(case, line.get("markers") or {})
    age = _cell(line.get("age")).removesuffix("岁").removesuffix(".0")
    case.age = int(age) if age.isascii() and age.isdigit() and len(age) <= 3 else _age(record)
    case.smoker = _yes_or_no(line.get("smoker"), _smokes(record))
    case.family_history = _yes_or_no(line.get("family_history"), _has_family_history(record))
    return case


def _cell(value: object) -> str:
    return "" if value is None else half_width(str(value)).strip().lower()


def _yes_or_no(value: object, otherwise: bool | None) -> bool | None:
    return True if _cell(value) in _YES else False if _cell(value) in _NO else otherwise


def _add_markers(case: Case, given: object) -> None:
    if not isinstance(given, Mapping):
        case.reading.reasons.append(BAD_MARKER)
        return
    for header, value in given.items():
        try:
            measurement = markers.parse(str(header), value)
        except InputError:
            case.reading.reasons += [BAD_MARKER] * (BAD_MARKER not in case.reading.reasons)
        else:
            if measurement and (name := markers.marker_named(str(header))):
                case.markers[name] = measurement


def _age(record: Record) -> int | None:
    matches = (_AGE.search(record.statements[index].text) for index in record.holding("岁|年龄|old|yo|y/o|age:|age "))
    return next((int(match[1] or match[2]) for match in matches if match), None)


def _smokes(record: Record) -> bool | None:
    mentions = [record.statements[index] for index in record.holding("烟|smok|tobacco|pack")]
    mentions = [each for each in mentions if _SMOKING.search(each.text)]
    return (
        any(each.affirmed(_SMOKING) and not _NEVER_SMOKED.search(each.text) for each in mentions) if mentions else None
    )


def _has_family_history(record: Record) -> bool | None:
    return any(each.affirmed(_FAMILY_CANCER) for each in record.about_relatives) if record.about_relatives else None
