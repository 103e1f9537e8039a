"""Finding what could identify a person in Chinese clinical text.

Rules find most identifiers, never all of them: masking is not anonymisation. Every repetition in a pattern is bounded,
so the time is linear in the length of the text.
"""

import re
from collections.abc import Iterable, Iterator

from ml.name_patterns import ENGLISH_NAMES, HAN, NAMES, SURNAME

_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}

_IS = r"(?:号码?|號碼?)?[:是为#( ]{0,4}"
_ROOM = r"[\dA-Za-z一二三四五六七八九十-]{1,6}(?:号楼|号院|[号號栋幢座楼层室弄组]|单元|(?<=[路街道].)段)"
_ROOMS = rf"(?:{_ROOM}){{1,6}}(?:\d{{3,4}}(?!\d))?"
_PLACE = f"(?:(?![于在住到往从是址自至去的者]){HAN})"
# In each pattern, the group `it` is the identifier and the rest is its context.
_OTHERS = [
    ("email", r"(?<![A-Za-z0-9._%+-])(?P<it>[A-Za-z0-9._%+-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z]{2,63}){1,4})"),
    ("identity_card", r"(?<![\d.])(?P<it>[1-9]\d{5}[ -]?(?:19|20)\d{6}[ -]?\d{3}[\dXx]|[1-9]\d{14})(?!\d)"),
    ("identity_card", rf"(?:身份[证證]|护照|证件|证号){_IS}(?P<it>[A-Za-z]{{0,2}}\d(?:[\dXx*]| (?=\d\d)){{5,23}})"),
    ("phone", r"(?<!\d)(?<!\d\.)(?P<it>(?:\+?86[ -]?)?1[3-9]\d[ -]?[\d*]{4}[ -]?\d{4})(?!\d)"),
    ("phone", r"(?<![\d.])(?P<it>(?:0\d{2,3}[ -]?|\(0\d{2,3}\) ?)[2-9]\d{2,3}[ -]?\d{4})(?!\d)"),
    (
        "phone",
        rf"(?:电话|電話|手机|手機|座机|联系方式|(?i:tel|phone)){_IS}"
        r"(?P<it>[+(]?\d(?:[\d)-]|(?<=[\d)]) (?=\d{3})){5,18}\d|[零〇幺一二三四五六七八九]{7,12})",
    ),
    (
        "record_number",
        r"(?:(?:住院|门诊|急诊|病[历案例理人]|病歷|就诊|登记|档案|医保|社保|检查|标本|影像|患者|入院|床位?|卡|CT|MRI?"
        r"|超声|放射|检验|申请单|处方|条码|流水)卡?(?:编?[号號]码?|ID)|(?<![A-Za-z])(?:MRN|ID)号?)[:是为#( ]{0,4}"
        r"(?P<it>[A-Za-z+]{0,6}-?\d[A-Za-z\d/-]{0,24})",
    ),
    (
        "record_number",
        rf"(?:(?![型批序剂]){HAN}号:|[A-Z][a-z]{{2,12}} (?:No[.:]{{1,2}}|Number:)) {{0,3}}"
        r"(?P<it>(?=[A-Z\d-]{0,8}\d{4})[A-Z\d-]{4,24})",
    ),
    ("record_number", r"(?<![\d.])(?P<it>\d{1,4})号?床(?![旁边上头])"),
    (
        "account",
        rf"(?:微信|扣扣|(?<![A-Za-z])(?i:qq|wechat|weixin|vx|wx)){_IS}(?P<it>[A-Za-z\d][A-Za-z\d_-]{{4,29}})",
    ),
]
_ADDRESSES = [
    rf"(?:[住地]址|家住|我家在|现住|[居暂]住[于在地]|籍贯|出生地|户籍地?)[:是为在于 ]{{0,4}}(?![院址])"
    rf"(?P<it>(?:{HAN}|[\dA-Z-]){{1,50}}(?:[省市县区镇乡村庄屯路街巷苑园]|[大街]道|胡同|公寓|{_ROOM})"
    r"(?:[A-Z]?\d[\d-]{0,9}(?![\d年月天岁余次]))?)",
    r"Address: {0,3}(?P<it>\d[A-Za-z\d ,]{5,60}[a-z])",
    # Three levels of government in a row need no label. Two are usually the start of a hospital's name.
    rf"(?P<it>{_PLACE}{{2,3}}(?:省|自治区){HAN}{{2,4}}[市州]{HAN}{{1,4}}[县区市镇](?:{HAN}{{1,4}}[镇乡村]){{0,2}})"
    rf"(?!{HAN}{{0,6}}(?:医院|卫生|中心))",
]
# A group of rules is tried only if the text has something that all of them need. Most terms have nothing.
_GROUPS = [
    (re.compile(needed), [(kind, re.compile(pattern)) for kind, pattern in rules])
    for needed, rules in [
        (r"[\d@A-Za-z话話机機]", _OTHERS),
        (f"{SURNAME}|[名患]|病人", [("name", name) for name in NAMES]),
        ("[址住家籍地省区]|Address", [("address", address) for address in _ADDRESSES]),
        ("[A-Z][a-z]", [("name", name) for name in ENGLISH_NAMES]),
    ]
]
# An address without a label is found by its end, and then followed backwards.
_STREET_NUMBER = re.compile(rf"(?:(?<![尿通回思线])路|街道?|大道|巷|胡同|小区|花园|公寓|大厦|新?村|苑){_ROOMS}")
_STREET_NAME = re.compile(f"{_PLACE}{{1,24}}$")
_IDENTIFYING = re.compile("姓名|名字|身份证|电话|手机|[住地]址|(?:住院|门诊|病[历案理])号|^(?i:(?:patient ?)?name)$")
# Masking 没有 because it fills the phone column would take the denials out of the text.
_NO_VALUE = ("不详", "未知", "匿名", "患者", "没有", "暂无", "否认", "未见", "未填", "未提供")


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


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Each character of an identifier becomes `*`, so offsets into the text still hold.

    `known` are the patient's own name and numbers, where the caller has them. They need no context.
    """
    found = find_identifiers(text)
    for value in filter(_is_telling, map(str.strip, known)):
        edges = (r"(?<![A-Za-z\d.])", r"(?![A-Za-z\d]|\.\d)") if value.isascii() else ("", "")
        matches = re.finditer(re.escape(value).join(edges), text) if value in text else ()
        found += [(*match.span(), "known") for match in matches]
    if not found:
        return text
    characters = list(text)
    for start, end, _ in found:
        characters[start:end] = "*" * (end - start)
    return "".join(characters)


def is_identifying(header: str) -> bool:
    """Whether a column with this header gives the patient's name, a number or an address."""
    return bool(_IDENTIFYING.search(header))


def _is_telling(value: str) -> bool:
    """A short number could be a dose, and one character is in many words."""
    return len(value) >= (6 if value.isascii() else 2) and value not in _NO_VALUE


def _matches(text: str) -> Iterator[tuple[int, int, str]]:
    for needed, rules in _GROUPS:
        for kind, rule in rules if needed.search(text) else ():
            for match in rule.finditer(text):
                yield match.start("it"), match.end("it"), kind
    for number in _STREET_NUMBER.finditer(text):
        if street := _STREET_NAME.search(text, max(0, number.start() - 24), number.start()):
            yield street.start(), number.end(), "address"
