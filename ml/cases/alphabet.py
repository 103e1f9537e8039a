"""The generator's tokens: one for each common character, and UTF-8 bytes for the rest, so nothing is unknown."""

from collections.abc import Iterable
from pathlib import Path

from tokenizers import Tokenizer, decoders, models

FILE = "tokenizer.json"
MARKS = ("<pad>", "<topic>", "<text>", "<end>")
PAD, TOPIC, TEXT, END = range(len(MARKS))
BYTES = tuple(f"<0x{byte:02X}>" for byte in range(256))
FIRST_CHARACTER = len(MARKS) + len(BYTES)


class Alphabet:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        numbers = tokenizer.get_vocab()
        self.tokens: list[str] = sorted(numbers, key=numbers.__getitem__)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Alphabet:
        characters = sorted(set(_everyday_characters()).union(*texts))
        numbers = {token: number for number, token in enumerate([*MARKS, *BYTES, *characters])}
        tokenizer = Tokenizer(models.BPE(numbers, [], byte_fallback=True))
        tokenizer.decoder = decoders.ByteFallback()
        return cls(tokenizer)

    @classmethod
    def load(cls, folder: Path) -> Alphabet:
        return cls(Tokenizer.from_file(str(folder / FILE)))

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / FILE))

    def encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text).ids

    def decode(self, numbers: list[int]) -> str:
        return self._tokenizer.decode(numbers)

    def prompt(self, topic: str) -> list[int]:
        return [TOPIC, *self.encode(topic), TEXT]


def _everyday_characters() -> str:
    """ASCII, Chinese punctuation, and the 3,755 first-level characters of GB 2312."""
    codes = [bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF)][:3755]
    return b"".join(codes).decode("gb2312") + bytes(range(32, 127)).decode() + "，。、；：？！“”‘’（）《》【】…—～℃×"
