"""What a sheet would change. The same plan is shown as the preview and then carried out."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from clinic.accounts.models import User
from clinic.bulk import Among
from clinic.review.actions.decisions import Verdict, import_decisions
from clinic.review.actions.items import ensure_items, item_key
from clinic.review.models import Item, Label, Vocabulary
from clinic.review.models.vocabularies import MAX_CODE_LENGTH, MAX_TERM_LENGTH
from clinic.terms.models import SheetImport
from ml.contract import Example, Json, Term
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.terms.keys import match_key
from ml.terms.sheets import read_pairs, read_vocabulary

MAX_TERMS = 200_000
SHOWN_CHANGES = 30


def _group(title: str, lines: Sequence[str]) -> Json:
    return {"title": title, "count": len(lines), "lines": list(lines[:SHOWN_CHANGES])}


def _line(label: Label) -> str:
    synonyms = f"({'、'.join(label.synonyms)})" if label.synonyms else ""
    return " ".join(filter(None, [label.code, label.term, synonyms]))


def _check_size(terms: Sequence[Term], rows: int) -> None:
    if not 0 < rows <= MAX_TERMS:
        raise InputError(
            gettext_noop("The sheet has %(rows)s rows below its header. It needs 1 to 200,000."), rows=rows
        )
    for term in terms:
        if len(term.term) > MAX_TERM_LENGTH or len(term.code) > MAX_CODE_LENGTH:
            message = gettext_noop("A term may have 200 characters and a code 60. This one is longer: %(start)s…")
            raise InputError(message, start=term.term[:20])


class TermsPlan:
    """Terms are matched by their text, never by code, so an update cannot change what a decision meant.

    An update adds terms, codes and synonyms. It removes nothing, and retires absent terms only if asked to.
    """

    def __init__(self, vocabulary: Vocabulary, terms: Sequence[Term]) -> None:
        _check_size(terms, len(terms))
        self.vocabulary = vocabulary
        self.new: list[Label] = []
        self.changed: list[tuple[str, Label]] = []
        self.unchanged: list[Label] = []
        absent = {label.term: label for label in vocabulary.labels.order_by("pk")}
        for term in terms:
            label = absent.pop(term.term, None)
            if label is None:
                self.new.append(Label(vocabulary=vocabulary, term=term.term, code=term.code, synonyms=term.synonyms))
                continue
            before, was_active = _line(label), label.status == Label.Status.ACTIVE
            label.code, label.status = term.code or label.code, Label.Status.ACTIVE
            label.synonyms = list(dict.fromkeys([*label.synonyms, *term.synonyms]))
            if was_active and before == _line(label):
                self.unchanged.append(label)
            else:
                self.changed.append((before, label))
        self.absent = [label for label in absent.values() if label.status == Label.Status.ACTIVE]

    def changes(self) -> list[Json]:
        changed = [f"{before} → {_line(label)}" for before, label in self.changed]
        return [
            _group(gettext_noop("New terms"), [_line(label) for label in self.new]),
            _group(gettext_noop("Terms changed or put back in use"), changed),
            _group(gettext_noop("Unchanged terms"), [_line(label) for label in self.unchanged]),
            _group(gettext_noop("Terms that the sheet lacks"), [_line(label) for label in self.absent]),
        ]

    def prepare(self) -> None:
        """The slow part, kept out of the transaction."""
        for label in [*self.new, *(label for _before, label in self.changed)]:
            label.with_spellings()

    def apply(self, *, retire_absent: bool = False) -> None:
        Label.objects.bulk_create(self.new, batch_size=2000, ignore_conflicts=True)
        Label.objects.bulk_create(
            [label for _before, label in self.changed],
            batch_size=2000,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["code", "synonyms", "status", "spellings"],
        )
        if retire_absent:
            Label.objects.filter(Among("pk", (label.pk for label in self.absent))).update(status=Label.Status.RETIRED)


class PairsPlan:
    """Known pairs become decisions. None replaces a decision, and a wording given two answers is left for a doctor."""

    def __init__(self, vocabulary: Vocabulary, pairs: Sequence[Example]) -> None:
        _check_size([Term(term) for pair in pairs for term in pair.target["labels"]], len(pairs))
        self.vocabulary = vocabulary
        self.labels = {label.term: label for label in vocabulary.labels.exclude(status=Label.Status.RETIRED)}
        exact = vocabulary.exact_matches()
        answers: dict[str, dict[frozenset[str], tuple[str, list[str]]]] = defaultdict(dict)
        for pair in pairs:
            terms = [
                term if term in self.labels else exact.get(match_key(term), term) for term in pair.target["labels"]
            ]
            if key := match_key(wording := mask(pair.input["text"])):
                answers[item_key(key)].setdefault(frozenset(terms), (wording, terms))
        decided = set(Item.objects.filter(track=vocabulary.track).exclude(decision=None).values_list("key", flat=True))

        self.new: dict[str, tuple[str, list[str]]] = {}
        self.decided: list[str] = []
        self.contradictory: list[str] = []
        self.unknown: list[str] = []
        for key, options in answers.items():
            text, terms = next(iter(options.values()))
            line = f"{text} → {' / '.join(' + '.join(terms) for _text, terms in options.values())}"
            if key in decided:
                self.decided.append(line)
            elif len(options) > 1:
                self.contradictory.append(line)
            elif not self.labels.keys() >= set(terms):
                self.unknown.append(line)
            else:
                self.new[key] = text, terms

    def changes(self) -> list[Json]:
        return [
            _group(gettext_noop("New pairs"), [f"{text} → {' + '.join(terms)}" for text, terms in self.new.values()]),
            _group(gettext_noop("Skipped: already decided here"), self.decided),
            _group(gettext_noop("Skipped: the sheet gives different answers"), self.contradictory),
            _group(gettext_noop("Skipped: the standard term is not in the vocabulary"), self.unknown),
        ]

    def apply(self, actor: User) -> UUID:
        track = self.vocabulary.track
        ids = ensure_items(track, {key: {"text": text} for key, (text, _terms) in self.new.items()})
        verdicts = [
            Verdict(ids[key], None, None, [self.labels[term] for term in terms])
            for key, (_text, terms) in self.new.items()
        ]
        return import_decisions(actor=actor, track=track, verdicts=verdicts)


def plan_for(sheet: SheetImport) -> TermsPlan | PairsPlan:
    if sheet.holds == SheetImport.Holds.TERMS:
        return TermsPlan(sheet.vocabulary, read_vocabulary(sheet.path))
    return PairsPlan(sheet.vocabulary, read_pairs(sheet.path))
