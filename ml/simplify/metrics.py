"""SARI in both published forms, BLEU, ROUGE and Jaccard. SARI and BLEU run from 0 to 100, the others from 0 to 1."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

from ml.simplify import readability
from ml.simplify.sentences import is_chinese
from ml.text_metrics import rouge_l

ORDERS = (1, 2, 3, 4)
_ENGLISH, _CHINESE = Tokenizer13a(), TokenizerZh()
Grams = Counter[tuple[str, ...]]


class Case(NamedTuple):
    source: str
    output: str
    references: Sequence[str]


def summarise(cases: Sequence[Case]) -> dict[str, float]:
    spaced = [(" ".join(_tokens(case.output)), [" ".join(_tokens(text)) for text in case.references]) for case in cases]
    most = max(len(references) for _, references in spaced)
    # sacreBLEU wants as many references for every output, and a repeated one changes nothing.
    streams = [[references[n % len(references)] for _, references in spaced] for n in range(most)]
    grades = [grade for case in cases if (grade := readability.grade(case.output)) is not None]
    return {
        "sari": sari_easse(cases),
        "sari_hugging_face": fmean(map(sari_hugging_face, cases)),
        "bleu": BLEU(tokenize="none", force=True).corpus_score([output for output, _ in spaced], streams).score,
        **{f"rouge_{kind}": fmean(rouge(case, kind) for case in cases) for kind in "12l"},
        "jaccard": fmean(map(jaccard, cases)),
        "unchanged": fmean(_tokens(case.source) == _tokens(case.output) for case in cases),
        "sentence_length": fmean(readability.sentence_length(case.output) for case in cases),
        **({"grade": fmean(grades)} if grades else {}),
    }


def sari_easse(cases: Iterable[Case]) -> float:
    """Counts are pooled over the corpus, every operation is scored by F1, and 0/0 is 0."""
    counts = np.zeros((len(ORDERS), 3, 3))
    for case in cases:
        for row, order in zip(counts, ORDERS, strict=True):
            source, output, references = _weighted(case, order)
            added, wanted = Counter(output.keys() - source.keys()), Counter(references.keys() - source.keys())
            operations = [
                (added, wanted),
                (source & output, source & references),
                (source - output, source - references),
            ]
            row += [[(done & right).total(), done.total(), right.total()] for done, right in operations]
    return float(100 * np.mean(2 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)))


def sari_hugging_face(case: Case) -> float:
    """One sentence's score. Deletion is scored by precision alone, and 0/0 is 1."""
    scores = []
    for order in ORDERS:
        source, output, references = _weighted(case, order)
        kept, deleted = source & output, source - output
        added, wanted = output.keys() - source.keys(), references.keys() - source.keys()
        well_kept, well_added = kept & references, len(added & wanted)
        scores += [
            _f1(_precision(well_kept, kept), _share(well_kept.total(), (source & references).total())),
            _precision(deleted - references, deleted),
            _f1(_share(well_added, len(added)), _share(well_added, len(wanted))),
        ]
    return 100 * fmean(scores)


def rouge(case: Case, kind: str) -> float:
    """F1 against the closest reference. `kind` is "1", "2" or "l"."""
    output, scores = _words(case.output), []
    for reference in map(_words, case.references):
        if kind == "l":
            scores.append(rouge_l(output, reference))
        else:
            ours, theirs = _grams(output, int(kind)), _grams(reference, int(kind))
            scores.append(2 * (ours & theirs).total() / (ours.total() + theirs.total() or 1))
    return max(scores)


def jaccard(case: Case) -> float:
    """How much the output parrots its source."""
    source, output = set(_words(case.source)), set(_words(case.output))
    return _share(len(source & output), len(source | output))


def _tokens(text: str) -> list[str]:
    return (_CHINESE if is_chinese(text) else _ENGLISH)(text.lower()).split()


def _words(text: str) -> list[str]:
    return [token for token in _tokens(text) if any(map(str.isalnum, token))]


def _grams(tokens: list[str], order: int) -> Grams:
    return Counter(zip(*(tokens[start:] for start in range(order)), strict=False))


def _weighted(case: Case, order: int) -> tuple[Grams, Grams, Grams]:
    """The n-grams of source, output and all references, the first two counted once for each reference."""
    pooled: list[Grams] = [Counter(), Counter(), Counter()]
    for reference in case.references:
        for grams, text in zip(pooled, (case.source, case.output, reference), strict=True):
            grams.update(_grams(_tokens(text), order))
    return pooled[0], pooled[1], pooled[2]


def _precision(good: Grams, done: Grams) -> float:
    return _share(sum(count / done[gram] for gram, count in good.items()), len(done))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 1


def _f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)
