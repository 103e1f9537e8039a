"""What the graph says about one consultation: the likely diseases, and the symptoms that would tell them apart."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass

from ml.contract import Json
from ml.messages import InputError, gettext_noop
from ml.replies.dialogue import Turn
from ml.replies.findings import Name, everyday_names, possible_names, read_report
from ml.replies.knowledge import ALIAS, CHECK, DEPARTMENT, SYMPTOM, Graph, Triple
from ml.replies.wording import fold

SHORTLIST = 60
LIKELY_DISEASES = 8
QUESTIONS = 6
MAX_SYMPTOMS = 30
# How a disease's odds change with each of its symptoms that is present or denied, and when the patient names it.
PRESENT_ODDS, DENIED_ODDS, NAMED_ODDS = 6.0, 0.25, 6.0
# Between near equals, ask what a patient can answer: graphs also list signs that only a test shows.
EVERYDAY_PREFERENCE = 1.2


@dataclass(frozen=True)
class Grounding:
    """`diseases` and `unasked` are best first. `aliases` pairs up the names in the consultation with their others."""

    present: list[str]
    denied: list[str]
    unasked: list[str]
    diseases: list[str]
    aliases: list[Triple]
    triples: list[Triple]

    def to_json(self) -> Json:
        return asdict(self) | {"aliases": list(map(list, self.aliases)), "triples": list(map(list, self.triples))}

    @classmethod
    def from_json(cls, given: Json) -> Grounding:
        try:
            names = {field: list(map(str, given[field])) for field in ("present", "denied", "unasked", "diseases")}
            triples = {field: [Triple(*map(str, row)) for row in given[field]] for field in ("aliases", "triples")}
        except (KeyError, TypeError) as error:
            raise InputError(gettext_noop("The knowledge given with the consultation is not valid.")) from error
        return cls(**names, **triples)  # type: ignore[arg-type]


def given_grounding(line: Json) -> Grounding | None:
    """A caller that keeps its own graph sends what it found there, which takes the place of the model's graph."""
    return Grounding.from_json(line["grounding"]) if "grounding" in line else None


def standard_name(name: str) -> str:
    known = everyday_names().get(fold(name))
    return known.name if known and known.name and not known.denies else name


def graph_names(graph: Graph, keys: Collection[str]) -> tuple[dict[str, Name], list[Triple]]:
    """The symptoms and diseases among `keys` with the everyday wordings, and the alias triples that touch `keys`."""
    aliases = sorted(graph.aliases_among(keys))
    keys = {*keys, *(fold(alias.head) for alias in aliases)}
    about = sorted(graph.about(keys))
    names = {fold(triple.head): Name(triple.head, is_symptom=False) for triple in about if triple.relation == SYMPTOM}
    names |= {key: Name(key) for key in graph.symptoms_among(keys)} | everyday_names()
    for alias in aliases:
        if standard := names.get(fold(alias.head)):
            names.setdefault(fold(alias.tail), standard)
    return names, [triple for triple in about if triple.relation == ALIAS]


def ground(graph: Graph, turns: Sequence[Turn]) -> Grounding:
    names, aliases = graph_names(graph, {key for turn in turns for key in possible_names(turn.text)})
    report = read_report(turns, names)
    present, denied = (report.named(present=has, symptoms=True) for has in (True, False))
    named = {fold(disease) for disease in report.named(present=True, symptoms=False)}
    latest = set(present[-MAX_SYMPTOMS:])
    wordings = {key for key, name in names.items() if name.name in latest and not name.denies}

    symptoms: dict[str, dict[str, Triple]] = defaultdict(dict)
    about = sorted(graph.about({*graph.diseases_with(wordings, SHORTLIST), *named}))
    for triple in about:
        if triple.relation == SYMPTOM:
            known = names.get(fold(triple.tail))
            symptoms[triple.head][known.name if known and known.name else triple.tail] = triple
    odds = {
        disease: PRESENT_ODDS ** len(its.keys() & latest)
        * DENIED_ODDS ** len(its.keys() & denied)
        * (NAMED_ODDS if fold(disease) in named else 1)
        for disease, its in symptoms.items()
        if report.said.get(disease, True)
    }
    likely = sorted(odds, key=lambda disease: (-odds[disease], len(disease), disease))[:LIKELY_DISEASES]
    unasked = _separating({disease: odds[disease] for disease in likely}, symptoms, report.raised)

    triples = [symptoms[d][symptom] for symptom in [*unasked, *present] for d in likely if symptom in symptoms[d]]
    triples += [triple for triple in about if triple.head in likely[:1] and triple.relation in (CHECK, DEPARTMENT)][:10]
    return Grounding(present, denied, unasked, likely, aliases, triples)


def _separating(odds: dict[str, float], symptoms: dict[str, dict[str, Triple]], raised: Collection[str]) -> list[str]:
    """The nearer a symptom comes to halving the diseases' probability, the more its answer tells."""
    total = sum(odds.values())
    shares: dict[str, float] = defaultdict(float)
    for disease, weight in odds.items():
        for symptom in symptoms[disease]:
            if symptom not in raised:
                shares[symptom] += weight / total

    def rank(symptom: str) -> tuple[float, bool, str]:
        everyday = symptom in everyday_names()
        worth = shares[symptom] * (1 - shares[symptom]) * (EVERYDAY_PREFERENCE if everyday else 1)
        return -round(worth, 9), not everyday, symptom

    return sorted(shares, key=rank)[:QUESTIONS]
