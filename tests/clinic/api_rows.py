"""One row of every kind, made through the API, and a valid request for each operation whose body names rows."""

import re

import pytest

from clinic.accounts.roles import Role
from clinic.cases.models import Corpus, Order
from clinic.replies.models import GraphSource, GraphTriple
from clinic.review.capabilities import CAPABILITIES
from clinic.review.models import Answer, Item, Label
from clinic.simplify.models import GlossaryEntry
from clinic.training.models import Comparison
from tests.clinic.api_steps import caller
from tests.clinic.staging_steps import EARLY
from tests.clinic.steps import csv_file, run_jobs
from tests.clinic.study_steps import sheet_of

DESCRIPTION = "最近半年活动以后总觉得气不够用，夜里偶尔干咳几声。"


class Rows:
    def __init__(self, user, vocabulary):
        for name in ("staging", "simplify", "replies"):
            CAPABILITIES[name].prepare()
        run_jobs()
        self.user, self.client, self.vocabulary = user, caller(user), vocabulary
        self.upload = self._post("uploads/", file=csv_file("病历号,症状\n1,脑壳昏\n"))
        self.card = self._post(f"vocabularies/{vocabulary.pk}/queue/next/")["card"]
        self.staged = self._post("staging/sources/", file=csv_file(f"病历\n{EARLY}\n"))
        self.stage_card = self._post("staging/queue/next/")["card"]
        self.passage = self._post("simplify/passages/", text="患者有呼吸困难。")
        self.consultation = self._post("consultations/", text="咳嗽三天")
        self.study = self._post("studies/from-sheet/", file=csv_file(sheet_of(2)), title="试", raters=[user.pk])
        self.erasure = self._post("erasures/", identifier="1")
        self.sheet = self._post(f"vocabularies/{vocabulary.pk}/sheets/", file=csv_file("term\n头晕\n"))
        self.batch = self._post(f"vocabularies/{vocabulary.pk}/convert/?wait=0", texts=["发烧"])
        self._post(f"studies/{self.study['id']}/open/")
        self._post(f"uploads/{self.upload['id']}/exports/long/")
        self._post(f"staging/sources/{self.staged['id']}/export/")
        self._add_corpus()
        self.live = vocabulary.track.live()
        Comparison.objects.create(candidate=self.live.version, live=self.live.version, n=0)

    def _add_corpus(self):
        """Training its model takes seconds, so the model's text is written by hand."""
        made = self._post("corpora/", name="肺癌", file=csv_file(f"描述\n{DESCRIPTION}\n"), cleared=True)
        self.corpus = Corpus.objects.get(pk=made["id"])
        self.order = Order.objects.create(corpus=self.corpus, count=1)
        self.word = Label.objects.create(vocabulary=self.corpus.dictionary, term="干咳", status="proposed")
        self.text = self.corpus.track.items.create(key="synthetic:1", held_out=False, spot_check=False)
        written = Answer.objects.create(item=self.text, output={"text": "咳嗽一周。", "reasons": []})
        Item.objects.filter(pk=self.text.pk).update(suggestion=written)

    def _post(self, path, **body):
        response = self.client.post(path, body)
        assert response.status_code < 300, response.content.decode()
        return response.json() if response.get("Content-Type") == "application/json" else None

    def ids(self, path):
        """The values for the words in braces."""
        sources = {"staging": self.staged["id"], "simplify": self.passage["source_id"]}
        known = {
            "vocabulary_id": lambda: self.vocabulary.pk,
            "term_id": lambda: self.vocabulary.labels.first().pk,
            "conversion_id": lambda: int(self.batch["location"].split("/")[-2]),
            "upload_id": lambda: self.upload["id"],
            "holding_id": lambda: self.upload["id"],
            "kind": lambda: "records",
            "table": lambda: "long",
            "erasure_id": lambda: self.erasure["id"],
            "sheet_id": lambda: self.sheet["id"],
            "source_id": lambda: sources.get(path.split("/")[3]) or GraphSource.objects.first().pk,
            "row": lambda: 2,
            "corpus_id": lambda: self.corpus.pk,
            "order_id": lambda: self.order.pk,
            "text_id": lambda: self.text.pk,
            "word_id": lambda: self.word.pk,
            "passage_id": lambda: self.passage["id"],
            "entry_id": lambda: GlossaryEntry.objects.first().pk,
            "consultation_id": lambda: self.consultation["id"],
            "triple_id": lambda: GraphTriple.objects.first().pk,
            "study_id": lambda: self.study["id"],
            "position": lambda: 1,
            "track_id": lambda: self.live.track_id,
            "run_id": lambda: self.live.version.run.pk,
            "version_id": lambda: self.live.version_id,
            "release_id": lambda: self.live.pk,
            "job_id": lambda: self.batch["job"]["id"],
        }
        return {name: known[name]() for name in re.findall(r"\{(\w+)\}", path)}

    def bodies(self):
        def shown(what, *names):
            return {name: what[name] for name in (*names, "seen", "shown")}

        labels = [self.vocabulary.labels.first().pk]
        step = shown(self.card, "item") | {"action": "propose", "labels": labels, "text": "头晕", "skipped": []}
        stage = {"action": "save", "t": "T1b", "n": "N0", "m": "M0", "group": "IA2"}
        texts = {"texts": [sentence["text"] for sentence in self.passage["sentences"]], "acknowledged": True}
        turn = {"item_id": self.consultation["item_id"], "text": "有痰"}
        bodies = {
            "post vocabularies/{vocabulary_id}/queue/step/": step,
            "post vocabularies/{vocabulary_id}/queue/next/": {"item": self.card["item"]},
            "patch vocabularies/{vocabulary_id}/terms/{term_id}/": {"term": "甲", "code": "A", "synonyms": ["乙"]},
            "post erasures/": {"identifier": "1", "kind": "records", "holder": self.upload["id"]},
            "post erasures/{erasure_id}/erase/": {"chosen": [0]},
            "post staging/records/": {"text": EARLY, "year": 2020, "edition": 8, "smoker": "no", "markers": {}},
            "post staging/queue/step/": shown(self.stage_card, "item") | stage,
            "put corpora/{corpus_id}/texts/{text_id}/": {"text": "夜里咳嗽两周，没有发烧。", "seen": None},
            "post simplify/passages/{passage_id}/approve/": shown(self.passage) | texts,
            "post consultations/{consultation_id}/approve/": shown(self.consultation) | turn | {"act": None},
            "post consultations/{consultation_id}/messages/": turn,
            "put studies/{study_id}/pairs/{position}/": {"choice": "left", "left_ticks": [], "comment": ""},
            "patch tracks/{track_id}/": {"double_review": True, "retrain_after": 5},
        }
        return {(key.split()[0], "/api/v1/" + key.split()[1]): body for key, body in bodies.items()}


@pytest.fixture
def rows(make_user, vocabulary):
    return Rows(make_user("everything", *Role.values), vocabulary)
