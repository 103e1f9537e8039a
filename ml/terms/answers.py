"""From scored candidates to an answer: which terms to give, how sure that is, and whether a person must look."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from math import exp, log, log1p, prod

from ml.contract import Json
from ml.messages import gettext_noop
from ml.terms import guards
from ml.terms.known import MAX_CHARACTERS, Known
from ml.terms.thesaurus import plain

NO_TEXT = gettext_noop("There is no wording to convert.")
TOO_LONG = gettext_noop("The text is too long to be one term. Split it, or mark its column as free text.")
UNSURE = gettext_noop("The model is not sure enough of this answer.")
CLOSE_CALL = gettext_noop("Another term fits almost as well.")
NO_EVIDENCE = gettext_noop("The model has too few confirmed answers to pass its own suggestions without review.")
NONE_FITS = gettext_noop("No standard term is likely enough to suggest.")
SPLIT = gettext_noop("The wording seems to name several terms.")
DISAGREEMENT = gettext_noop("Earlier decisions on this wording disagree.")
AMBIGUOUS = gettext_noop("The vocabulary lists this wording under more than one term.")
OVERRULED = gettext_noop("The wording is in the vocabulary, but doctors have often chosen another term in such cases.")
RETIRED = gettext_noop("Similar wordings were given a term that is no longer in the vocabulary.")
NOW_LISTED = gettext_noop("An earlier decision found no term for this wording, but the vocabulary now lists it.")

MAX_CANDIDATES = 10
EXACT_CONFIDENCE = 0.99
COMPLETED_CONFIDENCE = 0.98
SPELT_OUT_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Ranking:
    """Candidates for one key, best first, each with the probability that it belongs in the answer.

    `wordings` has, for each candidate, its known wording that is closest to the key. `parts` are candidates that
    spell out the key between them (胸闷 and 气短 for 胸闷气短), if there are any.
    """

    key: str
    terms: list[str]
    probabilities: list[float]
    wordings: list[str]
    parts: tuple[str, ...] = ()
    retired: float = 0.0  # the probability that went to terms which are no longer in the vocabulary

    def within(self, vocabulary: Container[str]) -> Ranking:
        kept = [index for index, term in enumerate(self.terms) if term in vocabulary]
        if len(kept) == len(self.terms):
            return self
        chances = [self.probabilities[index] for index in kept]
        retired = sum(self.probabilities) - sum(chances)
        # Half of that goes to the rest, since a term is often retired in favour of a similar one.
        scale = max(1.0, (sum(chances) + retired / 2) / (sum(chances) + 0.01))
        return Ranking(
            self.key,
            [self.terms[index] for index in kept],
            [min(chance * scale, max(chance, 0.5)) for chance in chances],
            [self.wordings[index] for index in kept],
            tuple(term for term in self.parts if term in vocabulary),
            retired,
        )

    def probability_of(self, term: str) -> float:
        return self.probabilities[self.terms.index(term)] if term in self.terms else 0.0

    def rescored(self, probabilities: Sequence[float]) -> Ranking:
        order = sorted(range(len(self.terms)), key=lambda index: -probabilities[index])
        return replace(
            self,
            terms=[self.terms[index] for index in order],
            probabilities=[float(probabilities[index]) for index in order],
            wordings=[self.wordings[index] for index in order],
        )


@dataclass(frozen=True)
class Policy:
    """What `tuning.tune` learns from held-out rankings. The defaults are those of a model without evidence."""

    first_from: float = 0.15  # the best candidate is given from this probability,
    others_from: float = 0.5  # and any other from this one
    calibration: Sequence[float] = (0, 1, 0, 0, 0, 0, 0, 0, 0, 0)  # coefficients of `Choice.signals`
    threshold: float | None = None  # None flags all but exact matches
    exact_from: float = 0.0  # an exact match is flagged if the ranker gives it less than this,
    overruled_accuracy: float = EXACT_CONFIDENCE  # and is then right this often


@dataclass
class Choice:
    """Terms picked from a ranking, and `doubts` that flag them at any confidence."""

    labels: list[str]
    signals: list[float]
    doubts: list[str]


def unusable(text: object) -> Json:
    too_long = isinstance(text, str) and len(text) > MAX_CHARACTERS
    return _line([], 0.0, [], [TOO_LONG if too_long else NO_TEXT])


def answer(ranking: Ranking, known: Known, policy: Policy) -> Json:
    """The output line: a decision if there is one, else the vocabulary's own match, else the ranking's."""
    decisions = known.decided.get(ranking.key)
    if decisions:
        return _decided(ranking, decisions, known)
    return listed_answer(ranking, known, policy) or ranked_answer(ranking, policy)


def listed_answer(ranking: Ranking, known: Known, policy: Policy) -> Json | None:
    exact = known.listed(ranking.key)
    terms = exact or known.listed(known.completed(ranking.key))
    if not terms:
        return None
    terms = sorted(terms, key=lambda term: (*ranking.terms, term).index(term))
    confidence = EXACT_CONFIDENCE if exact else COMPLETED_CONFIDENCE
    overruled = ranking.probability_of(terms[0]) < policy.exact_from
    if overruled:
        confidence = min(confidence, policy.overruled_accuracy)
    checks = {
        AMBIGUOUS: len(terms) > 1,
        OVERRULED: overruled,
        NO_EVIDENCE: not exact and policy.threshold is None,
    }
    reasons = [reason for reason, applies in checks.items() if applies]
    return _line(terms[:1], confidence / len(terms), terms + ranking.terms, reasons)


def ranked_answer(ranking: Ranking, policy: Policy) -> Json:
    choice = choose(ranking, policy)
    score = sum(weight * signal for weight, signal in zip(policy.calibration, choice.signals, strict=True))
    confidence = round(min(1 / (1 + exp(-score)), EXACT_CONFIDENCE + 0.009), 4)
    reasons = choice.doubts
    if policy.threshold is None:
        reasons.append(NO_EVIDENCE)
    elif confidence < policy.threshold:
        rival = next(
            (p for t, p in zip(ranking.terms, ranking.probabilities, strict=True) if t not in choice.labels), 0
        )
        reasons.append(CLOSE_CALL if choice.labels and 2 * rival > ranking.probabilities[0] else UNSURE)
    return _line(choice.labels, confidence, ranking.terms, reasons)


def choose(ranking: Ranking, policy: Policy) -> Choice:
    probability = dict(zip(ranking.terms, ranking.probabilities, strict=True))
    wording = dict(zip(ranking.terms, ranking.wordings, strict=True))
    labels = likely_terms(ranking, policy)
    doubts = [RETIRED] if ranking.retired >= 0.25 else []
    split = len(labels) < 2 and bool(ranking.parts) and not _best_is_whole(ranking)
    if split:
        labels = list(ranking.parts)
        doubts.append(SPLIT)
    kept = [term for term in labels if not guards.reverses(ranking.key, term, wording[term])]
    if kept != labels:
        doubts.append(guards.REVERSED)
        kept = kept or _unreversed_alternative(ranking, policy)
    elif not labels:
        doubts.append(NONE_FITS)
    doubts += guards.doubts(ranking.key, kept)

    given = [probability[term] for term in kept]
    left = [p for term, p in probability.items() if term not in kept]
    whole = prod(given or [0.5]) * prod([1 - p for p in left])
    if split and kept == labels:
        # The ranker scores the parts as rivals, so its probabilities say nothing about the two together.
        whole = SPELT_OUT_CONFIDENCE
    signals = [1, _logit(whole), _logit(min(given, default=0.5)), _logit(max(left, default=0)), len(kept) > 1]
    said, closest = set(ranking.key), set("".join(wording[term] for term in kept) or ranking.key)
    novelty = [log(len(ranking.key) / 5), log1p(len(said - closest)), log1p(len(closest - said))]
    return Choice(kept, [*signals, not kept, split, *novelty], doubts)


def likely_terms(ranking: Ranking, policy: Policy) -> list[str]:
    if not ranking.terms or ranking.probabilities[0] < policy.first_from:
        return []
    return ranking.terms[: max(1, sum(p >= policy.others_from for p in ranking.probabilities))]


def _best_is_whole(ranking: Ranking) -> bool:
    """Whether the best candidate is a likely reading of the whole key, rather than a piece of it."""
    is_piece = ranking.terms[0] in ranking.parts or set(plain(ranking.wordings[0])) < set(plain(ranking.key))
    return not is_piece and ranking.probabilities[0] >= 0.25


def _unreversed_alternative(ranking: Ranking, policy: Policy) -> list[str]:
    """After 口渴 is refused for 口不渴, only a term that raises no doubt at all may take its place."""
    for term, probability, wording in zip(ranking.terms, ranking.probabilities, ranking.wordings, strict=True):
        if probability < policy.first_from:
            break
        if not guards.reverses(ranking.key, term, wording) and not guards.doubts(ranking.key, [term]):
            return [term]
    return []


def _decided(ranking: Ranking, decisions: Counter[tuple[str, ...]], known: Known) -> Json:
    labels, votes = decisions.most_common(1)[0]
    listed = known.listed(ranking.key)
    kept = [term for term in labels if term in listed or not guards.reverses(ranking.key, term)]
    share = votes / decisions.total()
    checks = {DISAGREEMENT: share < 0.9, guards.REVERSED: len(kept) < len(labels), NOW_LISTED: listed and not labels}
    reasons = [reason for reason, applies in checks.items() if applies]
    confidence = EXACT_CONFIDENCE * share / (2 if checks[guards.REVERSED] or checks[NOW_LISTED] else 1)
    return _line(kept, confidence, [term for labels in decisions for term in labels] + listed + ranking.terms, reasons)


def _line(labels: list[str], confidence: float, candidates: list[str], reasons: list[str]) -> Json:
    return {
        "labels": labels,
        "confidence": round(confidence, 4),
        "candidates": list(dict.fromkeys(labels + candidates))[:MAX_CANDIDATES],
        "flagged": bool(reasons),
        "reasons": reasons,
    }


def _logit(probability: float) -> float:
    return log((probability + 1e-4) / (1 - probability + 1e-4))
