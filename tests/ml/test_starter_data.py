from collections import Counter
from pathlib import Path

import pytest

from ml.tables import read_sheets
from ml.terms.keys import match_key
from ml.terms.text.cells import split_cell

STARTER = Path(__file__).parents[2] / "clinic" / "starter"
KINDS = ["symptoms", "patterns", "treatments"]


def entries(kind):
    header, *rows = (line.split("\t") for line in (STARTER / f"{kind}.tsv").read_text("utf-8").splitlines())
    assert header == ["code", "term", "synonyms"]
    return [(code, term, synonyms.split("|") if synonyms else []) for code, term, synonyms in rows]


def term_by_wording(kind):
    return {wording: term for _, term, synonyms in entries(kind) for wording in [term, *synonyms]}


@pytest.mark.parametrize("kind", KINDS)
def test_no_code_or_wording_is_used_twice(kind):
    rows = entries(kind)
    uses = Counter(match_key(name) for code, term, synonyms in rows for name in [code, term, *synonyms])
    assert len(rows) >= 250
    assert [name for name, count in uses.items() if count > 1 or not name] == []


@pytest.mark.parametrize("kind", KINDS)
def test_splitting_leaves_every_wording_whole(kind):
    assert [wording for wording in term_by_wording(kind) if [s.text for s in split_cell(wording)] != [wording]] == []


def test_a_synonym_keeps_its_terms_side():
    for wording, term in term_by_wording("symptoms").items():
        assert set(wording) & set("左右") == set(term) & set("左右")


def test_the_papers_examples():
    symptoms = term_by_wording("symptoms")
    assert [symptoms[wording] for wording in ["小便黄", "小溲黄", "寐中汗出"]] == ["尿黄", "尿黄", "盗汗"]
    assert [symptoms.get(wording) for wording in ["胸闷", "气短", "胸闷气短"]] == ["胸闷", "气短", None]
    assert term_by_wording("treatments")["培土生金"] == "补脾益肺"


def test_the_sample_mostly_matches_and_leaves_some_to_review():
    records, _notes = read_sheets(STARTER / "sample.xlsx")
    assert "Model-written" in records.rows[0][0]
    assert records.rows[2][0] == "000001"
    known = Counter(
        span.text in wordings
        for column, wordings in enumerate(map(term_by_wording, KINDS), start=3)
        for row in records.rows[2:]
        for span in split_cell(row[column] if row else "")
    )
    assert 30 < known[False] < known[True] / 3
