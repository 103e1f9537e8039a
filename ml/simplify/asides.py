"""What a lay reader can do without in an English sentence: a section heading, and statistics in brackets."""

import re

_HEADING = re.compile(
    r"^(?:(?:main |key )?(?:background|objectives?|aims?|purpose|introduction|methods?|materials?|results?|findings"
    r"|conclusions?|discussion|summary|significance|importance|context|rationale|design|interpretation)"
    r"(?: and | ?[/&] ?| of (?:the )?(?:study|review))?){1,3}: +(?=\w)",
    re.IGNORECASE,
)
# One level of nesting is enough for "(risk ratio (RR) 1.4)".
BRACKETED = re.compile(r" ?[(\[](?:[^()\[\]]|[(\[][^()\[\]]{0,200}[)\]]){1,400}[)\]]")
_STATISTIC = re.compile(
    r"\b(?:CIs?|CrI|[aA]?(?:RR|OR|HR)(?=\W{1,4}[0-9]*\.[0-9])|[SW]?MD(?=\W{1,4}[0-9])|IQR|SD|NNT[BH]?|I[2²])\b"
    r"|\b[PpNnr] ?(?:value ?)?[=<>≤≥]|(?i:confidence interval|(?:risk|odds|hazard) ratio|mean difference)"
    r"|(?i:\b(?:[0-9]+|one|two|three|four|five|six|seven|eight|nine|ten) (?:trials?|study|studies|RCTs?)[,;])"
)


def without_asides(sentence: str) -> str:
    body = _HEADING.sub("", sentence)
    if body != sentence and body.split(" ", 1)[0].islower():
        body = body[0].upper() + body[1:]
    return BRACKETED.sub(lambda aside: "" if _STATISTIC.search(aside[0]) else aside[0], body).strip() or sentence
