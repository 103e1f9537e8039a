"""Sentences, clauses, and whether a clause affirms, denies, asks about or only supposes what it names.

A denial is accepted only in forms that are listed here. Any other wording counts as affirming, because a false alarm
costs less than a missed danger sign.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache, lru_cache

from opencc import OpenCC

Span = tuple[int, int]
REACH = 60

_INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\ufe00-\ufe0f\ufeff]")
_SENTENCE = re.compile(r"[^。！？!?；;\n]+[。！？!?；;]*")
_CLAUSE = re.compile(r"(?:[^,。;!?.\s]|(?<=\d)\.(?=\d))+\??")
_CONTRAST = re.compile("(?=但|可是|不过(?!敏|气|来|去)|只是|只有|而且|并且|然后|然而|却|反而)")
# Dropping these lets 胸口有点痛 and 胸口一直很痛 both read as 胸口痛.
_DEGREE = re.compile(
    "(?<=.)(?:有一?点点?儿?|有些|稍微|略微|轻微的?|特别|非常|十分|比较|一直|总是|老是|经常|偶尔|有时候?|突然|持续性?"
    "|一阵一?阵的?|隐隐的?|剧烈|明显的?|越来越|感觉到?|觉得|感到|开始|[很挺也又])(?=.)"
)

_LINK = "(?:、|/|或者?|以?及|和|与|跟)"
_DENIAL = re.compile(
    r"(?P<word>(?<!有)(?<!不是)(?<!并非)(?:没[有得]?|木有|冇)|否认有?|(?<!有)(?<!不)无|未曾?|(?<!不是)(?<!会)(?<!要)(?<![得能])不(?:怎么|存在|曾)?)"
    r"(?:再|伴有?|出现|发生|发现|见到?|诉|有|过|什么|啥|怎么|任何|其[他它]|说|会|想过?|要|打算|明显的?|感觉到?|觉得|感到){0,4}"
)
_LISTED = re.compile(rf"(?:(?:(?![有伴见现了我]).){{1,6}}{_LINK}){{0,12}}")
_DENIED_AFTER = re.compile(
    rf"(?:{_LINK}[^有]{{1,6}}){{0,6}}(?:等|这些|的|症状|情况|现象|想法|念头){{0,3}}[:(]?(?:[么嘛呢]?倒是?|目前|暂时|都|均|是|并){{0,2}}"
    r"(?:没有?过?|无|否认?|阴性|-)\)?[了的啊呢哦]?$"
)
_GOES_ON = re.compile(r"了|厉害|严重|加重|不止|[\d一二两三四五六七八九十半几好多]{1,3}个?(?:天|周|月|小时|次|口)")
_GOES_ON_SO = re.compile("□*过?得?[这那]么")
_DOUBLE_DENIAL = re.compile("(?:没有|无)(?:一[天刻次日]|时无刻|哪天|办?法)不")
_ASKS = re.compile("有没有|有无|有没|有木有|是否|是不是|会不会|算不算|([^□])不\\1")
_QUESTION_END = re.compile(r"(?:[吗么嘛]\??|(?:没有?|不|否)?呢?\?)$")
_OPEN_QUESTION = re.compile(
    "多[久长少高大]|(?<![这过好十前])几(?![率乎])|(?<![没有])什么|(?<!不)怎[么样]|如何|哪(?!怕)|为何|(?<!没)啥"
)
_SUPPOSES = re.compile(
    "如果|如[有无没]|如出现|假如|比如|例如|(?<![主只重])要是|若|万一|一旦|以免|避免|防止|预防|警惕|留意|以防|(?:担心|害?怕)会"
    "|(?:不要|不必|不用|别|排查|排除一?下|以排除)(?:太|过[于度分])?$"
)
_OF_ANYONE = re.compile("□*(?:的话|的?(?:病人|患者|病例)|的人)")
_LIST_REST = re.compile(rf"(?:{_LINK}|等|的|这些|之类|症状|情况|表现|不适|[吗么呢啊?])*")
_YES = re.compile(
    r"(?:嗯+|对+|是|是?有过?|都有|会|想过|[有带]?一?[点些丝]点?儿?|(?:偶尔|有时候?|经常|一直|确实|好像|其实|说实话|真的)[有会是想]?过?"
    r"|[挺很][^好不没]{1,3}|[^不没无未]{0,6}[有过了][一两二三几\d]{1,2}[次回口下])的?[了啊呀哦哈]?"
)
_NO = re.compile(
    r"(?:这些|这个|目前|暂时|好像|应该|其他){0,2}[都均并倒]?(?:[没木]有?过?|没(?:发现|看到|见)过?|无|不是?|不会|否)[了的]?[啊呀呢哦哈]?"
)


class Stance(Enum):
    AFFIRMED = auto()
    DENIED = auto()
    ASKED = auto()
    SUPPOSED = auto()


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


@lru_cache(maxsize=8192)
def fold(text: str) -> str:
    """Without differences of width, case and script. For matching only."""
    return _simplifier().convert(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold())


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text) if any(map(str.isalnum, sentence))]


@lru_cache(maxsize=8192)
def clauses(text: str, *, keep_degree: bool = False) -> tuple[str, ...]:
    """Folded, and without words of degree. A question keeps its mark."""
    parts = (part for clause in _CLAUSE.findall(fold(text)) for part in _CONTRAST.split(clause))
    return tuple(part if keep_degree else _DEGREE.sub("", part) for part in parts if part)


def is_question(text: str) -> bool:
    return any(_ASKS.search(c) or _QUESTION_END.search(c) or _OPEN_QUESTION.search(c) for c in clauses(text))


def short_answer(text: str) -> Stance | None:
    """What a turn that opens with a bare yes or no says of the question before it."""
    answers = [
        clause for clause in clauses(text, keep_degree=True)[:2] if _YES.fullmatch(clause) or _NO.fullmatch(clause)
    ]
    if not answers:
        return None
    return Stance.DENIED if _NO.fullmatch(answers[-1]) else Stance.AFFIRMED


def surroundings(clause: str, spans: Sequence[Span]) -> list[tuple[str, str]]:
    """What stands before and after each span. Spans show as □, since the 没有 of 没有力气 denies nothing."""
    hidden = list(clause)
    for start, end in spans:
        hidden[start:end] = "□" * (end - start)
    frame = "".join(hidden)
    return [(frame[max(0, start - REACH) : start], frame[end : end + REACH]) for start, end in spans]


def stances(clause: str, spans: Sequence[Span], carried: Stance = Stance.AFFIRMED) -> Iterator[Stance]:
    """One for each of the clause's findings. A bare list goes on with the question or condition `carried` to it."""
    for before, after in surroundings(clause, spans):
        if carried in (Stance.ASKED, Stance.SUPPOSED) and _LIST_REST.fullmatch((before + after).replace("□", "")):
            yield carried
        elif _SUPPOSES.search(before) or (_OF_ANYONE.match(after) and not before.endswith("是")):
            yield Stance.SUPPOSED
        elif _is_asked(before, after):
            yield Stance.ASKED
        else:
            yield Stance.DENIED if is_denied(before, after) else Stance.AFFIRMED


def is_denied(before: str, after: str) -> bool:
    if _DENIED_AFTER.match(after.lstrip("□")):
        return True
    if _GOES_ON_SO.match(after) or _DOUBLE_DENIAL.search(before):
        return False
    for denial in _DENIAL.finditer(before):
        between = before[denial.end() :]
        if not between:
            return True
        # 不 reaches only the next word: 不发烧咳血 reports blood.
        reaches_list = denial["word"] != "不" and not _GOES_ON.match(after)
        if reaches_list and between.startswith("□") and _LISTED.fullmatch(between.rstrip("□")):
            return True
    return False


def _is_asked(before: str, after: str) -> bool:
    """咳嗽有痰吗 asks about phlegm, and takes the cough for granted."""
    if _ASKS.search(before) or after.startswith("不□"):
        return True
    if not _QUESTION_END.search(after) or _OPEN_QUESTION.search(before + after):
        return False
    rest = _QUESTION_END.sub("", after).replace("□", "")
    return bool(re.search("[有是过]", before) or _LIST_REST.fullmatch(rest.strip("过有了")))
