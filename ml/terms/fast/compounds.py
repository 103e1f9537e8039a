"""Spotting a wording that is several terms run together, even if no decided pair ever was."""

from collections.abc import Mapping

_JOINERS = frozenset("伴及和与并且兼有而或、,;+/")


def parts(text: str, wordings: Mapping[str, str]) -> tuple[str, ...]:
    """Terms whose `wordings` spell out `text` between them: 胸闷气短, or 脉弦细 from 脉弦 and 脉细. All are plain."""
    wanted = set(text) - _JOINERS
    inside = [(term, words) for term, words in wordings.items() if set(words) <= set(text)]
    if len(inside) < 2 or any(wanted <= set(words) for _, words in inside):
        return ()
    # Unbroken stretches first: 头痛腹胀 also holds the characters of 头胀 and 腹痛.
    inside.sort(key=lambda found: (found[1] not in text, -len(found[1])))
    chosen: dict[str, set[str]] = {}
    left = wanted
    for term, words in inside:
        if 2 * len(left.intersection(words)) >= len(set(words)):
            chosen[term] = left.intersection(words)
            left = left.difference(words)
    if len(chosen) < 2 or 4 * len(left) >= len(wanted):
        return ()
    return tuple(sorted(chosen, key=lambda term: min(map(text.index, chosen[term]))))
