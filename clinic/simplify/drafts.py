"""A passage's plain version as the page shows it: aligned sentences, their warnings and their differences."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from clinic.errors import Conflict
from clinic.review.actions.decisions import STALE
from clinic.review.models import Item
from ml.contract import Json
from ml.messages import gettext_noop
from ml.simplify import facts, readability
from ml.simplify.glossary import Entry, Glossary
from ml.simplify.predictor import MAX_SENTENCE_CHARACTERS, assemble, row
from ml.simplify.sentences import split
from ml.simplify.wording import TOKEN

MAX_COMPARED = 2 * MAX_SENTENCE_CHARACTERS
Pieces = list[tuple[str, bool]]


def current_rows(item: Item) -> list[Json]:
    """The approved sentences, else the machine's, else the original ones."""
    answer = item.current_answer
    return (answer and answer.output.get("sentences")) or checked(item, [s.text for s in split(item.text)])


def checked(item: Item, texts: Sequence[str]) -> list[Json]:
    """A row for each text. One that is still as the machine wrote it keeps the machine's warnings."""
    sentences = split(item.text)
    if len(texts) != len(sentences):
        raise Conflict(STALE)
    drafted = item.suggestion.output.get("sentences", []) if item.suggestion else []
    known = {(old["before"], old["source"], old["text"]): old for old in drafted}
    glossary = _glossary(item)
    return [
        known.get((sentence.before, sentence.text, text))
        or row(sentence, text, _findings(sentence.text, text, glossary))
        for sentence, text in zip(sentences, texts, strict=True)
    ]


def changed_facts(rows: Sequence[Json]) -> int:
    return sum(any(warning["weight"] == "changed" for warning in row["warnings"]) for row in rows)


def with_differences(row: Json) -> Json:
    """Adds both texts in pieces, each with whether the other text lacks it."""
    if max(len(row["source"]), len(row["text"])) > MAX_COMPARED:
        return row | {"source_pieces": [(row["source"], False)], "pieces": [(row["text"], False)]}
    source, text = list(TOKEN.finditer(row["source"])), list(TOKEN.finditer(row["text"]))
    edits = LCSseq.editops([token[0].lower() for token in source], [token[0].lower() for token in text])
    removed = [source[edit.src_pos].span() for edit in edits if edit.tag == "delete"]
    added = [text[edit.dest_pos].span() for edit in edits if edit.tag == "insert"]
    return row | {"source_pieces": _pieces(row["source"], removed), "pieces": _pieces(row["text"], added)}


def summary(item: Item, rows: list[Json]) -> Json:
    texts = (item.text, assemble(rows)["text"])
    return {
        "grades": [readability.grade(text) for text in texts],
        "lengths": [readability.sentence_length(text) for text in texts],
        "jargon": [readability.unexplained_terms(text, _glossary(item)) for text in texts],
        "changed": changed_facts(rows),
        "doubts": sum(any(warning["weight"] == "doubt" for warning in row["warnings"]) for row in rows),
    }


def _findings(source: str, text: str, glossary: Glossary) -> list[facts.Finding]:
    if max(len(source), len(text)) > MAX_COMPARED:
        return [facts.Finding("changed", gettext_noop("This sentence is too long to be checked."), [])]
    return facts.check(source, text, glossary)


def _glossary(item: Item) -> Glossary:
    return Glossary(map(Entry._make, item.input["glossary"]))


def _pieces(text: str, spans: list[tuple[int, int]]) -> Pieces:
    pieces: Pieces = []
    position = 0
    for start, end in spans:
        between = text[position:start]
        if pieces and not between.strip():
            pieces[-1] = (pieces[-1][0] + text[position:end], True)
        else:
            pieces += [(between, False), (text[start:end], True)]
        position = end
    return [*pieces, (text[position:], False)]
