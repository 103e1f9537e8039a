"""Making both texts of a pair look alike, and dealing the pairs to raters."""

import random
import re
from collections.abc import Iterator, Sequence

from clinic.accounts.models import User
from clinic.scoring.models import Rating
from ml.identifiers import mask

# Nobody can work the sides out from a seed.
chance = random.SystemRandom()

_HAN = "\u3400-\u9fff"
_CHINESE_MARKS = "，。；：？！、（）"
_PLAIN_CHARACTERS = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in _CHINESE_MARKS}
    | str.maketrans("“”‘’", "\"\"''")
    | dict.fromkeys([*range(9), *range(0x0E, 0x1C), 0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF])
)
_TO_CHINESE_MARKS = str.maketrans(",;:?!()", "，；：？！（）")
_TO_ENGLISH_MARKS = str.maketrans(_CHINESE_MARKS, ",.;:?!,()")
_MACHINE_LABEL = re.compile(r"[\[【(（](?:AI|人工智能|机器|模型)[ -]?(?:生成|generated)[^\]】)）]{0,30}[\]】)）]", re.I)
_HEADING_OR_BULLET = re.compile(r"^(?:#{1,6} |[-*] (?!\d)|[•●] ?)")
_BOLD = re.compile(r"(?<!\*)\*\*(\w[^*]{0,200})\*\*(?!\*)")


def disguise(text: str) -> str:
    """One masked paragraph, without the habits of layout that tell a typist from a model. The words stay."""
    lines = (line.strip() for line in _MACHINE_LABEL.sub("", text.translate(_PLAIN_CHARACTERS)).splitlines())
    text = " ".join(" ".join(_BOLD.sub(r"\1", _HEADING_OR_BULLET.sub("", line)) for line in lines).split())
    is_chinese = len(re.findall(f"[{_HAN}]", text)) > len(re.findall("[A-Za-z]+", text))
    # Spaces both hide an identifier (when they cut it up) and mark its end, so look with them and without.
    text = mask((_as_chinese if is_chinese else _as_english)(mask(text)))
    return re.sub(r"\*{2,}", "***", text)


def _as_chinese(text: str) -> str:
    # Other spaces between characters stay: "过敏史：无 发热三天" must not turn into "无发热".
    is_cut_into_words = text.count(" ") > max(5, len(text) / 4)
    if is_cut_into_words:
        text = re.sub(f"(?<=[{_HAN}]) (?=[{_HAN}])", "", text)
    text = re.sub(r"(?<!\d)[,:]|[,:](?!\d)|[;?!()]", lambda mark: mark[0].translate(_TO_CHINESE_MARKS), text)
    text = re.sub(f" ?([{_CHINESE_MARKS}]) ?", r"\1", text)
    text = re.sub(f"(?<=[{_HAN}]) (?![{_HAN}])|(?<![{_HAN}]) (?=[{_HAN}])", "", text)
    return re.sub(rf"(?<=[{_HAN}）])\.(?![\d.])|(?<!\.)\.$", "。", text)


def _as_english(text: str) -> str:
    text = re.sub(r"(?<=[，。；：？！、])(?=\w)", " ", text).translate(_TO_ENGLISH_MARKS)
    return re.sub(r" (?=[,;:?!)]|\.(?!\d)|'s\b)|(?<=\() ", "", text)


def deal(pair_ids: Sequence[int], rater: User) -> Iterator[Rating]:
    """The pairs in an order of the rater's own, with each source on the left in half of them."""
    start = chance.randrange(2)
    sides = [(start + index) % 2 == 1 for index in range(len(pair_ids))]
    chance.shuffle(sides)
    for position, (pair_id, swapped) in enumerate(zip(chance.sample(pair_ids, len(pair_ids)), sides, strict=True), 1):
        yield Rating(pair_id=pair_id, rater=rater, position=position, swapped=swapped)
