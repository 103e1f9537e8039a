"""Fine-tuning the matcher so that every confirmed wording also gets an opinion from a matcher that never saw it.

Each of three matchers leaves out a third of the wordings and judges that third. All three judge new wordings.
"""

import random
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from numpy.typing import NDArray

from ml.contract import Run
from ml.messages import gettext_noop
from ml.neural.device import on_gpu
from ml.neural.runs import part_of, reporter
from ml.neural.split_bert import READING, TRAINING, SplitBert
from ml.neural.training import Plan, fit
from ml.terms.accurate.matcher import Lesson, Matcher
from ml.terms.accurate.opinion import Judge, needs_opinion, texts_of
from ml.terms.fast.method import Model
from ml.terms.known import Known
from ml.terms.tuning import HeldOut

FOLDS = 3
RIVALS_AMONG = 6
MAX_SYNONYMS = 1500
JUDGING = gettext_noop("Testing BERT on wordings that it has not seen")


@dataclass(frozen=True)
class Size:
    """The two token budgets bound the time on any data: distinct text that BERT reads, and text that it trains on."""

    layers: int = 2
    trained_layers: int = 1
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 6e-4
    read_tokens: int = 400_000
    trained_tokens: int = 1_200_000


def default_size() -> Size:
    return Size(12, 12, 5, 32, 5e-5, 1_000_000, 100_000_000) if on_gpu() else Size()


def fold_of(key: str) -> int:
    return zlib.crc32(key.encode()) % FOLDS


def affordable(cases: Sequence[HeldOut], known: Known, size: Size, seed: int) -> list[HeldOut]:
    """A random sample of the cases, as large as the reading budget allows."""
    shuffled = random.Random(seed).sample(list(cases), len(cases))
    read: set[str] = set()
    tokens = 0
    for count, case in enumerate(shuffled):
        new = _texts_read(case, known) - read
        read |= new
        tokens += _tokens(*new)
        if tokens > size.read_tokens:
            return shuffled[:count]
    return shuffled


def train_matchers(
    model: Model, cases: Sequence[HeldOut], size: Size, run: Run
) -> tuple[list[Matcher], dict[str, NDArray]]:
    """The matchers, and by key the held-out opinions of the cases that need one."""
    known = model.known
    texts = sorted({text for case in cases for text in _texts_read(case, known)})
    bert = SplitBert.from_base([*texts, *known.terms, *known.synonyms], size.layers, size.trained_layers)
    bert.states(texts, reporter(part_of(run, 0, 0.15), READING))
    # Development pairs are judged, but not learnt from.
    taught = [case for case in cases if case.labels and case.ranking.key in known.decided]
    taught += _synonym_cases(model, {case.ranking.key for case in cases}, run.seed)
    unsure = [case.ranking for case in cases if needs_opinion(case.ranking, known)]
    matchers = []
    opinions: dict[str, NDArray] = {}
    for fold in range(FOLDS):
        part = part_of(run, 0.15 + 0.85 * fold / FOLDS, 0.15 + 0.85 * (fold + 1) / FOLDS)
        lessons = [_lesson(case, known) for case in taught if fold_of(case.ranking.key) != fold]
        matcher = Matcher(bert)
        fit(matcher, lessons, matcher.loss, _plan(f"matcher-{fold}", lessons, size), part)
        matchers.append(matcher)
        left_out = [ranking for ranking in unsure if fold_of(ranking.key) == fold]
        judged = Judge([matcher], known).opinions(left_out, reporter(part_of(part, 0.9, 1), JUDGING))
        opinions |= {ranking.key: opinion for ranking, opinion in zip(left_out, judged, strict=True)}
    return matchers, opinions


def _plan(name: str, lessons: Sequence[Lesson], size: Size) -> Plan:
    per_lesson = fmean([_tokens(lesson.text, *lesson.right, *lesson.rivals[:1]) for lesson in lessons] or [1])
    steps = max(1, int(size.trained_tokens / FOLDS / per_lesson / size.batch_size))
    rates = {"mix": 1e-2, "importance": 1e-3}
    return Plan(name, TRAINING, size.epochs, (0, 0.9), size.batch_size, size.learning_rate, rates, max_steps=steps)


def _synonym_cases(model: Model, taken: set[str], seed: int) -> list[HeldOut]:
    synonyms = model.known.synonyms
    keys = [key for key in synonyms if key not in taken and key not in model.known.decided]
    keys = random.Random(seed).sample(keys, min(len(keys), MAX_SYNONYMS))
    return [HeldOut(ranking, tuple(synonyms[ranking.key])) for ranking in model.rank(keys)]


def _lesson(case: HeldOut, known: Known) -> Lesson:
    ranking = case.ranking
    right = tuple(known.key_of[term] for term in case.labels)
    rivals = tuple(known.key_of[term] for term in ranking.terms[:RIVALS_AMONG] if known.key_of[term] not in right)
    return Lesson(known.completed(ranking.key), right, rivals)


def _texts_read(case: HeldOut, known: Known) -> set[str]:
    lesson = _lesson(case, known)
    judged = texts_of(case.ranking, known) if needs_opinion(case.ranking, known) else []
    return {lesson.text, *lesson.right, *lesson.rivals, *judged}


def _tokens(*texts: str) -> int:
    return sum(len(text) + 2 for text in texts)
