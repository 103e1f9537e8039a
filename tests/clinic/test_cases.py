import io

import openpyxl
import pytest

from clinic.cases.models import Corpus
from clinic.records.models import Record
from clinic.review import datasets
from tests.clinic.steps import csv_file, run_jobs
from tests.language_model import language_model
from tests.ml.tiny_case_models import tiny_bert
from tests.ml.tiny_pkuseg import train_tiny_pkuseg

HTMX = {"HX-Request": "true"}
EDIT = "最近半年活动以后总觉得气不够用，夜里偶尔干咳几声，吃饭睡觉都还可以，想问问要不要拍个片子。"


@pytest.fixture(scope="module")
def tiny_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("XINGLIN_BERT", raising=False)
        patch.setenv("XINGLIN_CASES_BASE", tiny_bert(folder / "base"))
        patch.setenv("XINGLIN_PKUSEG", train_tiny_pkuseg(folder / "pkuseg"))
        yield


@pytest.fixture
def corpus(visit, researcher, tiny_models):
    visit(researcher).post("/cases/sample/")
    run_jobs()
    return Corpus.objects.get()


def test_cleaning_says_what_it_dropped_and_the_corpus_is_its_owners(visit, researcher, admin):
    rows = ["描述", "患者咳嗽三个月，电话13812345678，胸片发现右肺阴影。", "太短", EDIT, EDIT]
    form = {"name": "咳嗽", "file": csv_file("\n".join(rows)), "dictionary": csv_file("伏立康唑\n"), "cleared": "on"}
    url = visit(researcher).post("/cases/", form)["Location"]
    run_jobs()
    page = visit(researcher).get(url).text
    assert "2 kept, 1 of them with identifiers masked" in page
    assert "fewer than 10 Chinese characters" in page
    assert "repeats an earlier one" in page
    assert [term.term for term in Corpus.objects.get().dictionary.terms()] == ["伏立康唑"]
    assert visit(admin).get(url).status_code == 404


def test_a_doctor_accepts_and_rejects_new_words(visit, researcher, doctor, colleague, corpus):
    visit(researcher).post(f"/cases/{corpus.pk}/find-words/")
    run_jobs()
    url = corpus.track.queue_url
    first, second = (word.label for word in visit(doctor).get(url).context["words"][:2])
    visit(doctor).post(url, {"label": first.pk, "seen": "proposed", "status": "active"})
    visit(doctor).post(url, {"label": second.pk, "seen": "proposed", "status": "retired"})
    assert visit(colleague).post(url, {"label": first.pk, "seen": "proposed", "status": "retired"}).status_code == 409
    assert [term.term for term in datasets.vocabulary_of(corpus.track)] == [first.term]


def test_texts_are_written_guarded_edited_exported_and_learnt_from(visit, researcher, corpus):
    client, base = visit(researcher), f"/cases/{corpus.pk}"
    client.post(f"{base}/train/")
    run_jobs()
    client.post(f"{base}/texts/", {"topic": "肺腺癌", "opening": "最近", "count": 3})
    run_jobs()
    edited, discarded, untouched = corpus.synthetic_items()
    assert all(item.suggestion.output["text"].startswith("最近") for item in (edited, discarded, untouched))
    assert client.get(f"{base}/texts/").text.count("Synthetic: not a real patient") == 3

    # The model never saw a held-out description, so only the corpus's own guard can refuse this.
    unseen = datasets.held_out(corpus.track).first().answer.output["text"]
    refused = client.post(f"{base}/texts/{edited.pk}/", {"text": unseen}, headers=HTMX)
    assert (refused.status_code, refused.text) == (422, "The text shares 20 consecutive characters with a real record.")
    assert "<mark>干咳</mark>" in client.post(f"{base}/texts/{edited.pk}/", {"text": EDIT}).text
    client.post(f"{base}/texts/{discarded.pk}/", {"discard": ""})

    workbook = openpyxl.load_workbook(io.BytesIO(b"".join(client.get(f"{base}/export/").streaming_content)))
    assert [(row[0], row[2], row[3]) for row in workbook.active.values][1:] == [
        ("Synthetic: not a real patient", untouched.suggestion.output["text"], "Machine only"),
        ("Synthetic: not a real patient", EDIT, "Confirmed"),
    ]
    learnt = datasets.examples(datasets.learnable(corpus.track))
    assert learnt[edited.pk].target["text"] == EDIT
    assert untouched.pk not in learnt
    assert not Record.objects.exists()

    report = f"{base}/reports/{corpus.track.live().version_id}/"
    client.post(report)
    run_jobs()
    figures = {str(name): values for name, *values in client.get(report).context["rows"]}
    assert min(figures["Perplexity (lower is better)"][:2]) > 1
    assert all(0 <= value <= 1 for value in figures["ROUGE-L"])


def test_the_hospitals_language_model_is_guarded_and_sent_no_record(visit, researcher, admin, corpus):
    records = [decision.answer.output["text"] for decision in datasets.confirmed(corpus.track)]
    with language_model() as server:
        visit(admin).post(f"/models/{corpus.track_id}/endpoint/", server.options)
        run_jobs()
        replies = iter([records[0], f"<think>写一段</think>{EDIT}"])
        server.answer = lambda prompt: next(replies)
        visit(researcher).post(f"/cases/{corpus.pk}/texts/", {"topic": "肺癌", "count": 1})
        run_jobs()
    assert corpus.synthetic_items().get().suggestion.output["text"] == EDIT
    sent = "".join(message["content"] for request in server.requests for message in request["messages"])
    assert not [record for record in records if record[:12] in sent]

    visit(researcher).post(f"/cases/{corpus.pk}/texts/", {"topic": "肺癌", "count": 1})
    run_jobs()
    assert "could not be reached" in visit(researcher).get(f"/cases/{corpus.pk}/texts/").text
