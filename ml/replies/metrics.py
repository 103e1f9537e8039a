"""Scores of drafts against what doctors wrote. BLEU is sacreBLEU's on characters, from 0 to 100."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU

from ml.contract import Json
from ml.replies.drugs import DRUG
from ml.replies.findings import Names, mentions
from ml.replies.wording import fold
from ml.text_metrics import distinct

_SENTENCE_BLEU = BLEU(tokenize="char", max_ngram_order=2, effective_order=True)


def text_metrics(drafts: Sequence[str], references: Sequence[str], names: Names) -> Json:
    bleu = {n: BLEU(tokenize="char", max_ngram_order=n).corpus_score(drafts, [references]).score for n in (1, 2)}
    return {
        "bleu_1": bleu[1],
        "bleu_2": bleu[2],
        "distinct_1": distinct(drafts, 1),
        "distinct_2": distinct(drafts, 2),
        "entity_f1": entity_f1(drafts, references, names),
        "length_ratio": sum(map(len, drafts)) / max(1, sum(map(len, references))),
    }


def sentence_bleu(draft: str, reference: str) -> float:
    return _SENTENCE_BLEU.sentence_score(draft, [reference]).score


def entity_f1(drafts: Sequence[str], references: Sequence[str], names: Names) -> float:
    """Over symptoms, diseases and drugs, pooled. Drafts seldom name a drug, and that counts against them."""

    def entities(text: str) -> set[str]:
        return {mention.name for mention in mentions(text, names, by_doctor=True)} | set(DRUG.findall(fold(text)))

    pairs = [(entities(draft), entities(reference)) for draft, reference in zip(drafts, references, strict=True)]
    return 2 * sum(len(ours & theirs) for ours, theirs in pairs) / (sum(len(a) + len(b) for a, b in pairs) or 1)
