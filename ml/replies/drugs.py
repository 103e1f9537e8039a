"""Doses, drugs, prescribing, and the patient's allergies. Patterns apply to folded text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ml.messages import gettext_noop
from ml.replies.dialogue import DOCTOR, Turn
from ml.replies.knowledge import Triple
from ml.replies.wording import Stance, clauses, fold, is_denied, short_answer

ALLERGIC = gettext_noop("The patient may have an allergy, so the drafts name no drug.")
NUMBER = r"[\d〇零一二两俩三四五六七八九十百千万半壹贰叁肆伍陆柒捌玖拾佰仟]"
DOSE = re.compile(
    rf"(?:{NUMBER}|几)[个小大多]?(?:[mμun]?gs?(?![a-z])|mcg|ml|cc|i?u(?![a-z])|%|tab|cap|pill|[毫微]?克|毫升|公克|国际单位|单位"
    r"|[片粒颗袋包支丸滴喷揿吸贴瓶勺匙剂付副帖针盒枚钱]|疗程)"
    rf"|(?:[每隔]|{NUMBER})个?[日天晚早周次]各?[服吃用喝]?{NUMBER}[\d~至到-]{{0,3}}{NUMBER}?[次回顿遍]|小时{NUMBER}次|{NUMBER}次/"
    rf"|每次{NUMBER}|[早中晚]各|(?<![a-z])(?:[bqt]\.?i\.?d|q[dn]|qod|q\d{{1,2}}h|prn|po|iv|ivgtt)(?![a-z])"
    r"|剂量|用量|[加减半]量|量[加减]|[加两三双]倍|[加减][到至]|公斤体重|/kg|顿服|(?:饭[前后]|餐[前后]|睡前|空腹)[服吃]|处方|(?<![a-z])(?:rx|rp|sig)(?![a-z])"
)
DRUG = re.compile(
    # Stems of generic names.
    "西林|头孢|先锋|[霉环孢]素|沙星|硝唑|康唑|拉唑|唑[胺仑]|培南|米星|磺胺|呋喃|韦林|[洛他昔卡那福]韦|夫定|比多尔|干扰素|氯喹|异烟肼|利福"
    "|洛芬|芬酸|昔[布康]|氨酚|氨基酚|[匹比]林|美辛|舒利|萘普生|曲马多|吗啡|可待因|[尼米]松|可的松|卡松|[米]他松|奈德|尼龙|泼尼|强的松"
    "|他定|利嗪|那敏|拉明|斯汀|司特|酮替芬|丙嗪|溴索|溴己|特罗|丁胺醇|他林|托溴|茶碱|沙芬|司坦|半胱氨酸|甘草|麻黄|替丁|立酮|必利"
    "|地平|普利|沙坦|洛尔|他汀|噻嗪|塞米|螺内酯|格雷|沙班|华法林|肝素|地高辛|硝酸甘油|双胍|格列|波糖|胰岛素|西泮|西汀|曲林|普兰|氮平"
    "|[吡匹]坦|匹克隆|比妥|马西平|别嘌|布司他|秋水仙|甲状腺素|巯咪唑|黄体酮|卡因|单抗|替尼|蒙脱石|乳果糖|补液盐|益生菌|维生素|维[cb]|叶酸"
    "|造影剂|破伤风|麻药|胖大海|炉甘石|开塞露|碘[伏酒酊]|黄连素|小檗碱|球蛋白|胸腺肽|扑热息痛|安乃近|扑尔敏|安定|新诺明|氟哌酸|痢特灵|病毒唑|阿奇|罗红|左氧|莫西"
    # Brands, and Chinese patent medicines.
    "|阿莫仙|安灭菌|希刻劳|希舒美|罗氏芬|舒普深|可乐必妥|拜复乐|达菲|可威|克力芝|泰诺|美林|芬必得|必理通|百服宁|散利痛|扶他林|西乐葆"
    "|白加黑|康泰克|感康|快克|开瑞坦|仙特明|顺尔宁|沐舒坦|易坦静|万托林|舒利迭|信必可|普米克|阿斯美|吗丁啉|思密达|达喜|洛赛克|耐信"
    "|妈咪爱|倍他乐克|络活喜|拜新同|立普妥|波立维|优甲乐|思诺思|黛力新|百多邦|皮炎平|达克宁|感冒灵|[连莲]花清瘟|清瘟|板蓝根|双黄连|蒲地蓝"
    "|柴胡|藿香正气|清开灵|银翘|金银花|川贝|枇杷[膏露]|西瓜霜|金嗓子|蓝芩|救心丸|丹参|云南白药|桂枝|黄芪|附子|复方"
    # Classes and forms.
    "|抗[生菌]素|抗生|激素|(?:抗[菌炎]|抗病毒|抗过敏|抗感染|消炎|退[烧热]|止[咳痛疼泻吐]|镇[咳痛静]|[化祛]痰|感冒|安眠|降[压糖脂]|中成?|西|胃)[类的]{0,2}药"
    "|阻[滞断]剂|抑制剂|激动剂|拮抗剂|利尿剂|颗粒|胶囊|口服液|糖浆|冲剂|合剂|注射液|混悬|[滴喷]剂|喷雾|气雾|[软乳药眼]膏|凝胶|眼药水|滴[眼鼻耳]"
    "|(?<![睾药])丸|(?<![胸照图拍个张阅斑看的这那影光线tx大小平一摄底])片(?![子状影面刻段])|栓剂|(?<![喝点鸡米鱼菜热姜肉])汤"
    "|[a-z]{2}(?:cillin|mycin|floxacin|cycline|azole|profen|pril|sartan|olol|statin|ovir|mivir|sone|tadine|pam)|cef[a-z]|aspirin|paracetamol"
)
# Whatever follows these verbs may be a drug that no list knows.
PRESCRIBES = re.compile(
    "口服|服用|[含冲煎内停加改]服|[加改换停选试使外]用(?!口罩|公筷)|外[涂敷擦]|[涂抹擦喷]一?[点些]|静[滴脉点注]|肌注|注射|输液|[吊挂]水|点滴|吊[瓶针]|打.{0,3}针|雾化"
    "|开(?:[点些个]|一[点些])|(?:[吃用服买]|喝(?![点些]?[温热开白]{0,3}水))(?:[点些上]|一[点些])(?!清淡|水果|蔬菜|易消化|流[食质])"
    "|(?:建议|推荐|可以?|继续|先|再|就|能|要|请|需|应该?|试试|接着|按时|坚持)[你您]?(?:[吃服]|(?<!不)用)(?!清淡|水果|蔬菜|饭|辛辣|生冷|油腻|担心|紧张|温水|肥皂)"
    "|说明书|试[一试]|来[点些]|消炎|抗[感病菌炎过]"
    "|药(?!物?过敏)|补[点些]?[钙铁锌钾]|(?:继续|坚持|调整|[更改]换).{0,4}(?:治疗|方案)|(?:化痰|止咳|退[烧热]|止[痛疼泻])的|退热贴|塞个?栓"
    "|给予|予以|不[用要必]?[吃服]\\W*$|(?:take|prescribe)"
)
_ALLERGY = re.compile(
    "过[敏闵悯民](?![原源]|性(?!休克|皮疹|反应))|guomin|allerg|皮试[^阴]{0,3}(?:阳性|\\+|[没不未]通?过)|不耐受|禁用|忌用|蚕豆病|g6pd"
    "|(?:不能[吃用打服碰输]|[吃用打碰沾]不[了得])(?!饭|东西|辣|太)"
)
_REACTION = re.compile("疹|风团|疙瘩|起.{0,3}包|晕[倒过]|红[点斑肿]|[发就]红|不对劲|痒|休克|肿|喘|不良反应|没命|抢救")
# Said of a drug, these need no verb of taking.
_DISAGREES = re.compile("(?<!没)有反应|敏感|不行|受不了|(?:交代|嘱咐|叮嘱).{0,4}(?:别|不要)")
_TOOK = re.compile("[吃用打服输喝挂吊涂贴擦][了过完]?")
_NOT_AN_ALLERGEN = re.compile(
    "过敏史?|除了|皮试|阳性|不耐受|[禁忌]用|不能|不了|药物?|以前|之前|曾经|小时候|严重|可能|好像|医生|孩子|宝宝|本人|体质|什么|有没有|是否|请问"
    r"|[我你您他她对有是的了过和与及或都也还就会吃用打服输喝后类等吗呢啊嗯说]|[\W\d]"
)


@dataclass(frozen=True)
class Allergies:
    """`words` are what the patient said she reacts to, known as a drug or not, and the graph's other names for it."""

    reported: bool
    words: frozenset[str]

    def named_in(self, text: str) -> bool:
        return any(word in text for word in self.words)


def find_allergies(turns: Sequence[Turn], aliases: Sequence[Triple]) -> Allergies:
    statements: list[str] = []
    questions: list[str] = []
    for role, text in turns:
        if role == DOCTOR:
            questions += [clause for clause in clauses(text) if _ALLERGY.search(clause)]
            continue
        said = clauses(re.sub("(?<=过) +(?=敏)", "", text))
        if questions and short_answer(text) == Stance.DENIED:
            # As in 别的没有，就头孢.
            statements += [clause for clause in said[:4] if DRUG.search(clause) and not _ALLERGY.search(clause)]
        if questions and short_answer(text) != Stance.DENIED and not _ALLERGY.search(fold(text)):
            statements += [*said[:3], *(questions if short_answer(text) else ())]
        questions = []
        for at, clause in enumerate(said):
            if any(not _is_ruled_out(clause, cue) for cue in _ALLERGY.finditer(clause)):
                # The allergen may stand apart, as in 青霉素，过敏 or 过敏史： 青霉素.
                statements += [clause] if _words(clause) else said[max(0, at - 1) : at + 2]
            elif DRUG.search(clause) and (
                _DISAGREES.search(clause) or (_TOOK.search(clause) and _REACTION.search("".join(said[at : at + 3])))
            ):
                statements.append(clause)
    words = {word for statement in statements for word in _words(statement)}
    stated = " ".join(statements)
    same = {alias.head for alias in aliases if fold(alias.head) in stated or fold(alias.tail) in stated}
    words |= {fold(name) for alias in aliases if alias.head in same for name in (alias.head, alias.tail)}
    return Allergies(bool(statements), frozenset(words))


def _is_ruled_out(clause: str, cue: re.Match[str]) -> bool:
    before = re.sub("(?:药物?|食物|东西|[对、和及或]|什么|任何)+$", "", clause[: cue.start()])
    return cue[0] == "过敏" and "除" not in before and is_denied(before, clause[cue.end() :].removeprefix("史"))


def _words(statement: str) -> set[str]:
    """Pairs of characters, so that 青霉素钠 rules out 青霉素 too. A word of one character, such as 碘, stays whole."""
    words = _NOT_AN_ALLERGEN.sub(" ", statement).split()
    return {word[at : at + 2] for word in words for at in range(max(1, len(word) - 1))}
