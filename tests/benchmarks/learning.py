"""Replays a benchmark set as a hospital would meet it, through the real actions, with and without retraining.

It starts from the vocabulary alone. Each round a batch of records arrives, a simulated reviewer answers whatever is
queued with the set's own labels, and an administrator retrains and promotes unless the candidate is worse. Accuracy and
the share flagged are those of each batch as it arrives, before any review.

    python -m tests.benchmarks.learning [DATA] [--plot docs/learning.png]
"""

import argparse
import csv
import io
import random
import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure

from ml.messages import InputError
from ml.terms.keys import match_key
from ml.terms.sheets import read_pairs
from tests.installation import Installation

# Where each batch ends, as a share of the set. A hospital retrains more often at first.
ROUNDS = [0, 0.05, 0.12, 0.25, 0.45, 0.7, 1]


def replay(folder, retraining):
    # Django is set up only once the installation exists.
    from django.core.files.base import ContentFile

    from clinic.accounts.actions import create_user, system_user
    from clinic.records import actions as records
    from clinic.records.layouts import Column, Layout
    from clinic.review.actions.decisions import Verdict, decide
    from clinic.terms.actions import create_vocabulary
    from clinic.training import actions as training
    from tests.clinic.steps import import_sheet, run_jobs

    name = f"{folder.name}-{retraining}"
    user = create_user(actor=system_user(), username=name, password=None, roles=["admin", "doctor"])
    vocabulary = create_vocabulary(actor=user, name=name, kind="other")
    import_sheet(user, vocabulary, (folder / "vocabulary.tsv").read_text())
    track, labels = vocabulary.track, {label.term: label for label in vocabulary.labels.all()}
    pairs = list({match_key(pair.input["text"]): pair for pair in read_pairs(folder / "train.tsv")}.items())
    random.Random(0).shuffle(pairs)
    gold = {key: pair.target["labels"] for key, pair in pairs}

    decisions, rounds = 0, []
    for start, end in pairwise(round(share * len(pairs)) for share in ROUNDS):
        sheet = io.StringIO()
        csv.writer(sheet).writerows([("id", "term"), *enumerate(pair.input["text"] for _, pair in pairs[start:end])])
        upload = records.upload_file(actor=user, file=ContentFile(sheet.getvalue().encode(), "a.csv"), cleared=True)
        layout = Layout("Sheet1", 1, 0, [Column(1, "term", "whole", track.pk)], {})
        records.start_import(actor=user, upload=upload, layout=layout)
        run_jobs()
        arrived = track.items.filter(tallies__upload=upload).select_related("suggestion")
        items = list(arrived.prefetch_related("suggestion__links"))
        right = {item: {label.term for label in item.suggestion.labels} == set(gold[item.key]) for item in items}
        unflagged = [right[item] for item in items if item.state != "flagged"]
        rounds.append((decisions, sum(right.values()) / len(items), 1 - len(unflagged) / len(items)))
        print(
            f"{name:20} after {decisions:5} decisions: accuracy {rounds[-1][1]:.3f}, flagged {rounds[-1][2]:.3f}, "
            f"unflagged right {sum(unflagged)}/{len(unflagged)}",
            flush=True,
        )
        verdicts = [
            Verdict(item.pk, None, item.suggestion_id, [labels[term] for term in gold[item.key]])
            for item in track.items.filter(queued=True)
        ]
        decide(actor=user, track=track, verdicts=verdicts)
        decisions += len(verdicts)
        if retraining and end < len(pairs):
            run = training.retrain(actor=user, track=track, method="fast")
            run_jobs()
            with suppress(InputError):
                training.promote(actor=user, version=track.versions.get(run=run))
            run_jobs()
    print(f"{name:20} {decisions} decisions for {len(pairs)} wordings")
    return rounds


def plot(results, out):
    figure = Figure(figsize=(4.2 * len(results), 3), layout="constrained")
    for axes, (name, runs) in zip(figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True):
        for retraining, rounds in runs.items():
            decisions, accuracy, flagged = zip(*rounds, strict=True)
            style, suffix = ("o-", "") if retraining else (":", ", no retraining")
            axes.plot(decisions, accuracy, style, color="#23675a", markersize=3, label=f"accuracy{suffix}")
            axes.plot(decisions, flagged, style, color="#b7791f", markersize=3, label=f"flagged{suffix}")
        axes.set(title=name, xlabel="decisions made", ylim=(0, 1.02))
    axes.legend(fontsize=7)
    figure.savefig(out, dpi=100)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=["lay-symptoms", "procedures"])
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Installation(folder).attach()
        from clinic.home.installation import set_up

        set_up()
        results = {
            name: {retraining: replay(arguments.data / "terms" / name, retraining) for retraining in (True, False)}
            for name in arguments.sets
        }
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
