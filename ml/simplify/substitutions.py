"""Short phrases that the training pairs often swap for plainer ones, such as "demonstrated" for "showed"."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rapidfuzz.distance import LCSseq

from ml.simplify import facts
from ml.simplify.glossary import Glossary
from ml.simplify.wording import TOKEN, content_words, replace_spans, stem, zipf

FILE = "substitutions.json"
MAX_WORDS = 3
FEWEST_SENTENCES = 4
# Of the sentences that hold the phrase: how many must make this very swap, and how many may keep the phrase.
LEAST_SWAPPED = 0.12
MOST_KEPT = 0.5

Substitutions = dict[str, str]


def learn(pairs: Iterable[tuple[str, str]]) -> Substitutions:
    swaps: set[tuple[str, str, str]] = set()
    tokenised = [(TOKEN.findall(source.lower()), TOKEN.findall(target.lower())) for source, target in pairs]
    for source, target in tokenised:
        swaps.update((old, new, " ".join(source)) for old, new in _swaps(source, target))
    counts = Counter((old, new) for old, new, _ in swaps)
    common = {swap: count for swap, count in counts.most_common() if count >= FEWEST_SENTENCES and _is_safe(*swap)}
    phrases = {old for old, _ in common}
    seen: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for source, target in tokenised:
        held = phrases.intersection(_phrases(source))
        seen.update(held)
        kept.update(held.intersection(_phrases(target)))
    learnt: Substitutions = {}
    for (old, new), count in common.items():
        if count >= LEAST_SWAPPED * seen[old] and kept[old] <= MOST_KEPT * seen[old]:
            learnt.setdefault(old, new)
    return learnt


def apply(substitutions: Substitutions, sentence: str) -> str:
    tokens, changes, position = list(TOKEN.finditer(sentence)), [], 0
    for index, token in enumerate(tokens):
        for last in reversed(tokens[index : index + MAX_WORDS]):
            phrase = sentence[token.start() : last.end()]
            # A capital marks a name, except at the start.
            new = substitutions.get(phrase if index else phrase.lower())
            if new and token.start() >= position:
                changes.append((token.start(), position := last.end(), new))
    return replace_spans(sentence, changes)


def save(substitutions: Substitutions, folder: Path) -> None:
    (folder / FILE).write_text(json.dumps(substitutions, indent=0), encoding="utf-8")


def load(folder: Path) -> Substitutions:
    return json.loads((folder / FILE).read_bytes())


def _swaps(source: list[str], target: list[str]) -> Iterator[tuple[str, str]]:
    """What stands between two stretches that the sentences share."""
    old_end = new_end = 0
    for block in LCSseq.editops(source, target).as_matching_blocks():
        old, new = source[old_end : block.a], target[new_end : block.b]
        if 0 < len(old) <= MAX_WORDS and 0 < len(new) <= MAX_WORDS:
            yield " ".join(old), " ".join(new)
        old_end, new_end = block.a + block.size, block.b + block.size


def _phrases(tokens: list[str]) -> Iterator[str]:
    return (" ".join(tokens[at : at + size]) for at in range(len(tokens)) for size in range(1, MAX_WORDS + 1))


def _is_safe(old: str, new: str) -> bool:
    """Dictionary words only, so that no name is learnt; plainer than before; and not just fewer of the same words."""
    before, after = content_words(old), content_words(new)
    if not (before and after and all(word.isalpha() and zipf(word) for word in f"{old} {new}".split())):
        return False
    plainer = min(map(zipf, after)) > min(map(zipf, before))
    reworded = not set(map(stem, after)) <= set(map(stem, before))
    return plainer and reworded and all(finding.weight == "note" for finding in facts.check(old, new, Glossary([])))
