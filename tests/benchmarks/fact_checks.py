"""How many planted errors the fact checks catch, and how often they object to sentences without one.

    python -m tests.benchmarks.fact_checks [DATA]

English errors go into people's simplifications from the development sets, where these pass the checks. Chinese errors
go into the narratives of the TCM records. The edits are model-written.
"""

import argparse
import random
import re
import time
from pathlib import Path

from ml.simplify import corpus, facts
from ml.simplify.glossary import starter
from ml.simplify.sentences import split
from ml.tables import read_sheets

DRUGS = "aspirin|metformin|warfarin|insulin|morphine|ibuprofen|acetaminophen|melatonin|gabapentin|levodopa|steroids"
SWAPS = {
    "unit": "mg>g days>weeks weeks>months months>years years>months hours>days minutes>hours 天>周 月>年 年>月 周>天",
    "direction": "increased>decreased reduced>increased reduce>raise higher>lower lower>higher more>less fewer>more "
    "better>worse improved>worsened improve>impair before>after after>before 加重>减轻 升高>降低 左>右 右>左 缓解>加剧",
    "hedging": "may>will might>will probably>certainly possibly>surely suggest>prove "
    "suggests>proves 可能>一定 考虑>确诊",
}
EDITS = {
    "number": (r"[0-9]+", lambda found: str(int(found[0]) + 3)),
    "drug": (rf"\b(?:{DRUGS})\b", lambda found: "digoxin"),
    "negation removed": (r"\b(?:not|no) |无(?!力)|未", ""),
    "negation added": (
        r"\b(?:is|are|was|were) (?!not?\b)|(?=伴有|出现)",
        lambda at: f"{at[0]}not " if at[0] else "未",
    ),
    "added sentence": (
        r"[.。]$",
        lambda at: "。多喝绿茶就好。" if at[0] == "。" else ". Green tea cures this.",
    ),
    "added clause": (r"[.。]$", lambda found: "，并有头晕。" if found[0] == "。" else ", with some headaches."),
}
for kind, swaps in SWAPS.items():
    table = dict(swap.split(">") for swap in swaps.split())
    lead = r"(?<=[0-9]) ?" if kind == "unit" else "(?<![A-Za-z])"
    EDITS[kind] = (
        f"{lead}({'|'.join(table)})(?![a-z])",
        lambda found, t=table: found[0].replace(found[1], t[found[1]]),
    )


def objects(source, output):
    return facts.changes_facts(facts.check(source, output, starter()))


def plant(pairs):
    for kind, (pattern, replacement) in EDITS.items():
        spoiled = [(source, re.sub(pattern, replacement, text, count=1), text) for source, text in pairs]
        caught = [objects(source, wrong) for source, wrong, text in spoiled if wrong != text]
        if caught:
            print(f"  {kind}: {sum(caught)} of {len(caught)}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    data = parser.parse_args().data
    files = [data / "simplify" / name / "dev.jsonl" for name in ("plaba", "cochrane")]
    pairs = corpus.sentence_pairs([example for file in files for example in corpus.read_examples(file)])
    started = time.process_time()
    passing = [pair for pair in pairs if not objects(*pair)]
    print(f"{len(pairs) / (time.process_time() - started):.0f} checks a CPU second")
    print(f"English: {len(passing)} of {len(pairs)} simplifications by people pass")
    plant([pair for pair in passing if pair[0] != pair[1]])

    cells = [cell for row in read_sheets(data / "records/tcm-cases.csv")[0].rows for cell in row if len(cell) > 80]
    sentences = random.Random(0).sample([sentence.text for cell in cells for sentence in split(cell)], 500)
    explained = [(sentence, starter().explain(sentence, set(), replace=True)) for sentence in sentences]
    passing = [pair for pair in explained if not objects(*pair)]
    print(f"Chinese: {len(passing)} of {len(explained)} sentences with the glossary's explanations pass")
    plant(passing)


if __name__ == "__main__":
    main()
