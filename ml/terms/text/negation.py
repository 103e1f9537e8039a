"""The words that deny a finding, shared by list cells and running text. Traditional forms are listed too."""

import re

# These are followed by a list so often that the whole list is denied.
LIST_CUE = (
    r"否[认認]有?|(?:无|無|未[见見有]|未发现|未诉|不伴有?|[没沒]有)明[显顯]的?|未[闻聞触觸扪捫]及"
    r"|未(?:再?出[现現]|[发發][现現]|[见見诉訴]|伴有?|曾有?|有)|不伴有?"
)
# 无 and 未 also begin findings of their own (无力 is weakness), and phrases that deny no finding.
_FIXED = (
    r"[无無](?:力|汗|苔|神|根|[华華]|味|法|度|常|[时時]|休止|定|固定|故|[论論]|效|奈|所|序|名|脉|脈|子|精|乳|尿(?![频頻急痛血失])"
    r"|食欲|[规規]律|光[泽澤]|痛性|意[识識]|明[显顯]?[诱誘原]因|明确[诱原]因|[诱誘]因|(?:明[显顯])?(?:好[转轉]|[缓緩]解|改善))"
    r"|未(?:[见見有]?(?:明[显顯])?(?:好[转轉]|[缓緩]解|改善|[减減][轻輕])|[消愈癒退止尽盡净淨解婚育予经經行能老]|成[脓膿形]|[溃潰])"
)
FIXED_PHRASE = re.compile(_FIXED)
CUE = re.compile(rf"(?!{_FIXED})(?:(?P<list>{LIST_CUE})|[无無]|[没沒]有|未)")
# A finding that has stopped: the denial comes after it.
ENDED = r"未再?(?:[发發]作|作|[发發]|出[现現])|消失|已(?:经|基本)?(?:消失|消退|停止|止|除|消|退|愈|无)"
# 及 is also the tail of verbs such as 触及 and 累及.
OR = r"或者?|以及|(?<![触觸闻聞扪捫累涉波延连連不遍痛引])及"


def denied(finding: str) -> str:
    """The one wording that every way of denying a finding is reduced to."""
    return "无" + finding
