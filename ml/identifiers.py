"""Finding what could identify a person in Chinese clinical text.

Rules find most identifiers, never all of them: masking is not anonymisation. Every repetition in a pattern is bounded,
so the time is linear in the length of the text.
"""

import re
from collections.abc import Iterator

_HAN = "[\u3400-\u9fff]"
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}

# These seldom begin an ordinary word, so almost any character after them can be a given name.
_PLAIN_SURNAME = (
    "(?:欧阳|司马|上官|诸葛|司徒|皇甫|令狐|慕容|夏侯|[李王张刘陈杨赵吴徐孙朱胡郭林罗郑梁宋唐许韩冯邓曹彭肖董袁潘蒋蔡杜"
    "吕魏沈姚卢崔谭陆范廖贾韦邹孟熊秦邱尹薛闫阎侯陶贺郝龚邵覃戴莫孔汪赖聂庞樊殷翟倪俞鲁葛伍柳邢岳齐乔詹耿焦祁舒阮柯裴"
    "翁霍靳甄芦欧苗涂鲍喻滕蒲牟穆卓娄窦岑卞邬臧瞿佟邝褚栾虞隋闵冉姬傅萧"
    "張劉陳楊趙吳孫羅鄭許韓馮鄧蔣呂盧譚陸賈鄒])"
)
# These begin many words (高热, 黄连, 周身), so the rest must look like a given name.
_WORDLIKE_SURNAME = (
    "[黄黃周马馬高何谢謝曾田于余叶葉苏蘇程丁任姜钟鍾石金夏付方白江段雷龙史黎顾毛万钱严武汤常温康施文牛洪易颜梅童盛"
    "关包宁章兰安]"
)
_GIVEN_CHARACTER = (
    "[伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞平刚桂英华玉萍红玲芬燕彬鹏辉斌宇浩凯健俊帆帅旭宁龙林欣佳婷雪琳晶颖倩慧莹"
    "洁丹梅兰凤云珍莉蓉蕾薇琴芝香花菊翠荣春秋冬海江山峰波涵轩梓子怡萱诗雨思嘉晓小建国志文永德成东立新忠义礼信仁福贵"
    "富财宝金银庆祥瑞兴家民卫学振世正光天亮飞翔鑫毅豪昊泽博晨阳婉淑惠美爱月瑶璐媛妮娇娥素青松柏良才元胜利武勤朝伯"
    "一三四五大长广继宏鸿锦康安乐友芸悦彤睿哲航铭坤锋钢兵俊琪茜梦心丰顺根生远清秉兆培树]"
)
_ANY_GIVEN = (
    "(?![的了是在有无不未和与及或因于为就也都还又已曾再被把给说诉称来去到从我你他她们这那男女岁某姓代陪"
    "痛疼热寒血压病症证炎癌瘤疸疹痒肿胀咳痰汗尿便泻吐晕麻酸虚弱舌苔脉口眼身肢腹胸头部性型氏片丸散汤药医护主教肝脾肺肾胃])"
    + _HAN
)
# These are seldom seen outside a name, so two of them after a surname make one wherever they stand.
_TELLING_CHARACTER = (
    "[伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞刚桂英华玉萍红玲芬燕彬鹏辉斌宇浩凯俊帆旭欣佳婷雪琳晶颖倩慧莹梅兰凤云珍莉蓉"
    "薇琴翠荣春秋海峰涵轩梓怡萱诗嘉晓建国志文永德东忠义福贵庆祥瑞兴民卫振翔鑫毅豪昊泽博婉淑惠瑶璐媛娥]"
)
_SURNAME = f"(?:{_PLAIN_SURNAME}|{_WORDLIKE_SURNAME})"
_LIKELY_NAME = f"(?:{_PLAIN_SURNAME}(?:{_ANY_GIVEN}){{1,2}}|{_WORDLIKE_SURNAME}{_GIVEN_CHARACTER}{{1,2}})"
_ANY_NAME = f"{_SURNAME}(?:{_ANY_GIVEN}){{1,2}}"
_CLEAR_NAME = f"{_SURNAME}{_GIVEN_CHARACTER}{{1,2}}"
_ORDINARY_WORD = (
    "陈[皮旧述]|张[口力开嘴]|胡[言思乱椒桃须子]|朱砂|杜[仲绝冷]|吴茱|刘寄奴|徐[长徐缓]|许[多久可]|林可|罗[汉音列]|焦[虑躁急三山黄]"
    "|舒[张服适缓畅筋]|范围|莫名|孔[窍隙]|陆续|董事|欧[洲美]|涂[抹擦片]|芦[根荟]|蒲[黄公]|葛[根花]|唐筛|霍乱|卓越|齐全|肖像|沈[细弦]"
    "|高[龄兴大一三山峰]|黄[金花芪连]|白[天英花]|夏[天秋]|周[一三四五]|金银花|石英|苏[子梅]|丁香|安[静康宁乐心]|文[明学]"
    "|温[阳清]|洪大|宁[心静]|方[才正]|常[年思]|于[一三四五春秋冬家]|曾[一三四五]|余[一三四五]|易[生成]|江[山东]|包[子花]"
)
_EDGE = f"(?<!{_HAN})"
_PERSON = (
    "(?:患者|患儿|病人|病员|产妇|家属|其[父母子女妻夫]|父亲|母亲|儿子|女儿|丈夫|妻子|配偶|联系人|陈述者|签名|签字"
    "|医[生师]|护士|我是)[: ]{0,3}"
)
# Labels of a form, after whose colon nothing but a name stands. A bare 医生： opens a line of dialogue.
_SIGNER = (
    "(?:(?:住院|主治|主任|主管|经治|值班|接诊|报告|审核|诊断|送检|申请|检查|麻醉|手术|责任|巡回)(?:医[生师]|护士)"
    "|(?:记录|手?术|审核|检验|报告|送检|操作|检查|陈述|联系|委托|监护)[者人]"
    "|助手|[一二三]助|麻醉师|技师|取材|签[名字]) ?: {0,3}"
)
_RELATIVE = "(?:我|患者|患儿)的?(?:爸爸?|妈妈?|父亲|母亲|儿子|女儿|孩子|老[公婆伴]|爱人|丈夫|妻子|爷爷|奶奶)叫?"
_TITLE = (
    "(?:副?主任|主治|医[生师]|醫[生師]|大夫|教授|院长|护士|先生|女士|小姐|老师|阿姨|大[爷妈娘叔姐哥]|奶奶|爷爷"
    "|老太|同志)"
)
_ENGLISH_NAME = r"[A-Z][a-z]{1,15}(?: [A-Z]\.)?(?:[ -][A-Z][a-z]{1,15}(?![a-z:])){0,2}"
_SEX_OR_AGE = r"(?=[,、 (]{0,3}(?:[男女]性?(?:[,、 )。;\d]|$)|\d{1,3} ?[岁歲]))"
# A hyphen joins the parts of an eponym.
_NAME_ENDS = f"(?=(?!-?{_HAN})|[因于在自诉说称今近昨来的是为系已曾和与及男女]|主[诉因]|[入出住]院|[就复初]诊|陪同|代诉|查房|出现)"
_DOTTED_NAME = f"{_HAN}{{1,8}}(?:[·•]{_HAN}{{1,8}}){{1,3}}"
_CERTAIN_NAMES = [
    rf"(?:姓 {{0,4}}名[:是为 ]{{0,4}}|名字[:是叫])(?!性别|年龄|不详|[和与及等])"
    rf"(?P<it>{_DOTTED_NAME}|{_SURNAME} {{1,2}}{_ANY_GIVEN}(?!{_HAN})|(?:(?!性别|年龄|[男女][\W\d性]){_HAN}){{2,4}}"
    rf"|{_ENGLISH_NAME})",
    # Three characters between 患者 and the sex are a name, however rare.
    rf"(?:患者|患儿|病人)[: ]{{0,3}}(?![系一基情信资简本]|[老中青少壮成幼高低][年龄壮]|[已未]婚|新生|足月|早产)"
    rf"(?P<it>{_DOTTED_NAME}|(?:(?![天年月周族诊]){_ANY_GIVEN}){{3,5}})"
    rf"(?=[,; ]{{1,3}}(?:性别:?)?[男女]性?(?!{_HAN}))",
    rf"{_SIGNER}(?P<it>{_ANY_NAME}(?:、{_ANY_NAME}){{0,4}})(?!{_HAN})",
    rf"(?:我叫|名叫|[他她]叫)(?P<it>{_LIKELY_NAME}{_NAME_ENDS}|{_CLEAR_NAME})",
    rf"(?:{_EDGE}|{_PERSON})(?!高龄|陈述|焦虑)(?P<it>{_ANY_NAME}){_SEX_OR_AGE}",
]
_LIKELY_NAMES = [
    rf"{_PERSON}(?P<it>{_CLEAR_NAME}){_NAME_ENDS}",
    rf"{_PERSON}(?P<it>{_LIKELY_NAME}){_NAME_ENDS}",
    rf"(?:患者|患儿)[: ]{{0,3}}(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}})",
    rf"{_EDGE}(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}}){_NAME_ENDS}",
    rf"{_RELATIVE}(?P<it>{_LIKELY_NAME}{_NAME_ENDS}|{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}})",
    rf"(?<![紧扩曲舒主夸慌])(?P<it>{_PLAIN_SURNAME}{_TELLING_CHARACTER}{{2}})",
    rf"(?:{_EDGE}|{_PERSON}|(?<=\d床))(?P<it>{_WORDLIKE_SURNAME}{_TELLING_CHARACTER}{{2}}){_NAME_ENDS}",
    rf"(?P<it>{_SURNAME}{_GIVEN_CHARACTER}{_TELLING_CHARACTER}){_TITLE}",
    # 于某 is usually "at a certain", as in 于某医院.
    rf"(?P<it>{_SURNAME}(?:某某?|[×Xx]{{2}}|×(?!\d)))(?!{_HAN}?[医院所日天年月种些个处次地市县校厂]|三甲|部位)",
    rf"(?P<it>{_PLAIN_SURNAME})姓(?!名)",
    rf"(?<![紧扩曲舒主夸慌一这那几行心整公])(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{0,2}}){_TITLE}",
    rf"(?:{_EDGE}|(?<=[请找是由给的问经者随好])|(?<=[谢感]谢))(?P<it>{_WORDLIKE_SURNAME}{_GIVEN_CHARACTER}{{0,2}}){_TITLE}",
]

_IS = r"(?:号码?|號碼?)?[:是为#( ]{0,4}"
_ROOMS = r"(?:[\dA-Za-z一二三四五六七八九十-]{1,6}(?:号楼|号院|[号號栋幢座楼层室弄组段]|单元)){1,6}(?:\d{3,4}(?!\d))?"
_PLACE = f"(?:(?![于在住到往从是址自至去的者]){_HAN})"
_OTHERS = [
    ("email", r"(?<![A-Za-z0-9._%+-])(?P<it>[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z]{2,63}){1,4})"),
    ("identity_card", r"(?<![\d.])(?P<it>[1-9]\d{5}[ -]?(?:19|20)\d{6}[ -]?\d{3}[\dXx]|[1-9]\d{14})(?!\d)"),
    ("identity_card", rf"(?:身份[证證]|护照|证件){_IS}(?P<it>[A-Za-z]{{0,2}}\d[\dXx*]{{5,19}})"),
    ("phone", r"(?<!\d)(?<!\d\.)(?P<it>(?:\+?86[ -]?)?1[3-9]\d[ -]?[\d*]{4}[ -]?\d{4})(?!\d)"),
    ("phone", r"(?<![\d.])(?P<it>(?:0\d{2,3}[ -]?|\(0\d{2,3}\) ?)[2-9]\d{6,7})(?!\d)"),
    (
        "phone",
        rf"(?:电话|電話|手机|手機|座机|联系方式|(?i:tel|phone)){_IS}"
        r"(?P<it>\+?\d(?:[\d-]|(?<=\d) (?=\d{4})){5,18}\d)",
    ),
    (
        "record_number",
        r"(?:(?:住院|门诊|急诊|病[历案例理人]|病歷|就诊|登记|档案|医保|社保|检查|标本|影像|患者|入院|床位?|卡|CT|MRI?"
        r"|超声|放射|检验|申请单|处方|条码|流水)卡?(?:编?[号號]码?|ID)|(?<![A-Za-z])(?:MRN|ID)号?)[:是为#( ]{0,4}"
        r"(?P<it>[A-Za-z+]{0,6}-?\d[A-Za-z\d/-]{0,24})",
    ),
    ("record_number", r"(?<![\d.])(?P<it>\d{1,4})号?床(?![旁边上头])"),
    (
        "account",
        rf"(?:微信|扣扣|(?<![A-Za-z])(?i:qq|wechat|weixin|vx|wx)){_IS}(?P<it>[A-Za-z\d][A-Za-z\d_-]{{4,29}})",
    ),
]
_ADDRESSES = [
    rf"(?:[住地]址|家住|现住|[居暂]住[于在地]|籍贯|出生地|户籍地?)[:是为在于 ]{{0,4}}(?![院址])"
    rf"(?P<it>{_HAN}{{1,30}}(?:[省市县区镇乡村路街巷苑]|大道|胡同|花园|公寓)(?:{_ROOMS})?)",
    # Three levels of government in a row need no label. Two are usually the start of a hospital's name.
    rf"(?P<it>{_PLACE}{{2,3}}(?:省|自治区){_HAN}{{2,4}}[市州]{_HAN}{{1,4}}[县区市镇](?:{_HAN}{{1,4}}[镇乡村]){{0,2}})"
    rf"(?!{_HAN}{{0,6}}(?:医院|卫生|中心))",
]
_ENGLISH_NAMES = [
    rf"\b(?:Dr|Mr|Mrs|Ms|Prof)\.? (?P<it>{_ENGLISH_NAME})",
    rf"(?:(?i:patient(?:'s)? name)|(?<![a-z] )\bName) ?: {{0,3}}(?P<it>{_ENGLISH_NAME})",
]
# In each pattern, the group `it` is the identifier and the rest is its context.
_NAMES = _CERTAIN_NAMES + [
    name.replace("(?P<it>", f"(?P<it>(?={_SURNAME})(?!{_ORDINARY_WORD})") for name in _LIKELY_NAMES
]
# A group of rules is tried only if the text has something that all of them need. Most terms have nothing.
_GROUPS = [
    (re.compile(needed), [(kind, re.compile(pattern)) for kind, pattern in rules])
    for needed, rules in [
        (r"[\d@A-Za-z]", _OTHERS),
        (f"{_SURNAME}|[名患]|病人", [("name", name) for name in _NAMES]),
        ("[址住籍地省区]", [("address", address) for address in _ADDRESSES]),
        ("[A-Z][a-z]", [("name", name) for name in _ENGLISH_NAMES]),
    ]
]
# An address without a label is found by its end, and then followed backwards.
_STREET_NUMBER = re.compile(rf"(?:(?<![尿通回思线])路|街道?|大道|巷|胡同|小区|花园|公寓|大厦|新?村|苑){_ROOMS}")
_STREET_NAME = re.compile(f"{_PLACE}{{1,24}}$")


def find_identifiers(text: str) -> list[tuple[int, int, str]]:
    """(start, end, kind), in order and not overlapping.

    The kinds are name, identity_card, phone, record_number, email, account and address.
    """
    merged: list[tuple[int, int, str]] = []
    for start, end, kind in sorted(_matches(text.translate(_HALF_WIDTH)), key=lambda match: (match[0], -match[1])):
        if merged and start < merged[-1][1]:
            first, last, kind = merged.pop()
            start, end = first, max(last, end)
        merged.append((start, end, kind))
    return merged


def mask(text: str) -> str:
    """Each character of an identifier becomes `*`, so offsets into the text still hold."""
    if not (found := find_identifiers(text)):
        return text
    characters = list(text)
    for start, end, _ in found:
        characters[start:end] = "*" * (end - start)
    return "".join(characters)


def _matches(text: str) -> Iterator[tuple[int, int, str]]:
    for needed, rules in _GROUPS:
        for kind, rule in rules if needed.search(text) else ():
            for match in rule.finditer(text):
                yield match.start("it"), match.end("it"), kind
    for number in _STREET_NUMBER.finditer(text):
        if street := _STREET_NAME.search(text, max(0, number.start() - 24), number.start()):
            yield street.start(), number.end(), "address"
