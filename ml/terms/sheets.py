"""Reading vocabularies and known pairs from tables."""

import re
from collections.abc import Iterable
from pathlib import Path

from ml.contract import Example, Term
from ml.tables import read_columns
from ml.terms.keys import match_key

_STANDARD_HEADERS = ("标准术语", "标准词", "标准名称", "规范术语", "规范名称", "标准")
_VOCABULARY_COLUMNS = {
    "code": ("code", "编码", "代码", "编号", "术语编码", "疾病编码", "诊断编码", "手术编码", "主要编码"),
    "term": (
        "term",
        "standard",
        "name",
        "术语",
        *_STANDARD_HEADERS,
        "名称",
        "术语名称",
        "疾病名称",
        "诊断名称",
        "手术名称",
    ),
    "synonyms": ("synonyms", "synonym", "同义词", "同义术语", "别名", "又称"),
}
_PAIR_COLUMNS = {
    "original": ("original", "text", "原始术语", "原始词", "原术语", "原词", "原文", "原始"),
    "standard": ("standard", "term", *_STANDARD_HEADERS),
}
_SYNONYM_SEPARATOR = re.compile(r"##|[|;；、\n]")


def read_vocabulary(path: Path) -> list[Term]:
    rows = [row.values for row in read_columns(path, _VOCABULARY_COLUMNS, required=["term"])]
    return merge_terms(
        Term(
            row["term"].strip(), row.get("code", "").strip(), _parts(_SYNONYM_SEPARATOR.split(row.get("synonyms", "")))
        )
        for row in rows
        if match_key(row["term"])
    )


def read_pairs(path: Path) -> list[Example]:
    """Several standard terms are joined by `##` alone, as terms contain other marks. Empty means that none fits."""
    rows = [row.values for row in read_columns(path, _PAIR_COLUMNS, required=_PAIR_COLUMNS)]
    return [
        Example({"text": row["original"].strip()}, {"labels": list(_parts(row["standard"].split("##")))})
        for row in rows
        if row["original"].strip()
    ]


def merge_terms(terms: Iterable[Term]) -> list[Term]:
    """A term listed twice keeps its first code and the synonyms of both."""
    merged: dict[str, Term] = {}
    for term in terms:
        first = merged.get(term.term, term)
        synonyms = _parts(synonym for synonym in (*first.synonyms, *term.synonyms) if synonym != term.term)
        merged[term.term] = Term(term.term, first.code or term.code, synonyms)
    return list(merged.values())


def _parts(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))
