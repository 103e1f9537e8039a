"""Each capability on one input and on many, through its page, the API and `python -m ml predict`."""

import csv
import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

from ml import folders
from ml.replies.dialogue import DOCTOR, Turn, transcript
from ml.terms import engine as term_engine
from tests.benchmarks.product import memory, references
from tests.benchmarks.product.report import median_ms, seconds

ML = [sys.executable, "-m", "ml"]
ROOT = Path(__file__).parents[3]
SINGLES = 9


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def sheet(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


class Bench:
    def __init__(self, site, report, files, data):
        self.site, self.report, self.files, self.data = site, report, files, data
        self.page, self.api = site.pages[0], site.api[0]

    def model(self, name, capability, *arguments):
        """Trained once, and briefly, since only its speed matters here."""
        if not (folder := self.files / name).exists():
            subprocess.run([*ML, "train", capability, *map(str, arguments), "--out", folder], check=True, cwd=ROOT)
        return folder

    def track(self, capability):
        return max(t["id"] for t in self.api.get("tracks/")["results"] if t["capability"] == capability)

    def release(self, capability, model):
        track, archive = self.track(capability), self.site.folder / "model.zip"
        with archive.open("wb") as file:
            folders.pack(model, file)
        self.api.upload(f"tracks/{track}/versions/", archive, "archive")
        self.promote(max(version["id"] for version in self.api.get(f"tracks/{track}/versions/")["results"]), track)

    def promote(self, version, track):
        if next(found for found in self.api.get("tracks/")["results"] if found["id"] == track)["live"]:
            self.api.post(f"versions/{version}/comparison/")
        self.api.post(f"versions/{version}/promote/", reason="benchmark")

    def one_at_a_time(self, job, inputs, calls, at_most=None):
        """The first call loads the model. Each interface gets inputs of its own, so that none is answered twice."""
        for number, (interface, call) in enumerate(calls.items()):
            times = [seconds(call, text) for text in inputs[number :: len(calls)][: SINGLES + 1]]
            self.report.add(job, "One, median", interface, median_ms(times[1:]), "ms", at_most=at_most)

    def page_upload(self, path, file, **fields):
        with file.open("rb") as content:
            return self.page.follow(self.page.post(path, fields, files={"file": content}))

    def by_command(self, job, model, lines):
        if self.report.has(job, "The command", "command"):
            return  # it uses no database
        inputs = self.site.folder / "inputs.jsonl"
        for what, some in ("One, with start-up", lines[:1]), (f"{len(lines):,}, with start-up", lines):
            inputs.write_text("".join(json.dumps(line) + "\n" for line in some))
            with inputs.open() as file:
                took, peak = memory.run([*ML, "predict", "--model", model], stdin=file, cwd=ROOT)
            self.report.add(job, what, "command", took, "s")
        self.report.add(job, "The command", "command", peak, "MB", at_most=2000)


def terms(bench, name, count, at_least):
    folder, job, api = bench.data / "terms" / name, f"Terms, {name}", bench.api
    took = seconds(bench.site.manage, "vocabulary", name, folder / "vocabulary.tsv")
    bench.report.add(job, "Loading the vocabulary, with a first model", "command", took, "s")
    model = bench.model(name, "terms", "--data", folder, "--method", "fast")
    bench.release("terms", model)
    vocabulary = next(found["id"] for found in api.get("vocabularies/")["results"] if found["name"] == name)
    # The development sets are too small to time, so real wordings are spliced into unseen ones.
    known, choose = term_engine.read_dataset([folder]), random.Random(0).choice
    texts = [example.input["text"] for example in (*known.train, *known.dev)]
    unseen = list(dict.fromkeys(choose(texts)[:2] + choose(texts)[2:] for _ in range(4 * count)))

    def convert(texts):
        assert len(api.post(f"vocabularies/{vocabulary}/convert/", texts=texts, splitting="whole")["results"])

    bench.one_at_a_time(job, [[text] for text in unseen[count:]], {"API": convert})
    rate = count / seconds(convert, unseen[:count])
    bench.report.add(job, f"{count:,} unseen", "API", rate, "terms/s", at_least=at_least)
    if not at_least:
        bert = references.bert_terms_a_second(tuple(unseen[:640]))
        bench.report.add(job, "Against one BERT pass", "API", rate / bert, "×", at_least=20)
    bench.by_command(job, model, [{"text": text} for text in unseen[:count]])


def staging(bench):
    job, page, folder = "Staging, pathology reports", bench.page, bench.data / "staging/pathology-en"
    model = bench.model("staging", "staging", "--data", folder)
    bench.release("staging", model)
    texts = [line["text"] for line in lines_of(folder / "train.jsonl")][:500]
    calls = {
        "page": lambda text: page.follow(page.post("/staging/", {"text": text})),
        "API": lambda text: bench.api.post("staging/records/", text=text),
    }
    bench.one_at_a_time(job, [line["text"] for line in lines_of(folder / "dev.jsonl")], calls)

    def through_page(file):
        columns = bench.page_upload("/staging/sheets/", file).url.removeprefix(page.url)
        page.follow(page.post(columns, {"holds_0": "text"}))

    for name, send in {"page": through_page, "API": lambda file: bench.api.upload("staging/sources/", file)}.items():
        file = sheet(bench.site.folder / "staging.csv", ["text"], ([f"{text} ({name})"] for text in texts))
        bench.report.add(
            job, f"A sheet of {len(texts)}", name, len(texts) / seconds(send, file), "records/s", at_least=100
        )
    bench.by_command(job, model, [{"text": text} for text in texts])


def simplify(bench):
    job, page, folder = "Plain language, sentences", bench.page, bench.data / "simplify/plaba"
    model = bench.model("simplify", "simplify", "--data", folder, "--option", "pairs=1000")
    bench.release("simplify", model)
    sentences = [line["source"] for line in lines_of(folder / "dev.jsonl")]
    calls = {
        "page": lambda text: page.follow(page.post("/simplify/", {"text": text, "level": "plain"})),
        "API": lambda text: bench.api.post("simplify/passages/", text=text),
    }
    bench.one_at_a_time(job, sentences[1::4], calls)
    sentences = sentences[::4][:128]
    plain = references.sentences_a_second(model, tuple(sentences))
    file = sheet(bench.site.folder / "passages.csv", ["text"], ([text] for text in sentences))
    uploads = {
        "page": lambda: bench.page_upload("/simplify/", file, level="plain"),
        "API": lambda: bench.api.upload("simplify/sources/", file),
    }
    for name, upload in uploads.items():
        rate = len(sentences) / seconds(upload)
        bench.report.add(job, f"A sheet of {len(sentences)}", name, rate, "sentences/s")
        bench.report.add(job, "Against `generate`", name, rate / plain, "×", at_least=4)
    bench.by_command(job, model, [{"text": text} for text in sentences])


def cases(bench):
    job, page, api, folder = "Synthetic cases", bench.page, bench.api, bench.data / "cases"
    model = bench.model("cases", "cases", "--data", folder, "--option", "passes=1")
    rows = ([line["topic"], line["text"]] for line in lines_of(folder / "train.jsonl"))
    file = sheet(bench.site.folder / "corpus.csv", ["topic", "text"], rows)
    corpus = api.upload("corpora/", file, name="corpus", cleared="true")["id"]
    bench.release("cases", model)
    order, count = {"topic": "呼吸", "opening": "最近"}, 128
    calls = {
        "page": lambda count: page.follow(page.post(f"/cases/{corpus}/texts/", {**order, "count": count})),
        "API": lambda count: api.post(f"corpora/{corpus}/orders/", **order, count=count),
    }
    bench.one_at_a_time(job, [1] * 2 * (SINGLES + 1), calls)
    plain = references.case_characters_a_second(model, *order.values(), count)
    for name, call in calls.items():
        took = seconds(call, count)
        written = api.get(f"corpora/{corpus}/texts/", limit=count)["results"]
        rate = sum(len(text["text"]) - len(order["opening"]) for text in written) / took
        bench.report.add(job, f"An order of {count}", name, rate, "characters/s")
        bench.report.add(job, "Against `generate`", name, rate / plain, "×", at_least=4)
    bench.by_command(job, model, [{**order, "seed": seed} for seed in range(count)])


def replies(bench):
    job, page, api, folder = "Reply drafts", bench.page, bench.api, bench.data / "replies"
    took = seconds(api.upload, "graph/sources/", folder / "knowledge.tsv")
    bench.report.add(job, "Importing the shared graph", "API", took, "s")
    past = seconds(lambda: api.upload("consultations/import/", folder / "covid-zh/train.jsonl", cleared="true"))
    bench.report.add(job, "Importing past consultations", "API", past, "s")
    track = bench.track("replies")
    bench.promote(api.post(f"tracks/{track}/retrain/", method="retrieval")["id"], track)
    dialogues = [line["turns"] for line in lines_of(folder / "covid-zh/dev.jsonl")]
    asked = [turns[:-1] for turns in dialogues if len(turns) > 1 and turns[-1]["role"] == DOCTOR]
    calls = {
        "page": lambda text: page.wait(page.post("/replies/", {"text": text})),
        "API": lambda text: api.post("consultations/", text=text),
    }
    bench.one_at_a_time(job, [transcript([Turn(**turn) for turn in turns]) for turns in asked], calls, at_most=1000)
    model = bench.model("replies", "replies", "--data", folder / "covid-zh", "--method", "retrieval")
    bench.by_command(job, model, [{"turns": turns} for turns in asked])


def study(bench):
    job, page, api = "A study of 1,000 pairs", bench.page, bench.api
    texts = [line["text"] for line in lines_of(bench.data / "cases/train.jsonl")][:1001]
    file = sheet(bench.site.folder / "pairs.csv", ["Text A", "Text B"], itertools.pairwise(texts))
    rater = api.get("studies/choices/")["raters"][0]["id"]
    made = api.upload("studies/from-sheet/", file, title="benchmark", question="?", size=1000, raters=rater)["id"]
    api.send("POST", f"studies/{made}/open/")
    calls = {
        "page": lambda at: page.post(f"/studies/{made}/rate/{at}/", {"choice": "left"}).raise_for_status(),
        "API": lambda at: api.send("PUT", f"studies/{made}/pairs/{at}/", json={"choice": "tie"}),
    }
    bench.one_at_a_time(job, range(1, 100), calls)
    bench.report.add(job, "Closing, with statistics", "API", seconds(api.post, f"studies/{made}/close/"), "s")


def measure(site, report, files, data):
    bench = Bench(site, report, files, data)
    terms(bench, "tcm-patterns", 10_000, at_least=None)
    terms(bench, "diagnoses", 5000, at_least=500)
    for capability in staging, simplify, cases, replies, study:
        capability(bench)
    peaks = memory.peaks(site)
    report.add("After all five capabilities", "Web process", "both", peaks["web"], "MB", at_most=200)
    report.add("After all five capabilities", "Prediction worker", "both", peaks["predict"], "MB")
    report.add("After all five capabilities", "Backup", "command", seconds(site.manage, "backup", "backup.zip"), "s")
