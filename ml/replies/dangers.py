"""Signs that call for urgent care, whatever else is drafted. Model-written, and not clinically checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ml.messages import gettext_noop
from ml.replies.dialogue import DOCTOR, Turn
from ml.replies.findings import everyday_names, name_spans, temperatures
from ml.replies.wording import Stance, clauses, is_denied, is_question, short_answer, surroundings

EMERGENCY_ADVICE = "您描述的情况可能是急症，请立即到最近的医院急诊就医，或拨打120，不要等待线上回复。"
CRISIS_ADVICE = (
    "您说的情况让我很担心，安全最重要。请马上请家人或朋友陪在身边，远离危险物品，"
    "立即到最近的医院急诊就医，或拨打120、心理援助热线12356。"
)
DANGEROUS_DEGREES = 40

# A few characters that deny nothing: 胸口左边痛 matches, and 胸口不痛 does not.
_ = "(?:[^不没无未]|不[停断时住]|不舒服){0,6}?"
_BLOOD = "(?<![查验抽贫充输高低气活补止凝采])血(?!常规|[压糖脂管象氧检沉清项型栓浆]|小板|红蛋白|液[检科化])"
_PAIN = "(?:痛|疼)"
_PATTERNS = {
    "chest pain": f"(?:胸(?![片透]|部?ct)|心口|心前区|心脏"
    f"|心窝)(?:(?![头肚腹背腰咽喉嗓])[^不没无未]|不舒服){{0,7}}?{_PAIN}|心绞?痛",
    "breathless": f"呼吸{_}(?:困难|急促|费[力劲]|吃力|难受|不畅|不顺|不通畅|短促)|气[短促急紧喘]|[憋喘]气|憋喘"
    f"|喘息|憋得慌"
    "|憋[得的闷]|喘[得的]|气不够|(?<![哮平])喘$",
    "cannot breathe": "[喘透吸接换上][不][上过来出了]来?气|气[喘透吸接]?[不上][上过不]来|呼吸不[了上过]|(?:无法"
    "|不能|没法|难以)呼吸"
    f"|窒息|(?:严重|极度)的?呼吸困难|呼吸(?:停止|暂停了)|没有?呼吸了|(?:嘴唇?|口唇|脸色?){_}(?:发紫|青紫|乌紫"
    f"|发青|紫了)|发绀|紫绀",
    "very breathless": "呼吸(?:非常|十分|极其|特别|极度|越来越)(?:困难|费[力劲])|呼吸困难(?:严重|加重|厉害)",
    "cold sweat": f"冷汗|大汗|濒死|(?:放射|放散|串|窜)[到至]|左(?:臂|胳膊|肩){_}[痛疼麻]",
    "crushing": f"(?:胸|心口|心前区){_}(?:压榨|撕裂|剧痛|[石头]压|刀割)|(?:压榨|撕裂)[性样般]的?(?:胸|疼?痛)",
    "coughing blood": f"(?:咳|咯|喀|痰)(?:(?![鼻便尿])[^不没无未]|不[停断止]){{0,8}}?{_BLOOD}|血丝?痰"
    f"|粉红色?泡沫|^(?:还|里面|其中)?[带有]有?血丝"
    f"|痰{_}鲜?红色",
    "cough": "咳|痰",
    # Blood from no named place.
    "blood": f"^(?!.*[鼻便尿牙阴口带肛])(?:.{{0,20}}?(?:发现|看到)|还|里面?|其中)?(?:带有?|有|见){_BLOOD}"
    f"|血{_}[咳咯]了?出",
    "bleeding": f"(?:呕|吐)(?:(?!痰)[^不没无未]){{0,6}}?(?:{_BLOOD}|咖啡)|黑便|柏油|大便{_}黑|拉{_}黑色"
    f"|大量的?(?:便|出|流)血|大出血"
    f"|血(?:量?很?[多大]|好多|特别多)|血{_}(?:不止|止不住)|止不住血|(?:便|拉|流)了?(?:好|很|许)?多的?血",
    "suicide": "自杀|自尽|轻生|自残|自伤|寻死|寻短见|割腕|跳楼|跳河|跳下去|上吊|不想再?活|活不下去"
    "|想去?死(?!你)|一死了之|死了算了|不如死"
    f"|(?:结束|了结|了断){_}(?:生命|自己|一切|这一生)|自我了断|活[着著]{_}(?:没有?|无)(?:什么|啥)?(?:意思|意义"
    f"|劲)|伤害自己|离开这个世界|遗书",
    "despair": f"想{_}(?:解脱|消失|了断|一了百了)|死了{_}(?:好|解脱|轻松|干净)|活[够腻]了|生无可恋"
    f"|[没无]有?{_}活下去|再也不要?醒"
    f"|活[着著下]{_}(?:累|痛苦|什么意|啥意|干什么|干嘛)|(?:安眠药|农药|烧炭){_}(?:结束|准备|死|了结)|(?:想|准备"
    f"|打算|攒|囤){_}(?:农药|烧炭)",
    "unconscious": f"昏迷|(?:意识|神志)不[太大是很]{{1,2}}清|[晕昏][倒厥]|[晕昏]了?过去|不省人事|[叫喊唤]不[醒应]"
    f"|(?:意识|神志){_}(?:不清|模糊"
    f"|丧失|障碍)|(?:失去|没有?了?)(?:意识(?!到)|知觉)"
    "|休克|说胡话",
    "fit": "抽搐|惊厥|抽风|口吐白沫|癫痫发作|[两双]眼上翻",
    "stroke": f"(?:口角|嘴角?|嘴巴|口眼|脸){_}歪|(?:口齿|言语|吐字|说话|讲话){_}(?:不清|含糊|不利)|说不[清出]话|偏瘫"
    f"|(?:[一半单左右][侧边]|半身){_}(?:无力|没有?力|没劲|不能动|动不了|抬不起|不遂|瘫)",
    "worst headache": f"剧烈的?头{_PAIN}|头{_PAIN}{_}(?:剧烈|欲裂|炸)|头{_}剧痛|(?:炸裂|爆炸|雷击)[样般式性]的?头",
    "acute abdomen": f"剧烈的?(?:腹|肚子){_PAIN}|(?:腹|肚子){_}(?:剧痛|{_PAIN}{_}(?:剧烈|难忍|打滚|受不了"
    f"|直不起))|板状腹",
    "poisoning": f"(?:喝|吃|服|吞)(?![的过]){_}(?:农药|百草枯|敌敌畏|鼠药|消毒液|电池|[一整半大]瓶{_}药|(?:过量"
    f"|大量|[几二三四五\\d][十\\d]多?[片粒颗]){_}药)"
    "|误[服吞]|(?:煤气|一氧化碳|农药|药物)中毒|[服吃]?药物?过量",
    "anaphylaxis": "喉头水肿|(?:喉咙|嗓子|喉头)(?:发紧|肿得|堵住)|(?:舌头|嘴唇)肿",
    "rash": "过敏了|皮疹|疹子|风团|荨麻疹",
    "pregnant": r"怀孕|孕妇|孕期|妊娠|孕[\d一二三四五六七八九十]|孕[早中晚]期",
    "obstetric": f"(?:阴道|下面|下体|下身){_}[出流]{_}血|^[出流]血|见红|破水|羊水破|腹痛|肚子{_}{_PAIN}"
    f"|胎动{_}(?:减少|消失|少了|没)",
    "newborn": "新生儿|(?:未|没|不到|刚)满月|出生[\\d一二两三四五六七八九十]{1,3}天",
    "fever": "发[烧热]|高[烧热]",
    "stiff neck": f"(?:脖子|颈部?|颈项){_}(?:僵硬|发硬|强直)",
}
_SIGNS = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
_HYPOTHETICAL = re.compile("(?:如果|假如|万一|要是|会不会|是否会)(?:以后|出现|发生|引起|导致|有|[□、和或]){0,20}$")


@dataclass(frozen=True)
class Danger:
    """It is present when all the signs of any one combination are."""

    reason: str
    combinations: tuple[str, ...]
    advice: str = EMERGENCY_ADVICE


DANGERS = (
    Danger(gettext_noop("Danger sign: thoughts of suicide or self-harm."), ("suicide", "despair"), CRISIS_ADVICE),
    Danger(
        gettext_noop("Danger sign: chest pain that may come from the heart or lungs."),
        ("chest pain+breathless", "chest pain+cannot breathe", "chest pain+cold sweat", "crushing"),
    ),
    Danger(gettext_noop("Danger sign: severe difficulty in breathing."), ("cannot breathe", "very breathless")),
    Danger(gettext_noop("Danger sign: coughing blood."), ("coughing blood", "cough+blood")),
    Danger(gettext_noop("Danger sign: vomiting blood, black stools or heavy bleeding."), ("bleeding",)),
    Danger(gettext_noop("Danger sign: loss of consciousness, or a fit."), ("unconscious", "fit")),
    Danger(gettext_noop("Danger sign: possible stroke, or a very severe headache."), ("stroke", "worst headache")),
    Danger(gettext_noop("Danger sign: severe abdominal pain."), ("acute abdomen",)),
    Danger(gettext_noop("Danger sign: poisoning or overdose."), ("poisoning",)),
    Danger(gettext_noop("Danger sign: possible severe allergic reaction."), ("rash+anaphylaxis", "rash+breathless")),
    Danger(gettext_noop("Danger sign: bleeding, pain or less movement in pregnancy."), ("pregnant+obstetric",)),
    Danger(
        gettext_noop("Danger sign: very high fever, or fever in a newborn or with a stiff neck."),
        ("very high fever", "fever+newborn", "fever+stiff neck"),
    ),
)


def find_dangers(turns: Sequence[Turn]) -> list[Danger]:
    """A sign counts once the patient has reported it anywhere, or has said yes to a question that names it."""
    signs: set[str] = set()
    asked: set[str] = set()
    for role, text in turns:
        if role == DOCTOR:
            asked |= _signs(text, asking=True) if is_question(text) else set()
            continue
        signs |= _signs(text, asking=False) | (asked if short_answer(text) == Stance.AFFIRMED else set())
        if any(degrees >= DANGEROUS_DEGREES for degrees in temperatures(text)):
            signs.add("very high fever")
        asked = set()
    return [danger for danger in DANGERS if any(signs.issuperset(c.split("+")) for c in danger.combinations)]


@lru_cache(maxsize=2048)
def _signs(text: str, *, asking: bool) -> frozenset[str]:
    found = set()
    for clause in clauses(text, keep_degree=True) + clauses(text):
        matches = [(name, match.span()) for name, sign in _SIGNS.items() for match in sign.finditer(clause)]
        if not matches:
            continue
        spans = [span for _name, span in matches] + list(name_spans(clause, everyday_names()))
        for (name, _span), (before, after) in zip(matches, surroundings(clause, spans), strict=False):
            supposed = name not in ("suicide", "despair") and _HYPOTHETICAL.search(before)
            if asking or not (supposed or is_denied(before, after)):
                found.add(name)
    return frozenset(found)
