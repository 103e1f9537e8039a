"""Made-up symptom pairs: a body part and a complaint, each in several wordings."""

import random
from itertools import product

from ml.contract import Dataset, Example, Term
from tests.ml.tiny_bert import build_tiny_bert

PARTS = {"头": "首脑", "腹": "肚脘", "目": "眼眸"}
COMPLAINTS = {"痛": "疼楚", "胀": "满撑"}
OPENINGS = ("", *"常时夜晨偶觉诉仍又")
VOCABULARY = [Term(part + complaint) for part, complaint in product(PARTS, COMPLAINTS)] + [Term("口渴"), Term("发热")]


def symptom_pairs():
    """240 pairs, in a fixed random order. No wording has a character in common with its standard term."""
    pairs = [
        Example({"text": opening + place + feeling}, {"labels": [part + complaint]})
        for (part, places), (complaint, feelings) in product(PARTS.items(), COMPLAINTS.items())
        for opening, place, feeling in product(OPENINGS, places, feelings)
    ]
    return random.Random(0).sample(pairs, len(pairs))


def symptom_set(train=200):
    return Dataset(symptom_pairs()[:train], vocabulary=VOCABULARY)


def symptom_bert(folder):
    """Lacks 眸, which training has to add."""
    texts = [*(example.input["text"] for example in symptom_pairs()), *(term.term for term in VOCABULARY)]
    return str(build_tiny_bert(folder, "".join(texts).replace("眸", "")))
