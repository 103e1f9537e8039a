"""Files of consultations: JSON Lines of turns, or a sheet with a row for each turn or for each whole consultation."""

from pathlib import Path

from clinic.replies.models import MAX_REFERENCE_LENGTH
from ml.messages import InputError, gettext_noop
from ml.replies.dialogue import Turn, parse_transcript, read_dialogues, read_turns
from ml.tables import Row, read_columns

MAX_CONSULTATIONS = 5000
COLUMNS = {
    "reference": ("编号", "id", "问诊编号", "会话编号", "对话编号", "咨询编号"),
    "role": ("角色", "role", "说话人", "发言人", "speaker"),
    "text": ("内容", "text", "对话", "问诊内容", "消息", "dialogue"),
}
BAD_ROW = gettext_noop(
    "The consultation that starts in row %(row)s cannot be read. It needs a patient's message, no roles but patient "
    "and doctor, and at most 400 turns and 20,000 characters."
)
NO_REFERENCE = gettext_noop("A sheet with a row for each turn needs a column 编号 to tell the consultations apart.")


def read_consultations(path: Path) -> list[tuple[str, list[Turn]]]:
    """Each with its reference, which may be empty."""
    found = [("", turns) for turns in read_dialogues(path)] if path.suffix == ".jsonl" else _from_sheet(path)
    if not 0 < len(found) <= MAX_CONSULTATIONS:
        raise InputError(gettext_noop("The file must have between 1 and 5,000 consultations."))
    return found


def _from_sheet(path: Path) -> list[tuple[str, list[Turn]]]:
    rows = read_columns(path, COLUMNS, required=["text"])
    by_turn = any(row.values["role"] for row in rows)
    groups = _by_reference(rows) if by_turn else [[row] for row in rows if row.values["text"]]
    found = []
    for group in groups[: MAX_CONSULTATIONS + 1]:
        first = group[0]
        try:
            spoken = [row.values for row in group if row.values["text"]]
            turns = read_turns({"turns": spoken}) if by_turn else parse_transcript(first.values["text"])
        except InputError:
            raise InputError(BAD_ROW, row=first.number) from None
        found.append((first.values["reference"][:MAX_REFERENCE_LENGTH], turns))
    return found


def _by_reference(rows: list[Row]) -> list[list[Row]]:
    """An empty reference continues the one above, as under a merged cell."""
    groups: dict[str, list[Row]] = {}
    reference = ""
    for row in rows:
        if not (reference := row.values["reference"] or reference):
            raise InputError(NO_REFERENCE)
        groups.setdefault(reference, []).append(row)
    return list(groups.values())
