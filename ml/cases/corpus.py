"""Reading and cleaning real descriptions, and reading dictionaries."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.tables import header_key, read_columns, read_sheets

MIN_CHINESE = 10
MAX_CHARACTERS = 2000
MAX_TOPIC = 30
MAX_WORD = 30
MAX_DESCRIPTIONS = 50_000
COLUMNS = {
    "text": ("text", "description", "描述", "病情描述", "病例描述", "文本", "正文", "内容", "现病史", "病案"),
    "topic": ("topic", "主题", "疾病", "病种"),
}
WORD_HEADERS = ("word", "words", "term", "terms", "词", "词语", "词条", "词汇", "术语", "词典")

EMPTY = gettext_noop("The description is empty.")
LONG = gettext_noop("The description is longer than 2,000 characters.")
LONG_TOPIC = gettext_noop("The topic is longer than 30 characters.")
GARBLED = gettext_noop("The description has garbled characters.")
SHORT = gettext_noop("The description has fewer than 10 Chinese characters.")
REPETITIVE = gettext_noop("The description is mostly one phrase repeated.")
DUPLICATE = gettext_noop("The description repeats an earlier one.")

_CHINESE = re.compile("[\u3400-\u9fff]")
_MARKUP = re.compile(r"(?i)</?(?:br|p|div|span)\b[^<>]{0,200}>|&nbsp;|_x000D_")


@dataclass(frozen=True)
class Description:
    row: int
    topic: str
    text: str


@dataclass(frozen=True)
class Dropped:
    row: int
    reason: str


@dataclass(frozen=True)
class Cleaned:
    """`masked` lists the kept rows in which an identifier was replaced by asterisks."""

    kept: list[Description]
    dropped: list[Dropped]
    masked: list[int]


def read_descriptions(path: Path) -> list[Description]:
    rows = read_columns(path, COLUMNS, required=["text"])
    return [Description(row.number, row.values["topic"], row.values["text"]) for row in rows]


def read_words(path: Path) -> list[str]:
    """The column headed as words or, in a bare list, the first one that is filled."""
    rows = next(sheet.rows for sheet in read_sheets(path) if any(map(any, sheet.rows)))
    if any(header_key(cell) in WORD_HEADERS for row in rows[:5] for cell in row):
        words = [row.values["word"] for row in read_columns(path, {"word": WORD_HEADERS}, required=["word"])]
    else:
        words = list(next(column for column in zip(*rows, strict=True) if any(column)))
    words = [word for word in dict.fromkeys(map(tidy, words)) if word]
    if any(len(word) > MAX_WORD for word in words):
        raise InputError(
            gettext_noop("A dictionary has one word a row, of %(limit)s characters at most."), limit=MAX_WORD
        )
    return words


def clean(descriptions: Iterable[Description]) -> Cleaned:
    cleaned = Cleaned([], [], [])
    seen: set[str] = set()
    for count, description in enumerate(descriptions, 1):
        if count > MAX_DESCRIPTIONS:
            raise InputError(gettext_noop("Use %(limit)s descriptions at most."), limit=MAX_DESCRIPTIONS)
        topic, text = tidy(description.topic), tidy(description.text)
        if reason := _fault(topic, text):
            cleaned.dropped.append(Dropped(description.row, reason))
            continue
        safe = Description(description.row, mask(topic), mask(text))
        key = "".join(filter(str.isalnum, header_key(safe.text)))
        if key in seen:
            cleaned.dropped.append(Dropped(description.row, DUPLICATE))
            continue
        seen.add(key)
        cleaned.kept.append(safe)
        if (safe.topic, safe.text) != (topic, text):
            cleaned.masked.append(description.row)
    return cleaned


def tidy(text: str) -> str:
    """Without markup and invisible characters, and with one space for each stretch of white space."""
    visible = (
        c for c in _MARKUP.sub(" ", text) if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf", "Co", "Cs")
    )
    return " ".join("".join(visible).split())


def _fault(topic: str, text: str) -> str:
    if not text:
        return EMPTY
    if len(text) > MAX_CHARACTERS:
        return LONG
    if len(topic) > MAX_TOPIC:
        return LONG_TOPIC
    if "\ufffd" in text or "锟斤拷" in text:
        return GARBLED
    if len(_CHINESE.findall(text)) < MIN_CHINESE:
        return SHORT
    if len({text[at : at + 4] for at in range(len(text))}) < 0.4 * len(text):
        return REPETITIVE
    return ""
