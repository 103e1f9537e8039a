"""The figures on an upload's page, counted from tallies so that their cost does not grow with the records."""

from collections import Counter, defaultdict

from django.db.models import Count, Q, Sum

from clinic.records.models import Upload
from clinic.review.models import State, Track
from clinic.review.queues import Coverage

TOP_TERMS = 12


def coverage_by_track(upload: Upload) -> dict[Track, Coverage]:
    rows = defaultdict(list)
    states = upload.tallies.values_list("item__track", "item__state").annotate(Count("pk"), Sum("count"))
    for track_id, state, items, occurrences in states:
        rows[track_id].append((state, items, occurrences))
    tracks = Track.objects.filter(pk__in=rows).select_related("vocabulary").order_by("pk")
    return {track: Coverage(rows[track.pk]) for track in tracks}


def top_terms(upload: Upload) -> dict[int, list[tuple[str, int]]]:
    """Per track, the most frequent standard terms with their occurrences."""
    sources = {
        "item__decision__answer": Q(item__state=State.CONFIRMED),
        "item__suggestion": Q(item__state__in=[State.EXACT, State.MACHINE, State.SPOT_CHECK]),
    }
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for answer, settled in sources.items():
        tallies = upload.tallies.filter(settled).values_list("item__track", f"{answer}__links__label__term")
        for track, term, count in tallies.annotate(total=Sum("count")):
            if term:
                counts[track][term] += count
    return defaultdict(list, {track: terms.most_common(TOP_TERMS) for track, terms in counts.items()})
