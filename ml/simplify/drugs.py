"""Drug names: by the stems of international names, and a model-written list of common ones that have no stem."""

import re

from ml.simplify.sentences import HAN

_STEMS = (
    "mab|[tf][ei]nib|parib|ciclib|zomib|olol|[ai]lol|pril|sartan|dipine|statin|prazole|tidine|conazole|idazole|cillin"
    "|m[yi]cin|cycline|oxacin|penem|[aeio]vir|vudine|parin|xaban|gatran|grel|grelor|gliptin|gliflozin|glitazone"
    "|glutide|formin|semide|thiazide|azepam|azolam|oxetine|pramine|triptyline|alopram|apine|peridol|idone|triptan"
    "|setron|caine|profen|fenac|coxib|oxicam|[ia]sone|olone|sonide|terol|tropium|lukast|platin|taxel|rubicin|citabine"
    "|tecan|trexate|trexed|rozole|lutamide|dronate|afil|osin|odone|orphine|fentanil|barbital|fibrate|teplase|limus"
)
_NAMES = (
    "aspirin|paracetamol|acetaminophen|tylenol|naproxen|codeine|morphine|fentanyl|tramadol|methadone|naloxone|ketamine"
    "|propofol|insulin|warfarin|heparin|digoxin|amiodarone|verapamil|diltiazem|nitroglycerin|spironolactone|lithium"
    "|levothyroxine|glipizide|gliclazide|glimepiride|acarbose|allopurinol|colchicine|gabapentin|pregabalin|phenytoin"
    "|carbamazepine|valproate|lamotrigine|levetiracetam|levodopa|sertraline|venlafaxine|bupropion|zolpidem|donepezil"
    "|salbutamol|theophylline|loratadine|cetirizine|isoniazid|rifampi(?:ci)?n|ethambutol|trimethoprim|nitrofurantoin"
    "|tamoxifen|cyclophosphamide|fluorouracil|etoposide|azathioprine|c[iy]closporine?|(?:hydroxy)?chloroquine"
    "|(?:nor)?(?:adrenaline|epinephrine)|atropine|oxytocin|misoprostol|metoclopramide|loperamide|lactulose|ezetimibe"
)
_NOT_DRUGS = frozenset({"myosin", "cytokine", "lupine"})
_ENGLISH = re.compile(rf"(?<![a-z])(?:{_NAMES}|ce(?:f|phal[eo])[a-z]{{3,12}}|[a-z]{{2,20}}(?:{_STEMS}))(?![a-z])")
_CHINESE_NAMES = (
    "阿司匹林|对乙酰氨基酚|布洛芬|胰岛素|华法林|肝素|地高辛|胺碘酮|硝酸甘油|螺内酯|呋塞米|氢氯噻嗪|二甲双胍|阿卡波糖|氯吡格雷"
    "|替格瑞洛|泼尼松龙?|地塞米松|甲泼尼龙|吗啡|可待因|曲马多|芬太尼|别嘌醇|秋水仙碱|左甲状腺素|优甲乐|甲氨蝶呤|环磷酰胺|紫杉醇"
    "|培美曲塞|吉西他滨|[顺卡]铂|奥沙利铂|异烟肼|利福平|[甲替奥]硝唑|[青红氯链]霉素|地西泮|氯雷他定|氨溴索|沙丁胺醇|布地奈德"
    "|氨茶碱|辛伐他汀|氯沙坦|缬沙坦|卡马西平|氯化[钾钠]|黄[芪连芩]|大黄|麻黄|附子|人参|丹参|党参|当归|甘草|柴胡|桂枝|半夏|茯苓"
    "|白[术芍]|川芎|[熟生]地黄?|细辛"
)
_CHINESE_STEMS = (
    "霉素|西林|他汀|沙坦|普利|洛尔|地平|拉唑|替丁|康唑|替尼|单抗|沙星|沙班|列汀|列净|唑仑|西汀|司琼|洛韦|他韦|卡韦"
)
# A Chinese name has no spaces around it, so the two characters beside its stem stand for it.
_CHINESE = re.compile(f"{_CHINESE_NAMES}|(?:头孢|格列)[{HAN}]{{2}}")
_CHINESE_BY_STEM = re.compile(f"[{HAN}]{{2}}(?:{_CHINESE_STEMS}|胶囊|颗粒|注射液)|[{HAN}]{{2}}[丸汤](?![{HAN}])")


def drugs(text: str) -> list[str]:
    """Each once, in order of appearance."""
    text = text.lower()
    found = [match for pattern in (_ENGLISH, _CHINESE) for match in pattern.finditer(text)]
    listed_ends = {match.end() for match in found}
    found += [match for match in _CHINESE_BY_STEM.finditer(text) if match.end() not in listed_ends]
    return list(dict.fromkeys(match[0] for match in sorted(found, key=re.Match.start) if match[0] not in _NOT_DRUGS))
