"""What a draft may say. Every sentence passes here, whichever source wrote it, and one that fails is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ml.identifiers import find_identifiers
from ml.replies.dialogue import PATIENT, Turn
from ml.replies.drugs import DOSE, DRUG, NUMBER, PRESCRIBES, find_allergies
from ml.replies.findings import Mention, Name, mentions, name_spans, possible_names, read_report
from ml.replies.grounding import Grounding, graph_names
from ml.replies.knowledge import ALIAS, MemoryGraph
from ml.replies.wording import Stance, clauses, fold, is_question, stances

# Facts of a patient's life. Like symptoms, they may be asked about, and stated only as she stated them.
_HISTORY = {
    "接触史": "接触史 接触过 疫区史 旅居史 旅行史 流行病学史 流行病史",
    "怀孕": "怀孕 孕妇 孕期 妊娠 胎儿",
    "哺乳": "哺乳 喂奶 母乳",
    "吸烟": "吸烟 抽烟 烟龄",
    "饮酒": "饮酒 喝酒",
    "过敏": "过敏",
    "手术": "术后 做过手术 手术后",
    "化疗": "化疗 放疗",
    "出院": "出院",
}
_NEVER = re.compile(
    # What masking leaves, names, ways to reach someone, and talk of another visit.
    r"[*某×□\ufffd]|xx|http|www|\.com|@|微信|qq|公众号|二维码|[找挂]我|我的?门诊|我[们院]|好评|评价|好大夫|订单|上次|上回|刚才|[前上]面|发错"
    r"|先生|女士|小姐|阿姨|大[爷妈叔姐哥]|同学|(?:^|你好|您好)\W?[小老][\u4e00-\u9fff]\W|周[一二三四五六日]|星期[一二三四五六日天]"
    rf"|{NUMBER}月{NUMBER}{{1,3}}[日号]|\d{{5}}|床位|住院号"
)
_VERDICT = re.compile(
    r"(?:[那这]个?|嗯+|哦|应该|一般|基本上?|暂时|目前|都|也|还|完全|肯定|当然|绝对|\W)*"
    r"(?:不?(?:是|对|可以|行|能|会|需要|用|要紧|必|像|影响|考虑|严重)|没有?(?:事|问题|关系|必要|影响)?|有|正常|嗯+|哦|好)[的了啊呀吧哈]*\W*"
)
_EXAMINED = (
    "ct|mri|[xb][光线超]|胸片|片子|影像|彩超|超声|核磁|[心脑]电图|[胃肠喉]镜|报告|结果|化验|检查|指标|血常规|血象|核酸|抗体|细胞|crp|蛋白|酶"
    "|血[压糖脂氧沉]|尿酸|肌酐|体温|心率|[肝肾肺心]功能|照片|图片|[左右双两]肺|肺[部上里]|[肝心肾脾]脏|舌[苔头质]|脉象?|伤口|咽部|扁桃体|淋巴"
)
_RESULT = re.compile(
    rf"(?:{_EXAMINED}).{{0,8}}?(?:[显提]示|来看|看[来着起]|[上中]看|可见|[没未无]|正常|异常|还[好行可]|不[好错像大]|[阴阳]性|[高低厚红肿]|[增偏变][大多快粗]|有(?!助|条件|必要))"
    rf"|(?:看[了过到]|根据|从|结合).{{0,6}}?(?:{_EXAMINED})|[阴阳]性|吸收|好转|加重了|恶化|转移|[晚早中]期|痊愈|治愈了|好[了多]|[降退]下来"
)
_UNLISTED_FINDING = re.compile(
    "[\u4e00-\u9fff](?:(?<![消抗])炎|癌|瘤|综合征|结石|息肉|囊肿|溃疡|骨折|梗[死塞阻]|衰竭?|硬化|积[液水]|增生|出血|感染|损伤|[疼痛痒肿麻胀])"
    "|结节|阴影|[磨毛]玻璃|斑片|病灶|占位|[肿包]块|钙化|纤维化|[啰罗杂]音|[阴阳气血肾脾]虚|湿热|上火|受凉|支原体|艾滋|梅毒|白血病|[\u4e00-\u9fff]{2}[病症](?![状毒情人例史原因程房历菌变])"
)
_ABOUT_HER = re.compile(
    "[你您他她](?:们|现在|目前|这个?|也|还|都)?(?:的(?!情况|症状|描述|问题|咨询|信任|病情|担心|心情)|有|没|患|得了|已经?|之前|以前|曾|[说提][的到过]|[做吃用去][了过的]|[是在]|年纪|属于)|既然"
)
_WHO_OR_WHERE = re.compile(
    "孩子|小孩|宝宝|宝贝|患儿|小朋友|婴儿|儿子|女儿|父亲|母亲|爸爸?|妈妈?|爷爷|奶奶|外[公婆]|姥[姥爷]|老人|老[公婆伴]|丈夫|妻子|爱人|[男女]朋友|[哥姐弟妹]{2}|同事|室友|年轻"
    "|(?<!其)[他她]|北京|上海|天津|重庆|武汉|广州|深圳|南京|杭州|成都|西安|[湖河][北南]|[广山][东西]|江[苏西]|浙江|安徽|福建|四川|[云海]南|贵州|陕西|甘肃|青海|辽宁|吉林"
    "|黑龙江|新疆|西藏|宁夏|内蒙|香港|澳门|台湾|[美英法德韩泰]国|日本|意大利|[\u4e00-\u9fff]{2}(?:(?<![超城上])市|[省县镇村])"
    "|..(?:人民|中心|附属|第[一二三四五六]|妇幼|协和|同济)医院|昨[天晚日]|前天|今[天早晚]|去年"
)
_QUANTITY = re.compile(
    rf"\d+(?:\.\d+)?(?:[-~到至]\d+)?(?:个多?)?[岁天周月年度次号日]?|{NUMBER}{{1,4}}[多来]?个?[多半]?(?:[岁天周月年度斤]|星期|小时)"
)
# A bound or a period of advice is nobody's detail: 近14天, 超过38.5度, 三天后.
_BOUND_BEFORE = re.compile("(?:近|隔离|观察|潜伏期.{0,4}|超过|不到|[高低大小]于|发病前|过去|休息|拨?打|一般.?)$")
_BOUND_AFTER = re.compile("^(?:[之以]?[内后]|度?以[上下])")
_GENERAL = re.compile(
    "(?:主要|常见|典型|一般|多数?|通常|常常?)的?(?:临床)?(?:表现|症状|会|[都是]?有|以)|[会可能易](?:以|能)?(?:引起|导致|出现)|潜伏期"
)
# These take a finding for granted even within a question or a condition: 还发烧吗, 如果您的结节变大.
_PRESUMES = re.compile("[你您]的|(?:还|仍然?|依然|依旧)在?(?![有是])")
_HEDGE = re.compile("考虑|可能|怀疑|不排除|不除外|像|倾向|也许|估计|[几概]率|担心")
# A sentence that names no known finding must ask, advise, explain or be polite. Anything else describes somebody.
_ADVICE_OR_COURTESY = re.compile(
    "建议|请|可以|最好|需要|注意|应该(?![是没不有])|[要多少先][多去做查喝吃休注按保戴定到]|不[要用必]|别|避免|保持|观察|休息|复[查诊]|就[诊医]|随[访诊]"
    "|如果|假如|若|的话|[你您]好|客气|谢|祝|希望|抱歉|不好意思|理解|放[心松]|^好的|^嗯|再见|才能|不能确"
)
_JUDGES = re.compile(
    "考虑|怀疑|估计|应该是|可能是|诊断[为是]|就是|引起的|导致的|有关|[是很都]正常|没有?什?么?[大的]{0,2}问题|不严重"
)
_BODY = re.compile(
    "[头眼耳鼻咽喉牙舌颈肩胸腹腰背腿脚膝心肝脾肺肾胃肠胆脑骨尿血]|嗓子|皮肤|关节|大便|小便|月经|子宫|乳房|甲状腺"
)
_INSTRUCTS = re.compile(f"{_ADVICE_OR_COURTESY.pattern}|[查做拍看测科]|ct|血常规|胸片|[放担小耐]心|心[情态理]|排除")
_ASKS_HISTORY = re.compile("[吃用服打输做][了过]|[有在][吃用服]|什么药|哪些药|过敏")
_WARNS = re.compile("^(?:请|也|建议)?(?:不要|不建议|不可|不宜|避免|切勿|勿|别)(?:自行|擅自|随[便意]|盲目|乱|滥)")


@dataclass(frozen=True)
class Claims:
    """What a sentence takes for granted. `details` are words that this patient must have used herself."""

    text: str
    names_drug: bool
    asks: frozenset[str]
    states: frozenset[Mention]
    suggests: frozenset[str]
    details: frozenset[str]


class Inspector:
    """Reads sentences apart from any patient, so that each is read once."""

    def __init__(self, graph: MemoryGraph) -> None:
        aliases = (triple for triple in graph.about(graph.drugs) if triple.relation == ALIAS)
        self.drugs = graph.drugs | {fold(triple.tail) for triple in aliases}
        self.names = graph_names(graph, {*graph.by_head, *graph.by_symptom, *graph.by_alias})[0]
        self.names |= {wording: Name(name) for name, wordings in _HISTORY.items() for wording in wordings.split()}
        self.claims = lru_cache(maxsize=50_000)(self._claims)

    def _claims(self, sentence: str) -> Claims | None:
        """None if the sentence may be said to nobody."""
        text = "".join(fold(sentence).split())
        if _NEVER.search(text) or DOSE.search(text) or find_identifiers(sentence) or _is_verdict(text):
            return None
        names_drug = False
        general = bool(_GENERAL.search(text)) and not re.search("[你您]|考虑|目前|现在|这|患者|病人", text)
        details: set[str] = set()
        for clause in clauses(sentence):
            drug = bool(DRUG.search(clause) or self.drugs & possible_names(clause))
            harmless = _WARNS.search(clause) or (_ASKS_HISTORY.search(clause) and _is_only_question(clause))
            if (drug or PRESCRIBES.search(clause)) and not harmless:
                return None
            names_drug |= drug
            if (_RESULT.search(clause) or _ABOUT_HER.search(clause)) and not _is_open(clause):
                return None
            describes = _JUDGES.search(clause) or (_BODY.search(clause) and not _INSTRUCTS.search(clause))
            if describes and not (general or _is_open(clause) or any(name_spans(clause, self.names))):
                return None
            details |= _taken_as_fact(_WHO_OR_WHERE, clause) | _quantities(clause)
            details |= self._presumed(clause)
            if not general:
                details |= _taken_as_fact(_UNLISTED_FINDING, self._without_names(clause))
        found = mentions(sentence, self.names, by_doctor=True)
        if not (found or general or is_question(sentence) or _ADVICE_OR_COURTESY.search(text)):
            return None
        stated = {m for m in found if m.stance in (Stance.AFFIRMED, Stance.DENIED)}
        stated -= {m for m in stated if general and m.is_symptom and m.name not in _HISTORY}
        suggested = {m for m in stated if not m.is_symptom and (general or _HEDGE.search(text))}
        return Claims(
            text=text,
            names_drug=names_drug,
            asks=frozenset(mention.name for mention in found if mention.stance == Stance.ASKED),
            states=frozenset(stated - suggested),
            suggests=frozenset(mention.name for mention in suggested),
            details=frozenset(details),
        )

    def _presumed(self, clause: str) -> set[str]:
        ends = dict(name_spans(clause, self.names)) | dict(m.span() for m in _UNLISTED_FINDING.finditer(clause))
        return {clause[cue.end() : ends[cue.end()]] for cue in _PRESUMES.finditer(clause) if cue.end() in ends}

    def _without_names(self, clause: str) -> str:
        for start, end in name_spans(clause, self.names):
            clause = clause[:start] + "□" * (end - start) + clause[end:]
        return clause


class Patient:
    """What may be said to one patient."""

    def __init__(self, inspector: Inspector, turns: Sequence[Turn], grounding: Grounding) -> None:
        self.inspector = inspector
        self.words = fold(" ".join(turn.text for turn in turns if turn.role == PATIENT))
        self.allergies = find_allergies(turns, grounding.aliases)
        report = read_report(turns, inspector.names)
        self.said = report.said | dict.fromkeys(grounding.present, True) | dict.fromkeys(grounding.denied, False)
        self.diseases = {*report.raised, *grounding.diseases}

    def may_hear(self, sentence: str) -> bool:
        claims = self.inspector.claims(sentence)
        if not claims or self.allergies.named_in(claims.text):
            return False
        # No drug at all for a patient with an allergy: that covers brands, classes, compounds and cross-reactions.
        if self.allergies.reported and (claims.names_drug or PRESCRIBES.search(claims.text)):
            return False
        return (
            all(self.said.get(mention.name) == (mention.stance == Stance.AFFIRMED) for mention in claims.states)
            and claims.suggests <= self.diseases
            and all(detail in self.words for detail in claims.details)
        )

    def has_answered(self, sentence: str) -> bool:
        claims = self.inspector.claims(sentence)
        return bool(claims and claims.asks and claims.asks <= self.said.keys())


def _is_verdict(text: str) -> bool:
    """A bare yes or no answered somebody else's question, which may have been whether to take a drug."""
    first = re.split("[,。!]", text)[0]
    return bool(_VERDICT.fullmatch(first[:30])) and not re.fullmatch("嗯+|哦|好的?", first)


def _is_only_question(clause: str) -> bool:
    return is_question(clause) and not re.search("建议|可以|试试|要不|不如|为什么不|能不能|继续|先|再|吧", clause)


def _is_open(clause: str) -> bool:
    """Whether the end of the clause lies within a question or a condition."""
    return is_question(clause) or next(stances(clause + "□", [(len(clause), len(clause) + 1)])) == Stance.SUPPOSED


def _taken_as_fact(pattern: re.Pattern[str], clause: str) -> set[str]:
    """The matches that the clause neither asks about nor supposes."""
    matches = list(pattern.finditer(clause))
    read = stances(clause, [match.span() for match in matches])
    return {m[0] for m, stance in zip(matches, read, strict=True) if stance in (Stance.AFFIRMED, Stance.DENIED)}


def _quantities(clause: str) -> set[str]:
    return {
        match[0]
        for match in _QUANTITY.finditer(clause)
        if not (_BOUND_BEFORE.search(clause[: match.start()]) or _BOUND_AFTER.match(clause[match.end() :]))
    }
