"""The knowledge graph: triples, the files that hold them, and the four questions that drafting asks of it.

An alias is a triple too: (standard name, alias, other name). A key is a folded name.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from heapq import nsmallest
from pathlib import Path
from typing import NamedTuple, Protocol

from ml import tables
from ml.messages import InputError, gettext_noop
from ml.replies.wording import fold

STARTER = Path(__file__).with_name("starter.tsv")
MAX_FIELD_LENGTH = 200

SYMPTOM, CHECK, DRUG, COMPLICATION, DEPARTMENT, ALIAS = (
    "symptom",
    "check",
    "drug",
    "complication",
    "department",
    "alias",
)
_RELATION_NAMES = {
    SYMPTOM: "symptoms has_symptom 症状 临床表现 临床症状 相关症状 常见症状 表现",
    CHECK: "checks need_check test examination 检查 诊断检查 辅助检查 相关检查 所需检查",
    DRUG: "drugs common_drug recommend_drug recommand_drug medication 药物 药品 用药 常用药品 常用药物 治疗药物",
    COMPLICATION: "complications accompany_with acompany_with 并发症",
    DEPARTMENT: "belongs_to 科室 就诊科室 所属科室",
    ALIAS: "aliases synonym 别名 别称 同义词 俗称",
}
_RELATIONS = {
    tables.header_key(name): relation
    for relation, names in _RELATION_NAMES.items()
    for name in [relation, *names.split()]
}
_COLUMNS = {
    "head": ["head", "头实体", "subject", "name", "实体", "实体1", "头", "名称", "标准名"],
    "relation": ["relation", "关系", "predicate"],
    "tail": ["tail", "尾实体", "object", "实体2", "尾"],
    "alias": ["alias", "别名", "aliases", "同义词"],
}


class Triple(NamedTuple):
    head: str
    relation: str
    tail: str


class Graph(Protocol):
    def about(self, heads: Collection[str]) -> list[Triple]:
        """The triples whose head has one of these keys."""

    def aliases_among(self, keys: Collection[str]) -> list[Triple]:
        """The alias triples whose tail has one of these keys."""

    def symptoms_among(self, keys: Collection[str]) -> set[str]:
        """Those of the keys that are some disease's symptom."""

    def diseases_with(self, symptoms: Collection[str], limit: int) -> list[str]:
        """The keys of the heads that have most of these symptoms. Of equals, shorter names are commoner diseases."""


class MemoryGraph:
    def __init__(self, triples: Iterable[Triple]) -> None:
        self.by_head: dict[str, list[Triple]] = defaultdict(list)
        self.by_alias: dict[str, list[Triple]] = defaultdict(list)
        self.by_symptom: dict[str, list[str]] = defaultdict(list)
        self.drugs: set[str] = set()
        for triple in triples:
            head = fold(triple.head)
            self.by_head[head].append(triple)
            if triple.relation == SYMPTOM:
                self.by_symptom[fold(triple.tail)].append(head)
            elif triple.relation == ALIAS:
                self.by_alias[fold(triple.tail)].append(triple)
            elif triple.relation == DRUG:
                self.drugs.add(fold(triple.tail))

    def about(self, heads: Collection[str]) -> list[Triple]:
        return [triple for head in heads for triple in self.by_head.get(head, ())]

    def aliases_among(self, keys: Collection[str]) -> list[Triple]:
        return [triple for key in keys for triple in self.by_alias.get(key, ())]

    def symptoms_among(self, keys: Collection[str]) -> set[str]:
        return {key for key in keys if key in self.by_symptom}

    def diseases_with(self, symptoms: Collection[str], limit: int) -> list[str]:
        shared = Counter(head for symptom in symptoms for head in self.by_symptom.get(symptom, ()))
        return nsmallest(limit, shared, key=lambda head: (-shared[head], len(head), head))


def standard_relation(name: str) -> str:
    """Relations that drafting does not use are kept as they are written."""
    return _RELATIONS.get(tables.header_key(name), name)


def read_triples(file: Path) -> list[Triple]:
    """Rows of head, relation and tail, or of a name and its aliases. Repeats are dropped."""
    triples: dict[Triple, None] = {}
    relations: dict[str, str] = {}
    for row in tables.read_columns(file, _COLUMNS, required=["head"]):
        head, relation, tail, aliases = (row.values[column] for column in _COLUMNS)
        found = [
            Triple(head, ALIAS, alias.strip()) for alias in aliases.replace("##", "、").split("、") if alias.strip()
        ]
        if relation or tail or not found:
            if relation not in relations:
                relations[relation] = standard_relation(relation)
            found.append(Triple(head, relations[relation], tail))
        if not all(0 < len(part) <= MAX_FIELD_LENGTH for triple in found for part in triple):
            message = gettext_noop(
                "Row %(row)s needs a head, a relation and a tail, or a name and an alias, of 200 characters at most."
            )
            raise InputError(message, row=row.number)
        triples |= dict.fromkeys(found)
    return list(triples)
