"""The jobs that make a study's pairs, and work out its results."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from clinic.files import data_path
from clinic.jobs.kinds import job_kind
from clinic.jobs.work import Work
from clinic.review import datasets
from clinic.review.actions.items import locked
from clinic.review.models import ModelVersion
from clinic.review.predictors import predictor
from clinic.scoring import results
from clinic.scoring.blinding import chance, disguise
from clinic.scoring.models import Pair, Study
from ml.contract import Json
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.tables import read_columns

MAX_TEXT_LENGTH = 20_000
COLUMNS = {
    "prompt": ("input", "prompt", "question", "输入", "问题", "提示"),
    "first": ("text a", "a", "first", "generated", "文本A", "文本一", "文本1", "生成文本"),
    "second": ("text b", "b", "second", "original", "文本B", "文本二", "文本2", "原始文本"),
}


@job_kind("read_pairs", title=_("Read a study's pairs"), queue="cpu")
def read_pairs(work: Work) -> None:
    if not (study := _unready_study(work)):
        return
    sheet = data_path(study.file)
    rows = read_columns(sheet, COLUMNS, ["first", "second"])
    for row in rows:
        if max(map(len, row.values.values())) > MAX_TEXT_LENGTH:
            message = gettext_noop("Row %(row)s has a text of more than %(limit)s characters.")
            raise InputError(message, row=row.number, limit=MAX_TEXT_LENGTH)
    chance.shuffle(rows)
    pairs: list[Pair] = []
    while rows and len(pairs) < study.size:
        row = rows.pop()
        pairs += _pair_unless_empty(study, row.number, **row.values)
    with work.commit():
        Pair.objects.bulk_create(pairs, batch_size=200)
        _finish(study)
    # The sheet is not masked, and nothing needs it any more.
    sheet.unlink(missing_ok=True)


@job_kind("write_pairs", title=_("Write a study's texts"), queue="predict")
def write_pairs(work: Work) -> None:
    """The cursor counts the drawn examples that have been tried."""
    if not (study := _unready_study(work)):
        return
    assert study.first_version
    track, drawn = study.first_version.track, work.arguments["decisions"]
    while (missing := study.size - study.pairs.count()) and work.job.cursor < len(drawn):
        work.report(max(1 - missing / study.size, work.job.cursor / len(drawn)))
        chunk = drawn[work.job.cursor :][: min(missing, track.traits.chunk_size)]
        examples = datasets.examples(datasets.held_out(track).filter(pk__in=chunk))
        lines = [track.traits.study_input(example) for example in examples.values()]
        firsts = _written_by(study.first_version, lines)
        originals = [example.target.get("text") or "" for example in examples.values()]
        seconds = _written_by(study.second_version, lines) if study.second_version else originals
        pairs: list[Pair] = []
        for item, line, first, second in zip(examples, lines, firsts, seconds, strict=True):
            pairs += _pair_unless_empty(study, item, track.traits.study_prompt(line), first, second)
        with work.commit(cursor=work.job.cursor + len(chunk)):
            # What was erased meanwhile must not come back as a pair.
            held = set(locked(track.items.filter(pk__in=examples, cleared=True)).values_list("pk", flat=True))
            Pair.objects.bulk_create([pair for pair in pairs if pair.number in held])
            study.save(update_fields=["first_empty", "second_empty"])
        work.give_way()
    if not study.pairs.exists():
        # The model's server may have been down, so a retry starts again from the first example.
        with work.commit(cursor=0):
            Study.objects.filter(pk=study.pk).update(first_empty=0, second_empty=0)
    with work.commit():
        _finish(study)


@job_kind("analyse_study", title=_("Work out a study's results"), queue="cpu")
def analyse_study(work: Work) -> None:
    for study in Study.objects.filter(pk=work.arguments["study"]):
        study.statistics = results.work_out(study)
        with work.commit():
            study.save(update_fields=["statistics"])


def _unready_study(work: Work) -> Study | None:
    return Study.objects.filter(pk=work.arguments["study"], ready=False).first()


def _written_by(version: ModelVersion, lines: Sequence[Json]) -> list[str]:
    return [output.get("text") or "" for output in predictor(version.track, version).predict(lines)] if lines else []


def _pair_unless_empty(study: Study, number: int, prompt: str, first: str, second: str) -> list[Pair]:
    """The study counts the empty texts, since a source that often writes nothing would otherwise look too good."""
    first, second = disguise(first), disguise(second)
    study.first_empty += not first
    study.second_empty += not second
    if not (first and second):
        return []
    return [Pair(study=study, number=number, prompt=mask(prompt.replace("\0", "")), first=first, second=second)]


def _finish(study: Study) -> None:
    if not study.pairs.exists():
        raise InputError(gettext_noop("No pair has a text on both sides, so there is nothing to rate."))
    study.ready, study.file = True, ""
    study.save(update_fields=["ready", "file", "first_empty", "second_empty"])
