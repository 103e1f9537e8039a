"""Checking a rewritten sentence against its original, whether a model or a person wrote it.

These are rules over words. They catch the commonest ways in which a fact changes, and do not prove that none has.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

from ml.messages import gettext_noop
from ml.simplify import claims
from ml.simplify.asides import BRACKETED, without_asides
from ml.simplify.drugs import drugs
from ml.simplify.glossary import Glossary
from ml.simplify.quantities import Quantity, quantities, rates, without_quantities
from ml.simplify.sentences import is_chinese
from ml.simplify.wording import content_words, stem, zipf

NUMBER = gettext_noop("A number is not in the original.")
NUMBER_ORDER = gettext_noop("Numbers or drugs have changed places.")
DOSE = gettext_noop("A dose, unit or frequency is changed or missing.")
DRUG = gettext_noop("A drug name is changed, added or missing.")
NEGATION = gettext_noop("A negation is added, lost or moved.")
DIRECTION = gettext_noop("A direction or an opposite has changed, such as higher and lower, or left and right.")
HEDGING = gettext_noop("It sounds more certain, or less certain, than the original.")
ADDED = gettext_noop("It says something that the original does not.")
LOST = gettext_noop("Little or nothing of the original is left.")
GUESSED = gettext_noop("An abbreviation with several meanings was replaced or removed.")
AMBIGUOUS = gettext_noop("An abbreviation has several meanings, so it is not explained.")
NUMBER_DROPPED = gettext_noop("A number is left out.")
EFFECT_DROPPED = gettext_noop("The direction of a change is left out.")
MUCH_DROPPED = gettext_noop("Much of the sentence is left out.")
STATISTICS_DROPPED = gettext_noop("Statistics are left out.")
WORDS_DROPPED = gettext_noop("Left out or reworded:")

# A new word this rare is a term, not a plainer way to say something.
TERM_BELOW_ZIPF = 3.6
MAX_EXTRA_WORDS = 3
LEAST_SHARED = 0.2
MOST_DROPPED = 0.4
_ESTIMATE = re.compile(r"\b(?:CIs?|CrI|IQR|SD|[SW]?MD)\b|confidence interval|mean difference")
_PULSE = re.compile(r"\bP ?[=<>≤≥] ?([1-9][0-9]+)")
_GRAVE = re.compile(
    r"\b(?:cancer|tumou?r|stroke|diabet|pregnan|surger|infect|allerg|bleed|cure|heart|lung|liver|kidney|brain)"
    "|癌|肿瘤|糖尿病|怀孕|手术|感染|过敏|出血|治愈|死亡"
)


class Finding(NamedTuple):
    """A `changed` fact rules a candidate out, a `doubt` flags it, and a `note` is only shown."""

    weight: Literal["changed", "doubt", "note"]
    reason: str
    words: list[str]


def check(source: str, output: str, glossary: Glossary) -> list[Finding]:
    mentions = list(glossary.find(source))
    ambiguous = _distinct(source[mention.start : mention.end] for mention in mentions if not mention.meaning)
    findings = [Finding("doubt", AMBIGUOUS, kept)] if (kept := [term for term in ambiguous if term in output]) else []
    if output == source:
        return findings
    if gone := [term for term in ambiguous if term not in output and term in without_asides(source)]:
        findings.append(Finding("changed", GUESSED, gone))
    explanations = " ".join(mention.meaning.plain for mention in mentions if mention.meaning)
    whole, output = glossary.levelled(source), glossary.levelled(output)
    findings += _numbers(whole, output)
    # Brackets of statistics are full of "low" and "less", which say nothing of the claim.
    source, output = without_asides(whole), without_asides(output)
    findings += [
        *_drugs(source, output),
        *_claims(source, output),
        *_content(source, output, f"{whole} {explanations}"),
    ]
    return findings


def changes_facts(findings: Iterable[Finding]) -> bool:
    return any(finding.weight == "changed" for finding in findings)


def _numbers(source: str, output: str) -> Iterator[Finding]:
    before, after = quantities(source), quantities(output)
    old_values, new_values = Counter(q.value for q in before), Counter(q.value for q in after)
    essential = _essential(source)
    missing = [quantity for quantity in essential if quantity.value not in new_values]
    # A repeated number is harmless, unless it has taken another's place.
    surplus = new_values - Counter(q.value for q in essential) if missing else Counter()
    if invented := [q for q in after if q.value not in old_values or surplus[q.value] > old_values[q.value] - 1 >= 0]:
        yield Finding("changed", NUMBER, _distinct(invented))
    # "Aged 65" may become "65 years old".
    old = {*before, *(Quantity(q.value, "year") for q in before if not q.unit)}
    doses = [q for q in after if q.value in old_values and q not in old]
    doses += [q for q in missing if q.unit not in ("", "%")]
    if doses or not rates(without_asides(source)) <= rates(output) <= rates(source):
        yield Finding("changed", DOSE, _distinct(doses))
    for unit in dict.fromkeys(quantity.unit for quantity in after):
        if _reordered(*([q.value for q in side if q.unit == unit] for side in (before, after))):
            yield Finding("changed", NUMBER_ORDER, _distinct(q for q in after if q.unit == unit))
    if dropped := [quantity for quantity in missing if quantity not in doses]:
        yield Finding("doubt", NUMBER_DROPPED, _distinct(dropped))
    if statistics := [q for q in before if q.value not in new_values and q not in missing]:
        yield Finding("note", STATISTICS_DROPPED, _distinct(statistics))


def _essential(source: str) -> list[Quantity]:
    """The numbers that are not statistics. "(n = 2, 5 mg)" and a pulse, "(P > 100)", only look like them."""
    found = quantities(without_asides(source))
    for aside in BRACKETED.findall(source):
        inside = [] if _ESTIMATE.search(aside) else quantities(aside)
        if any(quantity.unit not in ("", "%") for quantity in inside):
            found += [quantity for quantity in inside if quantity not in found]
        found += [Quantity(Decimal(pulse), "/minute", pulse) for pulse in _PULSE.findall(aside)]
    return found


def _drugs(source: str, output: str) -> Iterator[Finding]:
    before, after = drugs(source), drugs(output)
    changed = [name for name in before if name not in output.lower()]
    changed += [name for name in after if name not in source.lower()]
    if changed:
        yield Finding("changed", DRUG, changed)
    elif _reordered(before, after):
        yield Finding("changed", NUMBER_ORDER, after)


def _claims(source: str, output: str) -> Iterator[Finding]:
    if claims.negation_differs(source, output):
        yield Finding("changed", NEGATION, [])
    if turned := claims.reversed_directions(source, output):
        yield Finding("changed", DIRECTION, _distinct(turned))
    elif claims.has_effect(source) and not claims.has_effect(output):
        yield Finding("doubt", EFFECT_DROPPED, [])
    if hedges := claims.changed_hedges(source, output):
        yield Finding("changed", HEDGING, _distinct(hedges))


def _content(source: str, output: str, allowed: str) -> Iterator[Finding]:
    """`allowed` is the source with what the glossary says of its terms."""
    chinese = is_chinese(source)
    # Two Chinese characters make about one word.
    size = 2 if chinese else 1
    before, after = (_distinct(content_words(without_quantities(text))) for text in (source, output))
    known, kept = set(map(stem, content_words(allowed))), set(map(stem, after))
    new = [word for word in after if stem(word) not in known]
    gone = [word for word in before if stem(word) not in kept]

    added = [word for word in new if not is_chinese(word) and zipf(word) < TERM_BELOW_ZIPF]
    added += [word for word in _GRAVE.findall(output.lower()) if not _names(allowed, word) and len(new) > len(gone)]
    clauses = [set(content_words(without_quantities(clause))) for clause in claims.clauses(output)]
    unfounded = len(clauses) > len(claims.clauses(source)) and any(words and words <= set(new) for words in clauses[1:])
    if unfounded or len(new) - len(gone) > MAX_EXTRA_WORDS * size + chinese * len(before) // 2:
        added = new
    if added:
        yield Finding("changed", ADDED, _as_written(output, added))
    if not output.strip() or (len(before) > 2 * size and len(after) - len(new) < LEAST_SHARED * len(before)):
        yield Finding("changed", LOST, [])
    elif len(gone) - len(new) > max(MOST_DROPPED * len(before), MAX_EXTRA_WORDS * size):
        yield Finding("doubt", MUCH_DROPPED, _as_written(source, gone))
    elif gone:
        yield Finding("note", WORDS_DROPPED, _as_written(source, gone))


def _names(text: str, word: str) -> bool:
    return word.replace("our", "or") in text.lower().replace("our", "or")


def _as_written(text: str, words: list[str]) -> list[str]:
    """Neighbouring Chinese characters are shown together."""
    characters = "".join(filter(is_chinese, words))
    return _distinct([word for word in words if not is_chinese(word)] + re.findall(f"[{characters}\0]+", text))


def _reordered(before: list, after: list) -> bool:
    remaining = iter(before)
    return not all(item in remaining for item in dict.fromkeys(after) if item in before)


def _distinct(items: Iterable[object]) -> list[str]:
    return list(dict.fromkeys(map(str, items)))
