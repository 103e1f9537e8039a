"""Made-up records for the drill and the benchmarks, from the starter vocabulary."""

import random
from pathlib import Path

from ml.terms.sheets import read_vocabulary

TERMS = read_vocabulary(Path(__file__).parents[1] / "clinic/starter/symptoms.tsv")
WORDINGS = [wording for term in TERMS for wording in (term.term, *term.synonyms)]
BEFORE = ["时有", "偶有", "自觉", "近日", "晨起", "夜间", "午后", "稍觉", "常感", "反复", "持续", "间断"]
AFTER = ["明显", "加重", "较甚", "三日", "半月", "多年", "时作", "不减", "依旧", "尤甚", "数周", "渐重"]


def unseen_wordings(count, seed):
    """Distinct wordings that are in no vocabulary, each with the term that it was made from."""
    draw, wordings = random.Random(seed), {}
    while len(wordings) < count:
        term = draw.choice(TERMS)
        wordings[draw.choice(BEFORE) + draw.choice([term.term, *term.synonyms]) + draw.choice(AFTER)] = term.term
    return wordings


def records(count, terms_each, unseen, seed):
    """Rows of id and symptoms. Each of `unseen` distinct wordings occurs once; all other terms are known."""
    draw = random.Random(seed)
    terms = list(unseen_wordings(unseen, seed)) + draw.choices(WORDINGS, k=count * terms_each - unseen)
    draw.shuffle(terms)
    return [(f"{row:07}", "，".join(terms[row * terms_each : (row + 1) * terms_each])) for row in range(count)]


def as_csv(rows):
    return "".join(f"{identifier},{symptoms}\n" for identifier, symptoms in [("病历号", "症状"), *rows])
