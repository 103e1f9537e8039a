"""Method `endpoint`: the hospital's own language model draws the texts, and the same guards check them.

It is shown synthetic texts that a person has accepted, and never a real record.
"""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from ml import endpoint
from ml.cases.corpus import MAX_CHARACTERS, tidy
from ml.cases.generator import Request
from ml.contract import Dataset, Json, Run
from ml.folders import LOCAL
from ml.messages import gettext_noop

EXAMPLES_FILE = f"{LOCAL}/examples.json"
EXAMPLES = 5
INSTRUCTION = (
    "请写一段虚构的中文病情描述，80 到 200 字，前后一致，以句号结尾。"
    "必须以给出的开头原样起笔。不要写姓名、号码或地址，不要加任何说明。"
)
NOTE = gettext_noop(
    "The hospital's language model writes the texts. It is sent accepted synthetic texts, never records."
)


def save(data: Dataset, folder: Path, run: Run) -> Json:
    endpoint.save(folder, run.options)
    accepted = [example for example in data.train if example.target.get("synthetic")][-EXAMPLES:]
    examples = [(_prompt(e.input.get("topic") or "", e.target["text"][:4]), e.target["text"]) for e in accepted]
    (folder / EXAMPLES_FILE).write_text(json.dumps(examples, ensure_ascii=False), encoding="utf-8")
    return {"metrics": {}, "notes": [NOTE]}


class LanguageModel:
    def __init__(self, folder: Path) -> None:
        self.endpoint = endpoint.load(folder)
        self.examples = json.loads((folder / EXAMPLES_FILE).read_bytes())

    def has_room(self, topic: str, opening: str) -> bool:
        return True

    def draw(self, requests: Sequence[Request]) -> list[str | endpoint.EndpointError]:
        return [self._draw(request) for request in requests]

    def _draw(self, request: Request) -> str | endpoint.EndpointError:
        prompt, seed = _prompt(request.topic, request.opening), zlib.crc32(request.seed.encode()) >> 1
        try:
            text = tidy(self.endpoint.complete(INSTRUCTION, self.examples, prompt, temperature=0.9, seed=seed))
        except endpoint.EndpointError as error:
            return error
        # Some models give only the continuation.
        text = request.opening + text.removeprefix(request.opening)
        return text if len(text) <= MAX_CHARACTERS else endpoint.EndpointError(endpoint.UNREADABLE)


def _prompt(topic: str, opening: str) -> str:
    return f"主题：{topic}\n开头：{opening}"
