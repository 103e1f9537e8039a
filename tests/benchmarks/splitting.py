"""Mention finding on model-labelled narratives, and the speed of splitting, finding and masking."""

import argparse
import csv
import re
import time
from collections import Counter
from pathlib import Path

from ml.identifiers import mask
from ml.terms.text.cells import split_cell
from ml.terms.text.narrative import MentionFinder
from ml.terms.text.spans import Span

HERE = Path(__file__).parent
LABEL = re.compile(r"\[(?:([PT]):)?([^\]=]+)(?:=([^\]]+))?\]")
KINDS = {None: "symptoms", "P": "patterns", "T": "treatments"}
NEGATIVE = re.compile("^[无不](?![力思欲能寐])|.[不无][渴痛苦干]|不明显|.无(?![力华神])")


def starter_terms():
    """For each kind, the term that each wording stands for."""
    terms = {}
    for kind in KINDS.values():
        with (HERE.parents[1] / "clinic" / "starter" / f"{kind}.tsv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        terms[kind] = {name: row["term"] for row in rows for name in [row["term"], *row["synonyms"].split("|")] if name}
    return terms


def parse(line):
    labels, removed = [], 0
    for label in LABEL.finditer(line):
        start = label.start() - removed
        labels.append((KINDS[label[1]], Span(start, start + len(label[2]), label[3] or label[2])))
        removed += len(label[0]) - len(label[2])
    return LABEL.sub(r"\2", line), labels


def score(file, finder, terms, show_errors):
    """A mention is found if it overlaps a label of its kind, one to one, and exact if it is also the same term."""
    count = Counter()
    for line in file.read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        text, labels = parse(line)
        unmatched = finder.find(text)
        count.update(narratives=1, labels=len(labels), mentions=len(unmatched))
        for kind, label in labels:
            span = next((s for k, s in unmatched if k == kind and s.start < label.end and label.start < s.end), None)
            exact = span and terms[kind].get(span.text, span.text) == terms[kind].get(label.text, label.text)
            if span:
                unmatched.remove((kind, span))
                denied, found_denied = bool(NEGATIVE.search(label.text)), bool(NEGATIVE.search(span.text))
                count.update(found=1, exact=exact, same_polarity=denied == found_denied)
                count.update(denied=denied, denials_kept=denied and found_denied)
            if show_errors and not exact:
                print(f"  {label.text} -> {span and span.text}")
        if show_errors and unmatched:
            print("  extra:", *(span.text for _, span in unmatched))
    print(f"{file.stem}: {count['narratives']} narratives, {count['labels']} labels")
    for name in ("found", "exact"):
        print(f"  {name}: precision {count[name] / count['mentions']:.3f}, recall {count[name] / count['labels']:.3f}")
    print(f"  polarity {count['same_polarity']}/{count['found']}, denials {count['denials_kept']}/{count['denied']}")


def speed(name, function, texts):
    began = time.process_time()
    for text in texts:
        function(text)
    seconds = time.process_time() - began
    print(f"{name}: {len(texts) / seconds:,.0f} cells, {sum(map(len, texts)) / seconds:,.0f} characters a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--errors", action="store_true", help="list the mentions that differ from their labels")
    arguments = parser.parse_args()
    terms = starter_terms()
    finder = MentionFinder(terms)
    for file in sorted(HERE.glob("narratives_*.txt")):
        score(file, finder, terms, arguments.errors)

    with (arguments.data / "records" / "tcm-cases.csv").open(encoding="utf-8-sig") as file:
        records = list(csv.DictReader(file))
    lists, narratives = ([record[column] for record in records if record[column]] for column in ("症状", "病案"))
    with (arguments.data / "terms" / "diagnoses" / "vocabulary.tsv").open(encoding="utf-8") as file:
        diagnoses = [row["term"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    large = MentionFinder(terms | {"symptoms": [*terms["symptoms"], *diagnoses]})
    speed("split_cell", split_cell, lists * 50)
    speed("find", finder.find, narratives * 5)
    speed(f"find, {len(diagnoses):,} more wordings", large.find, narratives * 5)
    speed("mask", mask, narratives * 10)


if __name__ == "__main__":
    main()
