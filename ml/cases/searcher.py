"""The searcher: rewording descriptions by simulated annealing, to give the generator more to learn from.

A chain starts at a real description. Each step proposes to insert, delete or replace one word, and the result is
scored by fluency × meaning × task. Facts are frozen: no step touches one, or creates one.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import numpy as np

from ml.cases.clinical import DRUG, STAGE, term_spans
from ml.cases.corpus import Description
from ml.cases.ngrams import ORDER, Ngrams, pad
from ml.segmentation import Segmenter

STEPS = 60
FOLDS = 5
FIRST_TEMPERATURE = 0.03
MEANING_WEIGHT = 8
# The task is to differ from the source. It is fully met once this share of the words is new.
WANTED_CHANGE = 0.08
# Shorter text is always likelier, so each character is credited with about what an ordinary one costs, in nats.
CHARACTER_COST = 3.0
# A rarer word may be a name that no list knows, or a piece of one.
MIN_TEXTS = 3

_REST_OF_CLAUSE = "[^，,。；;！!？?]*"
FACTS = re.compile(
    rf"(?:[不没无未非否勿]|排除|阴性|阳性){_REST_OF_CLAUSE}"
    rf"|(?:[服吃喝用药输予抗]|注射|口含|方案|化疗){_REST_OF_CLAUSE}"
    r"|可能|怀疑|考虑|[正异]常|好转|缓解|减轻|[加严]重|消失"
    r"|[增缩减][大小多少厚]|[升偏增降][高低]|[今昨前去明][天日晚年]"
    rf"|{DRUG}|{STAGE}|[左右双]|[\dA-Za-zⅠ-Ⅻ]+|[零〇二两三四五六七八九十百千万半几]+|一(?![直些点下般样起定])"
)
_WORD = re.compile("[\u3400-\u9fff]{2,}|[的了也都就还又很]")


@dataclass(frozen=True)
class _Word:
    text: str
    frozen: bool = False


@dataclass
class _Chain:
    source: Description
    words: list[_Word]
    chance: random.Random
    fluency: float = 0.0  # log-likelihood, less the source's
    score: float = 0.5
    best: tuple[float, str] = (0.0, "")
    original: Counter[str] = field(init=False)
    facts: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.original = Counter(word.text for word in self.words)
        self.facts = FACTS.findall(self.source.text)


@dataclass(frozen=True)
class _Proposal:
    words: list[_Word]
    fluency: float
    score: float


def expand(
    descriptions: Sequence[Description],
    segmenter: Segmenter,
    times: float,
    seed: int,
    progress: Callable[[float], None] = lambda done: None,
) -> list[Description]:
    """Up to `times` as many new descriptions. Each keeps the row and topic of its source."""
    chance = random.Random(seed)
    order = chance.sample(range(len(descriptions)), len(descriptions))
    sources = [order[number % len(order)] for number in range(round(times * len(order)))]
    marked = []
    for description in descriptions:
        marked.append(_mark(description.text, segmenter))
        progress(0.1 * len(marked) / len(descriptions))
    lexicon = _Lexicon(marked)
    seen = {description.text for description in descriptions}
    found = []
    for fold in range(FOLDS):
        # A model that had read a description would find any change to it clumsy.
        ngrams = Ngrams.of(d.text for index, d in enumerate(descriptions) if index % FOLDS != fold)
        chains = [
            _Chain(descriptions[index], lexicon.freeze_rare(marked[index]), random.Random(chance.random()))
            for index in sources
            if index % FOLDS == fold
        ]
        for step in range(STEPS):
            _step(chains, lexicon, ngrams, FIRST_TEMPERATURE * (1 - step / STEPS))
            progress(0.1 + 0.9 * (fold + (step + 1) / STEPS) / FOLDS)
        for chain in chains:
            if (text := chain.best[1]) and text not in seen:
                seen.add(text)
                found.append(replace(chain.source, text=text))
    return found


def _mark(text: str, segmenter: Segmenter) -> list[_Word]:
    """Facts are frozen with a character on each side, which takes in a number's unit and a side's organ."""
    frozen = np.zeros(len(text), bool)
    for start, end in term_spans(text, segmenter.dictionary):
        frozen[start:end] = True
    for fact in FACTS.finditer(text):
        frozen[max(0, fact.start() - 1) : fact.end() + 1] = True
    pieces = segmenter.pieces(text)
    spans = pairwise(accumulate(map(len, pieces), initial=0))
    return [
        _Word(piece, bool(frozen[start:end].any()) or not _WORD.fullmatch(piece))
        for piece, (start, end) in zip(pieces, spans, strict=True)
    ]


class _Lexicon:
    """The common words that may come and go, where each has stood, and how much meaning each carries."""

    def __init__(self, texts: list[list[_Word]]) -> None:
        spread = Counter(text for words in texts for text in {word.text for word in words})
        self.weights = {text: math.log(1 + len(texts) / count) ** 2 for text, count in spread.items()}
        self.common = {text for text, count in spread.items() if count >= MIN_TEXTS}
        self.after: dict[str, list[str]] = defaultdict(list)
        self.pairs: set[tuple[str, str]] = set()
        for words in texts:
            for first, second in pairwise([_Word(""), *words, _Word("", frozen=True)]):
                self.pairs.add((first.text, second.text))
                if not second.frozen and second.text in self.common:
                    self.after[first.text].append(second.text)

    def freeze_rare(self, words: list[_Word]) -> list[_Word]:
        return [_Word(word.text, word.frozen or word.text not in self.common) for word in words]

    def between(self, left: str, right: str, chance: random.Random) -> str | None:
        """A word that has followed `left` and, somewhere, come before `right`."""
        followers = self.after.get(left)
        return (
            next((w for w in chance.choices(followers, k=12) if (w, right) in self.pairs), None) if followers else None
        )

    def cosine(self, one: Counter[str], other: Counter[str]) -> float:
        def dot(a: Counter[str], b: Counter[str]) -> float:
            return sum(count * b[word] * self.weights[word] for word, count in a.items() if word in b)

        return dot(one, other) / math.sqrt(dot(one, one) * dot(other, other) or 1)


def _step(chains: list[_Chain], lexicon: _Lexicon, ngrams: Ngrams, temperature: float) -> None:
    """Move every chain of the batch once. A better text is always taken; a worse one less often as it cools."""
    moves = [(chain, proposal) for chain in chains if (proposal := _propose(chain, lexicon, ngrams))]
    gains = np.array([proposal.score - chain.score for chain, proposal in moves])
    for (chain, proposal), odds in zip(moves, np.exp(np.minimum(gains, 0) / temperature), strict=True):
        if chain.chance.random() < odds and FACTS.findall(text := _join(proposal.words)) == chain.facts:
            chain.words, chain.fluency, chain.score = proposal.words, proposal.fluency, proposal.score
            if text != chain.source.text:
                chain.best = max(chain.best, (chain.score, text))


def _propose(chain: _Chain, lexicon: _Lexicon, ngrams: Ngrams) -> _Proposal | None:
    words, chance = chain.words, chain.chance
    free = [at for at, word in enumerate(words) if not word.frozen]
    if not free:
        return None
    at, edit = chance.choice(free), chance.choice(("insert", "delete", "replace"))
    before, old, after = words[:at], words[at : at + (edit != "insert")], words[at + (edit != "insert") :]
    neighbours = _join(before[-1:]), _join(after[:1])
    new = []
    if edit == "delete":
        if neighbours not in lexicon.pairs:
            return None
    else:
        text = lexicon.between(*neighbours, chance)
        if text is None or text == words[at].text:
            return None
        new = [_Word(text)]

    # Only the n-grams that overlap the edit change.
    left, right = pad(_join(before[-ORDER:]))[-ORDER:-1], pad(_join(after[:ORDER]))[ORDER - 1 :][: ORDER - 1]
    gain = ngrams.log_likelihood(left + _join(new) + right) - ngrams.log_likelihood(left + _join(old) + right)
    fluency = chain.fluency + gain + CHARACTER_COST * (len(_join(new)) - len(_join(old)))
    edited = before + new + after
    bag = Counter(word.text for word in edited)
    change = ((bag - chain.original).total() + (chain.original - bag).total()) / chain.original.total()
    task = 0.5 + 0.5 * min(1.0, change / WANTED_CHANGE)
    meaning = lexicon.cosine(bag, chain.original) ** MEANING_WEIGHT
    # Fluency counts up to the source's own: beyond that the search would trade content for stock phrases.
    return _Proposal(edited, fluency, math.exp(min(0.0, 3 * fluency / len(chain.source.text))) * meaning * task)


def _join(words: list[_Word]) -> str:
    return "".join(word.text for word in words)
