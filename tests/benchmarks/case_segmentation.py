"""Segmentation F1 before and after new-word discovery.

Words are discovered in the unsegmented odd lines, and F1 is measured on the even ones. The gold segmentation of the
odd lines stands in for the doctor: a candidate is accepted if it is kept whole there more often than not.
"""

import argparse
import re
import time
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

from ml.cases.discovery import discover
from ml.segmentation import load_segmenter


def spans(words):
    return set(pairwise(accumulate(map(len, words), initial=0)))


def f1(segmenter, lines):
    """Over words; punctuation, which the corpus leaves attached, is not scored."""
    right = total = 0
    for gold in lines:
        words = segmenter.cut("".join(gold))
        text = "".join(gold)
        found, wanted = ({s for s in spans(cut) if re.search(r"\w", text[slice(*s)])} for cut in (words, gold))
        right, total = right + len(found & wanted), total + len(found) + len(wanted)
    return 2 * right / total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    text = (parser.parse_args().data / "cases/segmented.txt").read_text(encoding="utf-8")
    lines = [re.findall(r"[\w.%]+|\S", line) for line in text.splitlines() if line.strip()]
    seen, unseen = lines[::2], lines[1::2]
    segmenter = load_segmenter()
    texts = ["".join(line) for line in seen]
    started = time.process_time()
    candidates = [found.word for found in discover(texts, segmenter)]
    print(f"{segmenter.model} model; {len(candidates)} candidates in {time.process_time() - started:.1f} CPU s")
    print("first:", " ".join(candidates[:40]))
    whole, joined = Counter(word for line in seen for word in line), "\n".join(texts)
    accepted = [word for word in candidates if 2 * whole[word] > joined.count(word)]
    for name, words in (("before", []), ("all accepted unread", candidates), ("reviewed", accepted)):
        print(f"{name}: {len(words)} words, F1 {f1(segmenter.with_words(words), unseen):.4f}")


if __name__ == "__main__":
    main()
