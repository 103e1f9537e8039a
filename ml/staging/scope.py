"""Whether a record is about this patient's non-small cell lung cancer, and which parts of it are not."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ml.staging import record
from ml.staging.record import Statement
from ml.staging.wording import BENIGN, CANCER, LUNG, MASS, METASTASIS, NODULE, ORGAN, PATHOLOGY, is_chinese, pattern

RELATIVE = pattern(
    "父亲|母亲|父母|其[父母兄弟姐妹子女]|[祖伯叔姑舅姨][父母]|哥哥|弟弟|姐姐|妹妹|[胞一][兄弟姐妹]|兄长|爷爷"
    "|奶奶|外[公婆]|[叔舅姑]{2}"
    "|儿子|女儿|丈夫|妻子|配偶|家族|家[中里]",
    words=r"(?:grand)?(?:father|mother|parent)|brother|sister|sibling|uncle|aunt|cousin|daughter|son\b|husband|wife"
    r"|family history|fhx?\b",
)
_ILLNESS = pattern(CANCER.pattern, METASTASIS.pattern, "肿瘤|去世|死于|病故", words="tumou?r|died")
_RELATIVE_AS_WITNESS = pattern("陪|代诉|代述|告知|要求|送[入至来]", words="accompan|brought|discussed|informed")
_THE_PATIENT = pattern(
    "患者|本人|本次|此次|入院|查体|胸部|,现", words=r"the patient|s?he (?:now|presents)|presents?\b|ct\b"
)
_NO_SUCH_HISTORY = pattern("否认|无", words=r"no\b|denies|negative")
_OTHER_CANCER = pattern(
    "(?:乳腺?|胃|贲门|肠|肝|肝细胞|胆管|胆囊|胰腺?|食[管道]|鼻咽|喉|舌|口腔|甲状腺|肾|膀胱|前列腺|宫颈|内膜"
    "|卵巢|皮肤|胸腺|胃[窦体底])"
    "(?:[上中下胸][段部]|[左右]叶|[高中低]分化|浸润性|导管|乳头状|透明细胞|尿路上皮|鳞状细胞"
    "|[腺鳞]){0,4}(?:癌|恶性肿瘤)|淋巴瘤|黑色素瘤|间皮瘤|肉瘤(?!样)|白血病|胸腺瘤",
    words=r"(?:breast|gastric|stomach|colon|colonic|colorectal|rectal|hepatocellular|liver|pancreatic|o?esophageal"
    r"|nasopharyngeal|laryngeal|thyroid|renal|kidney|bladder|urothelial|prostat(?:e|ic)|cervical|endometrial|uterine"
    r"|ovarian|skin|thymic|ductal)(?: (?:cell|papillary|serous|squamous|invasive|ductal)){0,3} (?:cancer|\w*carcinoma)"
    r"|(?:cancer|\w*carcinoma) of the (?:\w+ )?(?:breast|stomach|colon|rectum|liver|pancreas|o?esophagus|larynx|thyroid"
    r"|kidney|bladder|prostate|cervix|uterus|ovary|tongue)|lymphoma|melanoma|mesothelioma|\w*sarcoma\b|leuka?emia"
    r"|thymoma",
)
_PLAN = pattern(
    "建议|警惕|必要时|如果|若|如出现|以(?:排除|除外|明确|了解|评估)|(?:明确|了解|评估|判断)(?:有无|是否)"
    "|有无|是否|预防|谨防"
    "|(?:复发|转移)的?风险|告知",
    words=r"(?:to|please) (?:rule out|exclude|evaluate|assess|look)|r/o\b|(?:evaluat|assess|screen)\w* for"
    r"|risk of|if\b|whether"
    r"|prophyla",
)
_OF_ENGLISH_PLANS = "rule out|exclude|evaluat|assess|look|r/o|screen|risk of|if |whether|prophyla"
_CLAUSE_END = pattern(r"[,:)]|$")
_LUNG_CANCER = pattern(
    "肺(?![,、]|转移|门淋巴)(?:(?!转移|肺)[^。;\n]){0,14}?(?:癌(?!胚)|恶性肿瘤|ca(?![a-z0-9-]))",
    words=r"nsclc|non\W{0,3}small|(?:lung|pulmonary|bronch\w+) (?:[a-z-]+ ){0,3}?\w*(?:cancer|carcinoma)"
    r"|\w*(?:cancer|carcinoma) (?:of|in) (?:the )?(?:\w+ ){0,3}(?:lung|lobe)|lobectom|pneumonectom",
)
_SMALL_CELL = pattern(
    "(?<!非)小细胞(?!低色素|性贫血)|燕麦细胞",
    words=r"sclc|(?:small|oat)[ -]+cell(?= +(?:\w+ +){0,2}(?:carci|cancer|ca\b))",
)
_UNPROVEN = pattern(r"鉴别|\d\d\. +(?:small|oat)", words="pre-?op|clinical|considered|differential")
_NON = pattern(r"n ?[o0] ?n\W{0,4}$")
_NON_SMALL_CELL = pattern("非小细胞|腺癌|鳞癌|鳞状细胞癌|adenocarcinoma", words=r"nsclc|squamous|non\W{0,3}small")
_NOT_A_TUMOUR = pattern(BENIGN.pattern, "肺炎|脓肿|真菌|曲霉", words="pneumonia|abscess|fung")
_LOOKS_MALIGNANT = pattern("毛刺|分叶|胸膜凹陷|侵[犯及]", METASTASIS.pattern, words="spicul|invad|invasi")


@dataclass(frozen=True)
class Record:
    """`text` is in lower case and `cased` is not. In both, whatever does not describe this cancer is blanked out."""

    text: str
    cased: str
    statements: list[Statement]
    about_relatives: list[Statement]
    names_other_cancer: bool

    def affirms(self, wording: re.Pattern[str]) -> bool:
        return any(each.affirmed(wording) for each in self.statements)

    def holding(self, fragments: str) -> list[int]:
        """The indices of the statements that hold any of the |-separated fragments.

        Plain search is many times faster than a pattern, so each part of the reader picks its statements this way.
        """
        starts = [each.start for each in self.statements]
        return sorted({bisect_right(starts, position) - 1 for position in _occurrences(self.text, fragments)} - {-1})


def prepare(original: str) -> Record:
    cased = record.unwrapped(record.half_width(original))
    text = record.lower(cased)
    spans = list(record.sentences(cased))
    starts = [start for start, _ in spans]

    def sentences_with(fragments: str) -> list[tuple[int, int]]:
        return sorted({spans[bisect_right(starts, position) - 1] for position in _occurrences(text, fragments)})

    of_illness = sentences_with("癌|瘤|病|死|世|转移|家族|canc|carcin|oma|tumo|malig|metasta|died|leuk|family|nsclc")
    relatives = [span for start, end in of_illness for span in _about_relatives(text, start, end)]
    other_cancers = [span for start, end in of_illness for span in _about_other_cancers(text, start, end)]
    plans = [
        (plan.start(), _clause_end(text, plan.end(), end))
        for start, end in (sentences_with(_OF_ENGLISH_PLANS) if not is_chinese(text) else spans)
        for plan in _PLAN.finditer(text, start, end)
    ]
    about_relatives = [Statement(text[start:end], start, start) for start, end in relatives]
    cased = _blanked(cased, relatives + other_cancers + plans)
    text = record.lower(cased)
    return Record(text, cased, record.statements(text, spans), about_relatives, bool(other_cancers))


def is_small_cell(read: Record) -> bool:
    mentions = [
        statement
        for statement in (read.statements[index] for index in read.holding("小细胞|燕麦|sclc|small|oat"))
        for match in _SMALL_CELL.finditer(statement.text)
        if not statement.denies(match)
        and not _NON.search(read.text[max(0, statement.start + match.start() - 9) : statement.start + match.start()])
    ]
    # A guess, or an entry in a form's list of types, gives way to a diagnosis.
    diagnosed = any(
        not each.hedged and not _UNPROVEN.search(read.text[max(0, each.start - 5) : each.start + 40])
        for each in mentions
    )
    return diagnosed or (bool(mentions) and not read.affirms(_NON_SMALL_CELL))


def names_lung_cancer(read: Record) -> bool:
    if read.affirms(_LUNG_CANCER):
        return True
    if not LUNG.search(read.text):
        return False
    primary = (each for each in read.statements if not METASTASIS.search(each.text))
    return any(
        statement.affirmed(CANCER) and (not read.names_other_cancer or LUNG.search(statement.text))
        for statement in primary
    )


def shows_lung_tumour(read: Record) -> bool:
    """A lesion that is described like a cancer, though nobody calls it one."""
    in_lung = {each.sentence for each in read.statements if LUNG.search(each.text)}
    lesions = [each for each in read.statements if each.sentence in in_lung and not each.affirmed(BENIGN)]
    lesions = [each for each in lesions if LUNG.search(each.text) or not ORGAN.search(each.text)]
    denied = any(CANCER.search(each.text) and not each.affirmed(CANCER) for each in lesions)
    denied |= any(PATHOLOGY.search(each.text) and each.affirmed(_NOT_A_TUMOUR) for each in read.statements)
    return not denied and any(
        each.affirmed(MASS) or (each.affirmed(NODULE) and read.affirms(_LOOKS_MALIGNANT)) for each in lesions
    )


def _about_relatives(text: str, start: int, end: int) -> list[tuple[int, int]]:
    spans = []
    for relative in RELATIVE.finditer(text, start, end):
        opening = max(start, text.rfind(",", start, relative.start()) + 1)
        clause_end = text.find(",", relative.end(), end) % (end + 1)
        if _RELATIVE_AS_WITNESS.search(text, opening, clause_end):
            continue
        if _NO_SUCH_HISTORY.search(text, opening, clause_end):
            spans.append((opening, clause_end))
        elif _ILLNESS.search(text, opening, clause_end):
            patient = _THE_PATIENT.search(text, relative.end(), end)
            # In 肺癌家族史 the illness comes first.
            first = opening if relative[0] == "家族" else relative.start()
            spans.append((first, patient.start() if patient else end))
    return spans


def _about_other_cancers(text: str, start: int, end: int) -> list[tuple[int, int]]:
    spans = []
    for cancer in _OTHER_CANCER.finditer(text, start, end):
        clause_end = _clause_end(text, cancer.end(), end)
        opening = max(start, text.rfind(",", start, cancer.start()) + 1)
        if _NO_SUCH_HISTORY.search(text, opening, cancer.start()):
            spans.append(cancer.span())
            continue
        resumes = _LUNG_CANCER.search(text, cancer.end(), end) or LUNG.search(text, clause_end, end)
        if not resumes:
            spans.append((cancer.start(), end))
        else:
            comma = text.rfind(",", cancer.end(), resumes.start())
            spans.append((cancer.start(), comma if comma >= 0 else max(cancer.end(), resumes.start() - 1)))
    return spans


def _occurrences(text: str, fragments: str) -> Iterator[int]:
    for fragment in fragments.split("|"):
        position = -1
        while (position := text.find(fragment, position + 1)) >= 0:
            yield position


def _clause_end(text: str, start: int, end: int) -> int:
    match = _CLAUSE_END.search(text, start, end)
    return match.start() if match else end


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [text[done:start], " " * (end - max(start, done))]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
