"""Spotting a wording that is several terms run together, even if no decided pair ever was."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ml.terms.fast.grams import CHAR, PLAIN_CHAR, Texts
from ml.terms.fast.library import Library
from ml.terms.fast.retrieval import Candidates

_JOINERS = frozenset("伴及和与并且兼有而或、,;+/")


def find(queries: Texts, kept: Candidates, library: Library) -> list[tuple[str, ...]]:
    """For each query, the candidates that spell it out between them, as written or else in plain wording."""
    found: list[tuple[str, ...]] = [()] * len(queries)
    for view, texts, names in (
        (PLAIN_CHAR, queries.plain, library.names.plain),
        (CHAR, queries.keys, library.names.keys),
    ):
        inside: dict[int, dict[str, str]] = defaultdict(dict)
        rows = np.flatnonzero(kept.features[f"idf_name_share_{view}"] > 0.999)
        for query, term, name in zip(kept.query[rows], library.terms[kept.term[rows]], kept.name[rows], strict=True):
            # One character alone is too little: 黄痰 is not 发黄 and 痰.
            if len(names[name]) > 1 or (
                library.names.lengths[name] > 1 and library.names.keys[name] in queries.keys[query]
            ):
                inside[query][term] = names[name]
        for query, wordings in inside.items():
            found[query] = parts(texts[query], wordings) or found[query]
    return found


def parts(text: str, wordings: Mapping[str, str]) -> tuple[str, ...]:
    """Terms whose `wordings` spell out `text` between them: 胸闷气短, or 脉弦细 from 脉弦 and 脉细."""
    left = set(text) - _JOINERS
    if len(wordings) < 2 or any(left <= set(words) for words in wordings.values()):
        return ()
    # Unbroken stretches first: 头痛腹胀 also holds the characters of 头胀 and 腹痛.
    ordered = sorted(wordings.items(), key=lambda found: (found[1] not in text, -len(found[1])))
    places = {}
    for term, words in ordered:
        new = left.intersection(words)
        if 2 * len(new) >= len(set(words)) and (words in text or _shares_a_head(words, text)):
            places[term] = min(map(text.index, new))
            left -= new
    for term in list(places):
        if not set(wordings[term]).difference(*(wordings[other] for other in places if other != term)):
            del places[term]  # 感染 adds nothing to 病毒感染
    return tuple(sorted(places, key=places.__getitem__)) if len(places) > 1 and not left else ()


def _shares_a_head(words: str, text: str) -> bool:
    """脉细 or 细脉 in 脉弦细: one character and the rest are each unbroken."""
    return (words[0] in text and words[1:] in text) or (words[-1] in text and words[:-1] in text)
