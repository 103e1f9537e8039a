"""Words: which ones carry content, how common they are, and swapping some for others."""

import re
from collections.abc import Iterable

from wordfreq import zipf_frequency

from ml.simplify.sentences import HAN

TOKEN = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:['’.,-][^\W_{HAN}]+)*|\S")
_WORD = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]{{2,}}")
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"[a-z]+|\S",
        """an the this that these those it its they them their we us our you your he she his her him who whom whose
        which what when where how why whether there here is are was were be been being am has have had having do does
        did done will would can could may might shall should must of in on at to for from by with within into onto as
        about among between through during per via and or but if so than then also both either each any some such other
        however therefore thus moreover furthermore additionally although though while whereas because since not no
        very only just all more most one ones use used using due up out
        的 了 是 在 有 和 与 及 或 并 而 也 都 就 还 又 把 被 给 对 为 以 于 其 之 这 那 些 个 您 你 他 她 们 我 请 要
        会 可 能 着 过 得 地 等 者 患 予 行 时 很 吗 呢 一 不 没 无 未""",
    )
)
_ARTICLE = re.compile(r"(?:^|(?<=\s))([Aa])n? $")
_VOWEL_SOUND = re.compile(r"(?!uni|us[eu]|uri|eu|one|once)[aeiou]|hour", re.IGNORECASE)


def zipf(word: str) -> float:
    """3 is once in a million words, 6 once in a thousand, and anything rarer than 3 is 0."""
    return zipf_frequency(word, "en", "small")


def content_words(text: str) -> list[str]:
    """In lower case. Each Chinese character counts as a word."""
    return [word for word in _WORD.findall(text.lower()) if word not in _FUNCTION_WORDS]


def stem(word: str) -> str:
    """Enough to pair the forms of a word. Long words keep their ends, which is where drug names differ."""
    word = word.replace("ae", "e").replace("oe", "e").replace("our", "or").replace("z", "s")
    return re.sub(r"(?<=...)(?:ations?|ions?|ments?|ically|ing|ies|ied|ity|ive|ed|es|al|ly|ic|[esy])$", "", word)


def replace_spans(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Apply (start, end, new) in order, keeping an opening capital, and "a" or "an" in agreement."""
    pieces, position = [], 0
    for start, end, new in changes:
        ahead = text[position:start]
        if start == 0 and text[0].isupper():
            new = new[:1].upper() + new[1:]
        if new and not new.startswith(text[start:end]):
            ahead = _ARTICLE.sub(r"\1n " if _VOWEL_SOUND.match(new) else r"\1 ", ahead)
        pieces += [ahead, new]
        position = end
    return "".join([*pieces, text[position:]])
