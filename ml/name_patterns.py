"""Patterns for people's names. In each, the group `it` is the name and the rest is its context."""

HAN = "[\u3400-\u9fff]"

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
    "一三四五大长广继宏鸿锦康安乐友芸悦彤睿哲航铭坤锋钢兵俊琪茜梦心丰顺根生远清秉兆培树"
    "雅令栋岭鹃繁墨妍菲娅姗珊琼瑾璇萌蕊韵馨婧楠昕晖晗昆勋恒鸣雄威彪旺昌喜宗绍启敬宪廷逸]"
)
_ANY_GIVEN = (
    "(?![的了是在有无不未和与及或因于为就也都还又已曾再被把给说诉称来去到从我你他她们这那男女岁某姓代陪"
    "痛疼热寒血压病症证炎癌瘤疸疹癜痒肿胀咳痰汗尿便泻吐晕麻酸虚弱舌苔脉口眼身肢腹胸头部性型氏片丸散汤药医护主教肝脾肺肾胃])"
    + HAN
)
# These are seldom seen outside a name, so two of them after a surname make one wherever they stand.
_TELLING_CHARACTER = (
    "[伟芳娜敏静丽强磊军洋勇艳杰娟涛明超秀霞刚桂英华玉萍红玲芬燕彬鹏辉斌宇浩凯俊帆旭欣佳婷雪琳晶颖倩慧莹梅兰凤云珍莉蓉"
    "薇琴翠荣春秋海峰涵轩梓怡萱诗嘉晓建国志文永德东忠义福贵庆祥瑞兴民卫振翔鑫毅豪昊泽博婉淑惠瑶璐媛娥]"
)
SURNAME = f"(?:{_PLAIN_SURNAME}|{_WORDLIKE_SURNAME})"
_LIKELY_NAME = f"(?:{_PLAIN_SURNAME}(?:{_ANY_GIVEN}){{1,2}}|{_WORDLIKE_SURNAME}{_GIVEN_CHARACTER}{{1,2}})"
_ANY_NAME = f"{SURNAME}(?:{_ANY_GIVEN}){{1,2}}"
_CLEAR_NAME = f"{SURNAME}{_GIVEN_CHARACTER}{{1,2}}"
_ORDINARY_WORD = (
    "陈[皮旧述]|张[口力开嘴]|胡[言思乱椒桃须子]|朱砂|杜[仲绝冷]|吴茱|刘寄奴|徐[长徐缓]|许[多久可]|林可|罗[汉音列]|焦[虑躁急三山黄]"
    "|舒[张服适缓畅筋]|范围|莫名|孔[窍隙]|陆续|董事|欧[洲美]|涂[抹擦片]|芦[根荟]|蒲[黄公]|葛[根花]|唐筛|霍乱|卓越|齐全|肖像|沈[细弦]"
    "|高[龄兴大一三山峰]|黄[金花芪连]|白[天英花]|夏[天秋]|周[一三四五]|金银花|石英|苏[子梅]|丁香|安[静康宁乐心]|文[明学]"
    "|温[阳清]|洪大|宁[心静]|方[才正]|常[年思]|于[一三四五春秋冬家]|曾[一三四五]|余[一三四五]|易[生成]|江[山东]|包[子花]"
)
_EDGE = f"(?<!{HAN})"
_PERSON = (
    "(?:患者|患儿|病人|病员|产妇|家属|[其之][父母子女妻夫]|父亲|母亲|儿子|女儿|丈夫|妻子|配偶|联系人|陈述者|签名|签字"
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
_NAME_ENDS = (
    f"(?=(?!-?{HAN})|[因于在自诉说称今近昨来的是为系已曾和与及男女]|主[诉因]|[入出住]院|[就复初]诊"
    "|陪同|代诉|查房|出现|要求|签字)"
)
_DOTTED_NAME = f"{HAN}{{1,8}}(?:[·•]{HAN}{{1,8}}){{1,3}}"
_CERTAIN_NAMES = [
    rf"(?:姓 {{0,4}}名[:是为 ]{{0,4}}|名字[:是叫])(?!性别|年龄|不详|[和与及等])"
    rf"(?P<it>{_DOTTED_NAME}|{SURNAME} {{1,2}}{_ANY_GIVEN}(?!{HAN})|(?:(?!性别|年龄|[男女][\W\d性]){HAN}){{2,4}}"
    rf"|{_ENGLISH_NAME})",
    # Three characters between 患者 and the sex are a name, however rare.
    rf"(?:患者|患儿|病人)[: ]{{0,3}}(?![系一基情信资简本]|[老中青少壮成幼高低][年龄壮]|[已未]婚|新生|足月|早产)"
    rf"(?P<it>{_DOTTED_NAME}|(?:(?![天年月周族诊]){_ANY_GIVEN}){{3,5}})"
    rf"(?=[,; ]{{1,3}}(?:性别:?)?[男女]性?(?!{HAN}))",
    rf"{_SIGNER}(?P<it>{_ANY_NAME}(?:、{_ANY_NAME}){{0,4}})(?!{HAN})",
    rf"(?:我叫|名叫|[他她]叫)(?P<it>{_LIKELY_NAME}{_NAME_ENDS}|{_CLEAR_NAME})",
    rf"(?:{_EDGE}|{_PERSON})(?!高龄|陈述|焦虑)(?P<it>{_ANY_NAME}){_SEX_OR_AGE}",
]
_LIKELY_NAMES = [
    rf"{_PERSON}(?P<it>{_CLEAR_NAME}){_NAME_ENDS}",
    rf"{_PERSON}(?P<it>{_LIKELY_NAME}){_NAME_ENDS}",
    rf"(?:患者|患儿|产妇)[: ]{{0,3}}(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}})",
    rf"(?:{_EDGE}|(?<=[与向给由请]))(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}}){_NAME_ENDS}",
    rf"(?:{_PERSON}|{_RELATIVE})(?P<it>{_PLAIN_SURNAME}{_ANY_GIVEN}{_TELLING_CHARACTER})",
    rf"{_RELATIVE}(?P<it>{_LIKELY_NAME}{_NAME_ENDS}|{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{1,2}})",
    rf"(?<![紧扩曲舒主夸慌])(?P<it>{_PLAIN_SURNAME}{_TELLING_CHARACTER}{{2}})",
    rf"(?:{_EDGE}|{_PERSON}|(?<=\d床))(?P<it>{_WORDLIKE_SURNAME}{_TELLING_CHARACTER}{{2}}){_NAME_ENDS}",
    rf"(?P<it>{SURNAME}{_GIVEN_CHARACTER}{_TELLING_CHARACTER}){_TITLE}",
    # 于某 is usually "at a certain", as in 于某医院.
    rf"(?P<it>{SURNAME}(?:某某?|[×Xx]{{2}}|×(?!\d)))(?!{HAN}?[医院所日天年月种些个处次地市县校厂]|三甲|部位)",
    rf"(?P<it>{_PLAIN_SURNAME})姓(?!名)",
    rf"(?<![紧扩曲舒主夸慌一这那几行心整公])(?P<it>{_PLAIN_SURNAME}{_GIVEN_CHARACTER}{{0,2}}){_TITLE}",
    rf"(?:{_EDGE}|(?<=[请找是由给的问经者随好])|(?<=[谢感]谢))(?P<it>{_WORDLIKE_SURNAME}{_GIVEN_CHARACTER}{{0,2}}){_TITLE}",
]

ENGLISH_NAMES = [
    rf"\b(?:Dr|Mr|Mrs|Ms|Prof)\.? (?P<it>{_ENGLISH_NAME})",
    rf"(?:(?i:patient(?:'s)? name)|(?<![a-z] )\bName) ?: {{0,3}}(?P<it>{_ENGLISH_NAME})",
]
NAMES = _CERTAIN_NAMES + [
    name.replace("(?P<it>", f"(?P<it>(?={SURNAME})(?!{_ORDINARY_WORD})") for name in _LIKELY_NAMES
]
