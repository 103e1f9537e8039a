"""The shapes of a symptom's wording, for those that a vocabulary lacks. All patterns read folded text."""

import re

from ml.terms.text.lexicon import Lexicon
from ml.terms.text.negation import CUE
from ml.terms.text.spans import HAN

_PART = (
    "心前区|太阳穴|扁桃体|淋巴结|全身|周身|浑身|身体|肢体|四肢|关节|肌肉|皮肤|颜面|巅顶|眼睑|牙龈|咽喉|嗓子|脖子|肩胛|乳房|乳头"
    "|肚子|[小少]腹|[小大]腿|[前上]臂|肛门|肛周|尿道|阴道|外阴|阴囊|睾丸|会阴|[伤疮创切]口|患处|患肢|疮面|腹股沟|剑突|胸骨"
    "|[拇食中小][指趾]|眼睛|耳朵|鼻[子腔]|口腔|膝盖|[足脚]跟|筋脉|骨节|[肝肾]区|肉眼|前[额胸]|后[脑枕]"
    "|[头额面脸目眼耳鼻口嘴唇齿牙舌咽喉颈项肩背胸心胁肋乳胃脘腹脐腰骶臀髋肢臂肘腕手掌指腿膝踝足脚趾身肤肛]"
)
_SIDE = "(?:(?:(?<!左)右|[左双两])[侧边]?|[单一患]侧)"
_PLACE = f"{_SIDE}?[上下]?(?:{_PART})(?:[部内中里间周上角尖根底顶]|下(?![坠垂])|(?<=[耳骨])[前后]|[内外两双左右]侧)?"
_LOCATION = f"(?:[左右]侧?、(?=[左右]))?(?:{_PLACE}){{1,4}}(?:[及和与](?:{_PLACE}){{1,3}})?"
_LINK = (
    "(?:出现|自觉|感觉|感到|觉得|可见|[感觉有见呈]|时有|偶有|反复|持续性?|阵发性?|间歇性?|游走性|凹陷性|经常|总是|时常"
    "|[少大]量|明显|剧烈|轻度|轻微|极度|严重|隐隐|有点|有些|[微稍略很较渐俱]|不|不太|不甚){0,3}"
)
_PAIN = "(?:[胀刺隐灼冷绞酸钝跳坠闷剧掣窜抽空压肿涩触疼]|放射|反跳|叩击|牵拉|撕裂样|针刺样|刀割样)[痛疼]"
# These describe one place, and run together: 红肿热痛.
_LOCAL = (
    f"{_PAIN}|麻木|瘙痒|肿胀|红肿|胀满|痞满|痞闷|憋闷|满闷|酸软|酸胀|酸楚|坠胀|灼热|干燥|干涩|僵硬|拘急|拘挛|沉重|困重|困倦"
    "|潮红|红赤|肿大|糜烂|溃烂|破溃|皲裂|萎缩|痿软|强直|挛急|紧绷|烦热|燥热|发[凉冷麻胀痒紧硬烫红黄青紫黑白干苦酸沉慌闷抖软]"
)
_FIRST = (
    "(?:活动|屈伸|转侧|抬举)(?:不利|受限|困难)|不适|不舒服?|不利|不温|欠温|冰[凉冷]|[无乏]力|无神(?![志昏疲])|[水浮]肿|出血|充血|溃疡"
    "|[肿包结硬]块|结节|异物感|烧灼感|[震抽][颤搐动]|颤[抖动]|歪斜|下垂|[苍晦][白暗]|青紫|紫[暗绀]|黄染|脱屑|发热|汗出|出汗|怕冷"
    "|流[脓血水泪]|[丘皮斑]疹|[红紫瘀]斑|水疱|风团|消瘦|变形|空坠|下坠"
)
_SHORT = "[痛疼胀闷痒麻酸肿晕昏沉重凉冷干燥渴苦黏腻红赤黄软僵满鸣烦慌塞]"
_COMPLAINT = re.compile(
    f"{_LINK}(?:{_FIRST}|{_LOCAL}|{_SHORT})(?:{_LOCAL}|热?[痛疼]|[胀闷痒麻酸肿]|无力|不适){{0,3}}感?"
)
_UNPLACED = re.compile(
    f"(?:{_LOCAL})(?:{_LOCAL}|热?痛){{0,2}}|(?:活动|屈伸|转侧|抬举|行走|呼吸|吞咽|言语|语言)(?:不[利清畅稳]|受限|困难|费力|急促)"
    "|[睡吃喝走站抬喘透看听]不[着下好了动起稳上过清][觉饭来气]?|[不难][思欲以能][饮乳进入]?[食睡眠寐饮]|憋气"
    f"|[痛疼][引连彻]{_LOCATION}"
)

# Functions and discharges, which are described rather than complained of.
_SUBJECT = (
    "大便|小便|二便|排便|排尿|夜尿|小溲|月经|经[量色质血期]|带下|白带|恶露|面色|脸色|食欲|饮食|纳食|胃纳|胃口|食量|睡眠|夜寐"
    "|精神|神志|意识|情绪|形体|体重|体力|声音|语声|呼吸|视力|视物|听力|记忆力|矢气|汗[液出]|[咳咯]?痰液?|[尿涕]|便(?=[干溏稀秘])"
    "|[纳寐眠](?=[差可少呆欠不尚])"
)
_STATE = (
    "正常|尚可|一般|欠[佳安畅]|不[佳振畅利爽尽净清安调通足好]|不规[则律]|不?成形|未[行解]"
    "|难[解下出咯]|困难|费力|失禁|紊乱|异常|障碍"
    "|减[少退轻]|下降|增[多加]|推[迟后]|延[后迟长]|提前|低[落微下弱]|微弱|[急短]促|模糊|恍惚|昏迷|萎[靡黄]|疲[惫倦乏]|消瘦|肥胖|嘶哑|淋漓"
    "|[少无]华|[苍㿠青淡]白|晦暗|潮红|臭秽|腥臭|[浑混]浊|秘结|频[数繁多]|[带夹]有?血[丝块]?|泡沫|黏液|脓血|灼热|[涩疼刺灼]痛"
    "|[干稀溏薄燥结硬黏粘稠腻清浊黄赤红白黑紫暗淡少短频差臭]|多(?![年月日天次])"
    f"|[可调佳畅](?![{HAN}])"
)
_STATES = f"(?:(?:[量色质]|[偏较稍略深鲜不而且]){{0,2}}(?:{_STATE})){{1,4}}"
_DESCRIBED = re.compile(f"(?:{_SUBJECT})(?:(?![无未没后时伴及和与或则]|{_SUBJECT})[{HAN}\\d]){{0,4}}?{_STATES}")
_ATTRIBUTE = re.compile(f"(?=[量色质]){_STATES}")
_DISCHARGE = re.compile("月经|经(?=[量色质血期])|带下|白带|恶露|大便|小便|痰|涕|尿")
_PLACED = re.compile(_LOCATION)
_LINKED = re.compile(_LINK)

# An item of a list of symptoms is probably one too, if it speaks of the body and not of time, cause or care.
_LIST_ITEM = re.compile(f"(?:(?![或及等])[{HAN}]){{2,8}}(?=[或及等、\\s]|$)")
_BODILY = re.compile(
    f"{_PART}|{_SHORT}|[咳喘吐呕泻汗尿便痰涕泪血脓疹斑寒热食纳眠寐睡梦神气声语视听倦疲累瘦躁怒惊悸颤搐]|不[安稳畅调利清振佳]"
)
_NOT_A_SYMPTOM = re.compile(
    r"[\d一二两三四五六七八九十半数年月周日天时后前因于在为以的了者我他她则遇得受史病症证炎癌瘤药方剂服治疗诊查院医术检示予用]"
    "|加[重剧]|[减缓][轻解]|好转|[尤更][甚重]|明显|发作|反复|持续|平素|[喜嗜好过][食饮]|[烟酒]|过敏|异常|特殊|正常|其[他余]|不适|体[健质温]"
    "|血[压糖脂常]|心[率电]|[苔脉]|导致|引[起发]|工作|劳累|[习性]惯"
)

# What a denial can be said of: 左下肢无水肿, 大便无脓血.
TOPIC = re.compile(f"(?P<topic>{_LOCATION}|大便|小便|痰中?)[均亦也并]?$")


def symptom_end(text: str, start: int, known: Lexicon) -> int:
    """Where the longest symptom that begins at `start` ends, or 0."""
    listed = known.longest_end(text, start)
    ends = [match.end() for shape in (_DESCRIBED, _UNPLACED) if (match := shape.match(text, start))]
    if location := _PLACED.match(text, start):
        link = _LINKED.match(text, location.end())
        # The place may take in the beginning of the complaint: 左侧头|痛, 口|干.
        for cut in range(start + 1, (link or location).end() + 1):
            if not CUE.match(text, cut) and not (listed and cut >= listed):
                ends.append(known.longest_end(text, cut))
        if complaint := _COMPLAINT.match(text, location.end()):
            ends.append(complaint.end())
    longest = max([listed, *ends])
    # 咽痛干咳 is two listed symptoms, not 咽痛干 and a stray character.
    return listed if listed and known.longest_end(text, listed) >= longest else longest


def list_item_end(text: str, start: int, known: Lexicon) -> int:
    """Where an item of a list ends, if it may be a symptom although no known wording or shape is in it; or 0."""
    item = _LIST_ITEM.match(text, start)
    if not item or not _BODILY.search(item[0]) or _NOT_A_SYMPTOM.search(item[0]) or CUE.search(item[0]):
        return 0
    return 0 if any(symptom_end(text, inside, known) for inside in range(start, item.end())) else item.end()


def with_subject(previous: str, piece: str) -> str:
    """An attribute gets the subject of the symptom before it: 带下量多, 色黄 gives 带下色黄."""
    subject = _DISCHARGE.search(previous) if _ATTRIBUTE.fullmatch(piece) else None
    return subject[0] + piece if subject else piece
