"""The words that deny a finding, shared by list cells and running text. Traditional forms are listed too."""

import re

from ml.terms.text.spans import HAN

# These are followed by a list so often that the whole list is denied.
_LIST_CUE = (
    r"(?:否[认認]有?|未[闻聞触觸扪捫]及|未[再曾]?(?:出[现現]|[发發][现現生]|[见見诉訴]|伴有?|感到?|[觉覺]|曾|有)"
    r"|[不无無]伴有?|不[再曾](?:出[现現]|有)|不存在)(?:明[显顯]的?)?|(?:[无無]|[没沒]有)明[显顯]的?"
)
# 无 and 未 also begin findings of their own (无力 is weakness), and phrases that deny no finding.
_FIXED = (
    r"[无無没沒](?:力|汗(?!出)|苔|[华華]|法|度|常|[时時]|休止|定[处處时時]|故|[论論]|效|奈|所|序|名|痛性|精打采|[劲勁]|胃口)"
    # 无神 is a finding, while 无神昏 denies one.
    rf"|[无無](?:神|根|味|[脉脈]|子|精|乳|尿|食欲|[规規]律|光[泽澤]|意[识識])(?![{HAN}])"
    r"|(?:[无無]|未[见見有]?|[没沒][有见見]?)(?:明[显顯确確]|任何)?(?:[诱誘原]因|好[转轉]|[缓緩]解|改善|[减減][轻輕]|加重)"
    rf"|(?<=[咳嗽])[无無]痰(?![{HAN}])"
    r"|未(?:[消愈癒退止尽盡净淨解婚育予经經行能老溃潰]|成[脓膿形])"
)
CUE = re.compile(rf"(?=[无無未否不没沒])(?!{_FIXED})(?:(?P<list>{_LIST_CUE})|[无無]|[没沒]有?|未)")
# A finding that has stopped: the denial comes after it.
ENDED = (
    r"未再?(?:[发發]作|[复復][发發]|作|[发發]|出[现現]|[见見])|消失|消退|痊愈|[均皆][无無]"
    r"|(?:已[经經]?)?(?:[没沒]有?|好)了|已[经經]?(?:基本|完全)?(?:消失|消退|消除|停止|止|除|消|退|愈|[无無])"
)
# 及 is also the tail of verbs such as 触及 and 累及.
OR = r"或者?|以及|(?<![触觸闻聞扪捫累涉波延连連不遍引继繼])及"


def denied(finding: str) -> str:
    """The one wording that every way of denying a finding is reduced to."""
    return "无" + finding
