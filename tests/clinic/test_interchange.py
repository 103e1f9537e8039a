import csv
import hashlib
import io
import json
import re

import pytest
from fhir.resources.R4B.conceptmap import ConceptMap

from clinic.accounts.models import AuditEntry
from clinic.review.actions.decisions import undo
from clinic.review.actions.labels import propose_label, save_label
from tests.clinic.api_steps import caller, refused
from tests.clinic.steps import answer, import_records, import_sheet

LONG = "周身不适" * 70
# What the R4 specification demands beyond the structure that fhir.resources checks.
EQUIVALENCES = "relatedto equivalent equal wider subsumes narrower specializes inexact unmatched disjoint"
CODE, NAME = r"[^\s]+( [^\s]+)*", r"[A-Z]([A-Za-z0-9_]){0,254}"
UUID = r"urn:uuid:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
LENGTHS = {"source_code": 50, "concept_code": 50, "source_code_description": 255, "concept_name": 255}


@pytest.fixture
def decided(researcher, doctor, vocabulary, track):
    save_label(actor=doctor, vocabulary=vocabulary, term="头晕")
    propose_label(actor=doctor, vocabulary=vocabulary, term="新词")
    pairs = f"original,standard\n胸闷  气促,胸闷##气短\n=脑壳昏,头晕\n{LONG}甲,发热\n{LONG}乙,发热\n"
    import_sheet(researcher, vocabulary, pairs, holds="pairs")
    import_records(researcher, "怪症", "切错", "待采纳", "撤销了", "未审核", "电话13812345678", "发烧")
    answer(doctor, track, "怪症")
    answer(doctor, track, "切错", wrong_split=True)
    answer(doctor, track, "待采纳", "新词")
    answer(doctor, track, "电话***********")
    undo(actor=doctor, track=track, batch=answer(doctor, track, "撤销了", "发热"))


@pytest.fixture
def fetch(researcher, vocabulary):
    return lambda **options: caller(researcher).get(f"vocabularies/{vocabulary.pk}/interchange/", options)


def valid_r4(response):
    resource = json.loads(response.getvalue())
    ConceptMap.model_validate(resource)
    assert not re.search(r'\[\]|\{\}|""|null', json.dumps(resource))
    assert resource["status"] in ("draft", "active", "retired", "unknown")
    assert re.fullmatch(NAME, resource["name"])  # cmd-0
    assert re.fullmatch(UUID, resource["url"])
    for element in (element for group in resource.get("group", []) for element in group["element"]):
        assert re.fullmatch(CODE, element["code"])
        for target in element["target"]:
            assert target["equivalence"] in EQUIVALENCES.split()
            assert "comment" in target or target["equivalence"] not in ("narrower", "inexact")  # cmd-1
            assert target["equivalence"] == "unmatched" or re.fullmatch(CODE, target["code"])
    return resource


def targets(group):
    return {each["code"]: [(to.get("code"), to["equivalence"]) for to in each["target"]] for each in group["element"]}


def valid_omop(response):
    rows = list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    for column, cell in (pair for row in rows for pair in row.items()):
        assert cell or column in ("invalid_reason", "standard_concept")
        assert len(cell) <= LENGTHS.get(column, 20)
        assert not cell.startswith("=")
        assert not column.endswith("concept_id") or 0 <= int(cell) < 2**31
    return rows


def test_a_concept_map_holds_the_confirmed_mappings_and_no_others(decided, fetch):
    resource = valid_r4(fetch())
    (group,) = resource["group"]
    assert targets(group) == {
        "胸闷 气促": [("S3", "wider"), ("S4", "wider")],
        "=脑壳昏": [("头晕", "equivalent")],
        LONG + "甲": [("S2", "equivalent")],
        LONG + "乙": [("S2", "equivalent")],
        "怪症": [(None, "unmatched")],
    }
    assert resource["description"].startswith("5 confirmed mappings. 2 more are left out")
    assert valid_r4(fetch())["url"] == resource["url"]


def test_a_term_without_a_code_is_not_put_into_a_published_system(decided, fetch):
    published, local = valid_r4(fetch(system="http://example.org/symptoms"))["group"]
    assert (published["target"], list(targets(local))) == ("http://example.org/symptoms", ["=脑壳昏"])
    assert "system" in refused(fetch(system="not a URI"), 422)["fields"]


def test_a_vocabulary_without_decisions_exports_a_valid_empty_map(fetch):
    assert "group" not in valid_r4(fetch())
    assert valid_omop(fetch(to="omop")) == []


def test_omop_rows_fit_their_columns_and_point_at_the_exported_concepts(decided, fetch):
    rows = valid_omop(fetch(to="omop", first_id=2_100_000_000))
    concepts = valid_omop(fetch(to="omop_concepts", first_id=2_100_000_000))
    names = {(each["concept_id"], each["vocabulary_id"]): each["concept_name"] for each in concepts}
    hashed = ["#" + hashlib.sha256(text.encode()).hexdigest()[:40] for text in ("=脑壳昏", LONG + "甲", LONG + "乙")]
    assert [
        (row["source_code"], names.get((row["target_concept_id"], row["target_vocabulary_id"]))) for row in rows
    ] == [
        ("胸闷 气促", "胸闷"),
        ("胸闷 气促", "气短"),
        *zip(hashed, ["头晕", "发热", "发热"], strict=True),
        ("怪症", None),
    ]
    assert (rows[-1]["target_concept_id"], rows[-1]["target_vocabulary_id"]) == ("0", "None")
    assert "largest OMOP integer" in refused(fetch(to="omop", first_id=2**31 - 1), 422)["error"]


def test_codes_are_concept_ids_only_when_they_are_said_to_be(researcher, vocabulary, fetch):
    import_sheet(researcher, vocabulary, "original,standard\n身上烫,发热\n", holds="pairs")
    assert "发热" in refused(fetch(to="omop", omop_vocabulary="SNOMED"), 422)["error"]
    vocabulary.labels.filter(term="发热").update(code="437663")
    assert int(valid_omop(fetch(to="omop"))[0]["target_concept_id"]) > 2_000_000_000
    (row,) = valid_omop(fetch(to="omop", omop_vocabulary="SNOMED"))
    assert (row["target_concept_id"], row["target_vocabulary_id"]) == ("437663", "SNOMED")


def test_the_vocabularys_page_gives_the_same_file_and_audits_it(decided, fetch, visit, doctor, vocabulary):
    client, url = visit(doctor), f"/vocabularies/{vocabulary.pk}/export/"
    assert url in client.get(f"/vocabularies/{vocabulary.pk}/").text
    download = client.post(url, {"to": "omop", "first_id": 2_000_000_000})
    assert download.getvalue() == fetch(to="omop").getvalue()
    assert AuditEntry.objects.get(actor=doctor, action="export").detail == {"table": "omop"}
