import tempfile
from collections import defaultdict
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from clinic.cases.actions import guard_of
from clinic.cases.models import Corpus, NewWord, Order, Report, Source
from clinic.files import data_path
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.review import datasets
from clinic.review.actions.decisions import Verdict, import_decisions
from clinic.review.actions.items import digest, ensure_items
from clinic.review.models import Answer, Item, Label, ModelVersion, State
from clinic.review.predictors import predictor
from ml import capabilities
from ml.cases import fingerprints
from ml.cases.corpus import MAX_DESCRIPTIONS, clean, read_descriptions, read_words
from ml.cases.discovery import discover
from ml.cases.guards import Guard
from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.segmentation import load_segmenter

SHOWN_ROWS = 30
CONTEXT_CHARACTERS = 12
# The first texts come in a small batch, so that they appear quickly.
FIRST_BATCH, BATCH = 4, 64
SEEDS_PER_ORDER = 10**6
ATTEMPTS = 3


@job_kind("import_corpus", title=_("Import descriptions"), queue="cpu")
def import_corpus(work: Work) -> None:
    source = Source.objects.get(pk=work.arguments["source"])
    if source.cleaning:
        return
    corpus = source.corpus
    descriptions = read_descriptions(data_path(source.file))
    earlier = [d for old in corpus.imported_sources() for d in read_descriptions(data_path(old.file))]
    if len(earlier) + len(descriptions) > MAX_DESCRIPTIONS:
        raise InputError(gettext_noop("Use %(limit)s descriptions at most."), limit=MAX_DESCRIPTIONS)
    words = read_words(data_path(source.dictionary_file)) if source.dictionary_file else []
    labels = [Label(vocabulary=corpus.dictionary, term=word).with_spellings() for word in words]
    cleaned, dropped = clean(descriptions), defaultdict(list)
    for row in cleaned.dropped:
        dropped[row.reason].append(row.row)
    source.cleaning = {
        "kept": len(cleaned.kept),
        "masked": len(cleaned.masked),
        "dropped": [(reason, len(rows), rows[:SHOWN_ROWS]) for reason, rows in dropped.items()],
    }
    _save_guard(corpus, Guard.of(description.text for description in [*earlier, *descriptions]))
    kept = {digest(description.text): description for description in cleaned.kept}
    with work.commit():
        ids = ensure_items(corpus.track, {key: {"text": d.topic, "topic": d.topic} for key, d in kept.items()})
        verdicts = [Verdict(ids[key], None, None, output={"text": d.text}) for key, d in kept.items()]
        import_decisions(actor=corpus.owner, track=corpus.track, verdicts=verdicts)
        Label.objects.bulk_create(labels, batch_size=2000, ignore_conflicts=True)
        source.items = {description.row: ids[key] for key, description in kept.items()}
        source.save()


# The segmenter takes 800 MB and may have to be downloaded, so this stays off the queue that imports wait on.
@job_kind("find_words", title=_("Find new words"), queue="train")
def find_words(work: Work) -> None:
    corpus = Corpus.objects.get(pk=work.arguments["corpus"])
    texts = [output["text"] for output in corpus.real_items().values_list("decision__answer__output", flat=True)]
    segmenter = load_segmenter(term.term for term in corpus.dictionary.terms())
    words = discover(texts, segmenter, decided=set(corpus.dictionary.labels.values_list("term", flat=True)))
    labels = [Label(vocabulary=corpus.dictionary, term=w.word, status=Label.Status.PROPOSED) for w in words]
    proposals = []
    for word, label in zip(words, labels, strict=True):
        before, _word, after = next(text for text in texts if word.word in text).partition(word.word)
        figures = {name: getattr(word, name) for name in ("count", "pmi", "left_entropy", "right_entropy")}
        context = {"before": before[-CONTEXT_CHARACTERS:], "after": after[:CONTEXT_CHARACTERS]}
        proposals.append(NewWord(label=label.with_spellings(), **figures, **context))
    with work.commit():
        Label.objects.bulk_create(labels)
        NewWord.objects.bulk_create(proposals)


@job_kind("write_cases", title=_("Write synthetic texts"), queue="predict")
def write_cases(work: Work) -> None:
    order = Order.objects.get(pk=work.arguments["order"])
    track, guard = order.corpus.track, guard_of(order.corpus)
    live = track.live()
    assert live
    while (start := work.job.cursor) < order.count:
        end = min(order.count, start + (BATCH if start else FIRST_BATCH))
        seeds = [order.pk * SEEDS_PER_ORDER + number * ATTEMPTS for number in range(start, end)]
        outputs = _draw(order, live.version, guard, seeds)
        with work.commit(cursor=end):
            for seed, output in outputs.items():
                _save_text(order, live.version, seed, output)
            order.failed += len(seeds) - len(outputs)
            order.save()
        work.report(end / order.count)
        work.give_way()


@job_kind("report_cases", title=_("Score a version on held-out descriptions"), queue="train")
def report_cases(work: Work) -> None:
    version = ModelVersion.objects.get(pk=work.arguments["version"])
    examples = list(datasets.examples(datasets.held_out(version.track)).values())
    metrics = capabilities.engine("cases").evaluate(predictor(version.track, version), examples).metrics
    with work.commit():
        Report.objects.update_or_create(version=version, defaults={"metrics": metrics})


def _save_guard(corpus: Corpus, guard: Guard) -> None:
    corpus.fingerprints_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=corpus.fingerprints_folder, prefix=".") as scratch:
        guard.fingerprints.save(Path(scratch))
        Path(scratch, fingerprints.FILE).replace(corpus.fingerprints_folder / fingerprints.FILE)


def _draw(order: Order, version: ModelVersion, guard: Guard, seeds: list[int]) -> dict[int, Json]:
    """The texts by seed. The model guards only what it learnt from, so the whole corpus is checked here."""
    passed = {}
    for _attempt in range(ATTEMPTS):
        lines = [{"topic": order.topic, "opening": order.opening, "seed": seed} for seed in seeds]
        outputs, again = predictor(version.track, version).predict(lines), []
        for seed, output in zip(seeds, outputs, strict=True):
            if not output["text"]:
                order.reasons = output["reasons"]
            elif leaks := guard.leaks(output["text"]):
                order.reasons = leaks
                again.append(seed + 1)
            else:
                passed[seed] = output
        if not (seeds := again):
            break
    return passed


def _save_text(order: Order, version: ModelVersion, seed: int, output: Json) -> None:
    # Never held out: a synthetic text must not stand in for a real one when models are scored or rated.
    item = order.corpus.track.items.create(
        key=f"synthetic:{seed}",
        text=order.topic,
        extra={"topic": order.topic},
        held_out=False,
        spot_check=False,
        cleared=True,
    )
    answer = Answer.objects.create(item=item, version=version, output=output)
    Item.objects.filter(pk=item.pk).update(
        suggestion=answer, state=State.FLAGGED if output["flagged"] else State.MACHINE
    )
