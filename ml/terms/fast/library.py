"""Everything that candidates are found in, indexed: the vocabulary's names, and wordings with known answers."""

import re
import zlib

import numpy as np
from scipy.sparse import csr_array

from ml.terms.fast.grams import Index
from ml.terms.keys import match_key
from ml.terms.known import Known, Pair

_BRACKETS = re.compile(r"\[([^\[\]]+)\]|\(([^()]+)\)")


class Library:
    """Terms are numbered in the vocabulary's order. Retired terms that pairs still name come last: without them,
    their wordings would confidently go to the next best term.

    A *name* is a term's key, one of its synonyms, or a form of it with or without its brackets; a term's names are
    adjacent, its own first. A *precedent* is a decided wording or a synonym, with its answer.
    """

    def __init__(self, known: Known) -> None:
        self.known = known
        key_of = known.key_of | {
            term: match_key(term) for pair in known.stale for term in pair.labels if term not in known.key_of
        }
        self.terms = np.array(list(key_of), object)
        self.numbers = {term: number for number, term in enumerate(key_of)}
        self.term_hashes = np.array([zlib.crc32(key.encode()) for key in key_of.values()], np.uint32)

        names = [dict.fromkeys(_forms(key), False) for key in key_of.values()]
        for key, terms in known.synonyms.items():
            for term in terms:
                names[self.numbers[term]].setdefault(known.completed(key), True)
        self.names = Index([name for forms in names for name in forms])
        self.name_is_synonym = np.array([flag for forms in names for flag in forms.values()], bool)
        self.name_counts = np.array([len(forms) for forms in names], np.int64)
        self.first_names = np.cumsum(self.name_counts) - self.name_counts
        self.name_terms = np.repeat(np.arange(len(names)), self.name_counts)

        decided = [Pair(key, votes.most_common(1)[0][0]) for key, votes in known.decided.items()]
        decided += {pair.key: pair for pair in known.stale if pair.key not in known.decided}.values()
        synonyms = [Pair(key, tuple(terms)) for key, terms in known.synonyms.items() if key not in known.decided]
        self.pairs = decided + synonyms
        self.precedents = Index([known.completed(pair.key) for pair in self.pairs])
        self.is_decided = np.arange(len(self.pairs)) < len(decided)
        columns = np.array([self.numbers[label] for pair in self.pairs for label in pair.labels], np.int32)
        starts = np.cumsum([0, *(len(pair.labels) for pair in self.pairs)], dtype=np.int32)
        self.answers = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(self.pairs), len(names)))


def _forms(key: str) -> list[str]:
    """成骨不全[脆骨病] also goes by 成骨不全 and by 脆骨病."""
    aliases = [square for square, _ in _BRACKETS.findall(key) if len(square) > 2]
    return [key, *filter(None, [_BRACKETS.sub("", key), *aliases])]
