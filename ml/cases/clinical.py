"""Clinical terms in a description: the dictionary's, and those that a model-written list of common ones finds."""

import re

from ml.segmentation import Dictionary

# Generic names are built on a few stems, from the characters that transliterate them.
_SOUNDS = (
    "阿埃艾安氨昂奥巴百贝倍苯比吡必丙伯泊博布雌达德地迪丁度多厄恩尔伐法凡非芬呋伏氟福格红环磺吉加"
    "甲卡康可克奎喹拉来莱兰劳雷立利列磷硫卢鲁仑罗洛氯吗马麦美孟咪米莫木纳那奈尼尿诺帕哌泮培喷普齐其奇嗪氢"
    "庆曲柔瑞塞噻赛沙舒司丝斯索他泰坦特替酮托妥韦维西希昔硝缬辛信溴亚氧伊依吲珠唑佐"
)
_STEMS = (
    "替尼|单抗|西林|霉素|沙星|康唑|拉唑|硝唑|地平|沙坦|普利|洛尔|他汀|他滨|他赛|替康|"
    "替丁|曲塞|泊苷|韦林|司特|西泮|洛芬|米松|米特"
)
DRUG = (
    rf"[{_SOUNDS}]{{1,5}}(?:{_STEMS}|韦)|头孢[{_SOUNDS}肟松辛]{{0,4}}|[顺卡]铂|奈达铂|奥沙利铂|紫杉醇|长春瑞滨|"
    "青霉素|阿司匹林|胰岛素|二甲双胍|氨溴索|泼尼松|甲泼尼龙|吗啡|羟考酮|唑来膦酸|异烟肼|利福平|对乙酰氨基酚|抗生素|激素"
)
NUMERAL = "(?:IV|I{1,3}|[ⅠⅡⅢⅣ1-4一二三四])"
STAGE = (
    rf"(?<![A-Za-z\d]){NUMERAL}(?:[ABCabc][1-3]?)?期|[早中晚]期|局限期|广泛期|"
    "[cp]?T[0-4x][a-c]?N[0-3x][a-c]?M[01x][a-c]?"
)

_ORGANS = (
    "支气管|甲状腺|肾上腺|前列腺|淋巴结|扁桃体|十二指肠|食管|食道|纵隔|胸膜|胸腔|腹腔|心包|乳腺|"
    "宫颈|卵巢|子宫|结肠|直肠|胰腺|胆囊|膀胱|鼻咽|[肺肝胃肾脑骨肠咽]"
)
_PLACE = rf"(?:[左右双两]侧?)?(?:[上中下]肺|肺[上中下]叶|肺[门部]|{_ORGANS})"
_FINDING = (
    "(?:腺|鳞|小细胞)?癌|炎症?|转移|结节|肿块|肿物|占位|积液|积水|肿大|感染|溃疡|"
    "结石|囊肿|息肉|结核|气肿|梗[死塞]|增厚|阴影"
)
_COMMON = """
咳嗽 干咳 咳痰 咯血 痰中带血 血丝 胸痛 胸闷 气短 气促 气喘 呼吸困难 声音嘶哑 发热 发烧 低热 低烧 高热 盗汗 乏力 消瘦
体重下降 食欲下降 纳差 恶心 呕吐 反酸 烧心 嗳气 腹痛 腹胀 腹泻 便秘 便血 胃痛 胃胀 头痛 头疼 头晕 失眠 心悸 心慌 水肿
麻木 骨痛 咽痛 鼻塞 流涕 皮疹 黄疸 胸水 腹水 吞咽困难 高血压 糖尿病 冠心病 哮喘 慢阻肺 感冒 贫血 新冠 肿瘤 结节 肿块
占位 转移 复发 腺癌 鳞癌 小细胞肺癌 非小细胞肺癌 磨玻璃 毛刺 肺不张 胸片 彩超 B超 核磁 磁共振 心电图 胃镜 肠镜 气管镜
支气管镜 胸腔镜 骨扫描 穿刺 活检 病理 免疫组化 基因检测 血常规 白细胞 血小板 肝功能 肾功能 肿瘤标志物 癌胚抗原 体温 血压
血糖 手术 切除术 化疗 放疗 放化疗 靶向治疗 免疫治疗 雾化 引流
"""
_ABBREVIATIONS = (
    r"(?<![A-Za-z])(?i:PET[-/]?CT|CT|MRI|CEA|NSE|SCC|CYFRA21-1|CA\d{2,3}(?:-\d)?|EGFR|ALK|ROS1|KRAS|PD-L?1)(?![A-Za-z])"
)

_PATTERNS = [
    re.compile(pattern)
    for pattern in (DRUG, STAGE, _ABBREVIATIONS, rf"{_PLACE}(?:{_FINDING})", rf"(?=[左右双两]){_PLACE}")
]
_LISTED = Dictionary(_COMMON.split())


def term_spans(text: str, dictionary: Dictionary) -> list[tuple[int, int]]:
    """(start, end) offsets in order. Terms that overlap become one span."""
    found = [*dictionary.spans(text), *_LISTED.spans(text), *(m.span() for p in _PATTERNS for m in p.finditer(text))]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans
