"""What a batch of texts would export as, without storing any of its wordings. Only workers call this."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import batched

from clinic.bulk import Among
from clinic.records.layouts import Column, Layout
from clinic.records.values import Standard, Value, status_of, values_of
from clinic.review.actions.items import item_key
from clinic.review.handlers import Suggester
from clinic.review.models import Item, Label, Track
from clinic.review.models.items import SETTLED_STATES, undecided_state
from ml.contract import Json
from ml.identifiers import mask
from ml.terms.keys import match_key


def convert_texts(
    track: Track, texts: Sequence[str], splitting: str, report: Callable[[float], None]
) -> list[list[Json]]:
    """For each text, its wordings."""
    split = Layout("", 0, None, [], {}).splitter(Column(0, "", splitting, track.pk))
    key_of = cache(lambda text: item_key(match_key(text)))
    spans = [[span for _track, span in split(text, mask(text)) if key_of(span.text)] for text in texts]
    wordings = {key_of(span.text): span.text for found in reversed(spans) for span in reversed(found)}
    values: dict[str, Json] = {}
    for keys in batched(wordings, track.traits.chunk_size, strict=False):
        known = _known(track, keys)
        fresh = _predicted(track, {key: wordings[key] for key in keys if key not in known})
        values |= {key: value_json(value) for key, value in (known | fresh).items()}
        report(len(values) / len(wordings))
    return [
        [{"wording": span.text, "start": span.start, "end": span.end, **values[key_of(span.text)]} for span in found]
        for found in spans
    ]


def value_json(value: Value) -> Json:
    return {
        "status": str(value.status),
        "terms": [term._asdict() for term in value.terms],
        "suggested": [term._asdict() for term in value.suggested],
        "confidence": value.confidence,
    }


def _known(track: Track, keys: Sequence[str]) -> dict[str, Value]:
    """Wordings that a doctor has looked at, or that the live model has already answered."""
    items = track.items.filter(Among("key", keys)).exclude(decision=None, revision__lt=track.revision)
    keys_by_id = dict(items.values_list("pk", "key"))
    return {keys_by_id[pk]: value for pk, value in values_of(Item.objects.filter(Among("pk", keys_by_id))).items()}


def _predicted(track: Track, wordings: Mapping[str, str]) -> dict[str, Value]:
    if not wordings:
        return {}
    suggester, codes = _suggester(track, track.revision)
    # A stored item is answered as itself, since a decision on it may have been undone. No item has the id 0.
    stored = {item.key: item for item in track.items.filter(Among("key", wordings))}
    items = [stored.get(key) or Item(pk=0, key=key, text=text, spot_check=False) for key, text in wordings.items()]
    values = {}
    for item, answer in zip(items, suggester.answer(items), strict=True):
        state = undecided_state(track, item, answer)
        terms = tuple(Standard(term, codes[term]) for term in answer.output.get("labels", []))
        values[item.key] = Value(
            track=track.pk,
            text=item.text,
            status=status_of(state, None, bool(terms)),
            terms=terms if state in SETTLED_STATES else (),
            suggested=() if state in SETTLED_STATES else terms,
            confidence=answer.output.get("confidence"),
            decided_by=None,
            decided_at=None,
            note="",
        )
    return values


@lru_cache(maxsize=4)
def _suggester(track: Track, revision: int) -> tuple[Suggester, dict[str, str]]:
    """Reading a large vocabulary takes longer than converting a batch. `revision` is only part of the cache's key."""
    return Suggester(track), dict(Label.objects.filter(vocabulary=track.vocabulary_id).values_list("term", "code"))
