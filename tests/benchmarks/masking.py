"""Recall by kind and false masking on a model-written set: `python -m tests.benchmarks.masking dev|unseen [TSV…]`.

Any further files are vocabularies (code, term), in which nothing should be masked. They also give the speed.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path

from ml.identifiers import mask

KINDS = {"n": "name", "c": "identity card", "p": "phone", "r": "record number", "a": "address"}
MARKED = re.compile(r"\{(\w):([^}]+)\}")


def read(name):
    """Each line's text, with the (start, end, kind) of its identifiers."""
    for line in Path(__file__).with_name(f"identifiers_{name}.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            spans = [(len(MARKED.sub(r"\2", line[: found.start()])), found) for found in MARKED.finditer(line)]
            yield MARKED.sub(r"\2", line), [(start, start + len(found[2]), KINDS[found[1]]) for start, found in spans]


def score(name):
    """The count of each kind, the identifiers not wholly hidden, and the lines in which anything else is."""
    total, missed, spoilt = Counter(), [], []
    for text, spans in read(name):
        masked = mask(text)
        total.update(kind for *_, kind in spans)
        missed += [(kind, text[a:b], masked) for a, b, kind in spans if masked[a:b].strip("* ")]
        inside = {index for start, end, _ in spans for index in range(start, end)}
        if any(masked[index] != character for index, character in enumerate(text) if index not in inside):
            spoilt.append((bool(spans), masked))
    return total, missed, spoilt


def main(name, *vocabularies):
    total, missed, spoilt = score(name)
    for kind, count in total.items():
        print(f"{kind}: {count - sum(miss[0] == kind for miss in missed)} of {count}")
    lines = Counter(bool(spans) for _, spans in read(name))
    for has_identifier, label in (False, "medical lines"), (True, "lines with identifiers"):
        print(f"{label} falsely masked: {sum(each == has_identifier for each, _ in spoilt)} of {lines[has_identifier]}")
    if name == "dev":
        print(*missed, *spoilt, sep="\n")
    if terms := [row.split("\t")[1] for file in vocabularies for row in Path(file).read_text("utf-8").splitlines()[1:]]:
        start = time.process_time()
        touched = sum(mask(term) != term for term in terms)
        print(f"terms masked: {touched} of {len(terms)}, at {len(terms) / (time.process_time() - start):,.0f} a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
