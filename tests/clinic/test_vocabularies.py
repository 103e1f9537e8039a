from clinic.review.models import State, Vocabulary
from tests.clinic.steps import answer, csv_file, current_terms, import_records, import_sheet, run_jobs


def counts(sheet):
    return [group["count"] for group in sheet.changes]


def test_a_new_vocabulary_is_previewed_then_gets_a_live_model(visit, researcher):
    client = visit(researcher)
    sheet = csv_file("诊断目录\n编码,名称,同义词\nI10,高血压,高血压病\nE11,2型糖尿病,\n")
    url = client.post("/vocabularies/new/", {"name": "诊断", "kind": "other", "file": sheet})["Location"]
    run_jobs()
    vocabulary = Vocabulary.objects.get()
    assert "I10 高血压 (高血压病)" in client.get(url).text
    assert not vocabulary.labels.exists()
    client.post(url)
    run_jobs()
    assert [term.term for term in vocabulary.terms()] == ["高血压", "2型糖尿病"]
    assert vocabulary.track.live().version.method == "fast"


def test_a_refused_file_leaves_no_vocabulary(visit, researcher):
    form = {"name": "诊断", "kind": "other", "file": csv_file("x", name="a.pdf")}
    assert visit(researcher).post("/vocabularies/new/", form).status_code == 422
    assert not Vocabulary.objects.exists()


def test_an_update_converts_undecided_terms_again_and_leaves_decisions(researcher, doctor, vocabulary, track):
    import_records(researcher, "脑壳痛，肚子疼")
    answer(doctor, track, "脑壳痛", "头痛")
    sheet = import_sheet(researcher, vocabulary, "code,term,synonyms\nS8,腹痛,肚子疼\nX1,尿黄,\n", retire_absent=True)
    assert counts(sheet) == [1, 1, 0, 9]
    assert current_terms(track, "肚子疼") == ["腹痛"]
    assert current_terms(track, "脑壳痛") == ["头痛"]
    assert [(term.code, term.synonyms) for term in vocabulary.terms()] == [
        ("X1", ("小便黄", "小溲黄")),
        ("S8", ("肚子疼",)),
    ]


def test_a_retired_term_is_no_longer_suggested(visit, researcher, vocabulary, track):
    import_records(researcher, "头疼")
    url = f"/vocabularies/{vocabulary.pk}/terms/{vocabulary.labels.get(term='头痛').pk}/"
    assert visit(researcher).post(url, {"term": "发热", "status": "active"}).status_code == 422
    visit(researcher).post(url, {"term": "头痛", "status": "retired"})
    run_jobs()
    assert track.items.get().state == State.FLAGGED
    assert "头痛" not in current_terms(track, "头疼")


def test_a_synonym_of_two_terms_goes_to_a_doctor(researcher, vocabulary, track):
    import_sheet(researcher, vocabulary, "term,synonyms\n胸闷,憋气\n气短,憋气\n")
    import_records(researcher, "憋气")
    assert track.items.get().state == State.FLAGGED


def test_known_pairs_settle_wordings_but_never_overrule_or_guess(visit, researcher, doctor, vocabulary, track):
    import_records(researcher, "脑壳痛，憋气，闷而短气")
    answer(doctor, track, "脑壳痛", "头痛")
    pairs = "original,standard\n脑壳痛,发热\n憋气,胸闷\n憋气,气短\n闷而短气,胸闷##气短\n腿疼,腿痛\n心情好,\n"
    sheet = import_sheet(researcher, vocabulary, pairs, holds="pairs")
    assert counts(sheet) == [2, 1, 1, 1]
    assert current_terms(track, "脑壳痛") == ["头痛"]
    assert current_terms(track, "闷而短气") == ["胸闷", "气短"]
    assert track.items.get(text="憋气").queued

    visit(researcher).post(f"/vocabularies/imports/{sheet.pk}/undo/")
    assert track.items.get(text="闷而短气").queued
    assert not track.items.get(text="心情好").cleared
