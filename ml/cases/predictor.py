"""From input lines to synthetic descriptions that have passed the guards."""

from collections.abc import Sequence
from dataclasses import replace

from ml.cases.clinical import term_spans
from ml.cases.corpus import MAX_TOPIC, tidy
from ml.cases.generator import Generator, Request
from ml.cases.guards import Guard
from ml.cases.language_model import LanguageModel
from ml.contract import Json
from ml.endpoint import EndpointError
from ml.messages import gettext_noop
from ml.segmentation import Dictionary

DRAWS = 8
MAX_OPENING = 100

UNUSABLE = gettext_noop("Give a topic or an opening as text, and the seed as a whole number.")
TOO_LONG = gettext_noop("The topic or the opening is too long. The limits are 30 and 100 characters.")
OPENING_LEAKS = gettext_noop("The opening cannot be used. Choose another.")
NO_DRAW = gettext_noop("No attempt passed the checks. Try another opening or seed.")


class CasePredictor:
    def __init__(self, generator: Generator | LanguageModel, guard: Guard, dictionary: Dictionary) -> None:
        self.generator, self.guard, self.dictionary = generator, guard, dictionary

    def predict(self, inputs: Sequence[Json]) -> list[Json]:
        outputs: dict[int, Json] = {}
        pending: dict[int, Request] = {}
        for number, line in enumerate(inputs):
            request = _request(line)
            if request and not (reasons := self._refusal(request)):
                pending[number] = request
            else:
                outputs[number] = self._output("", reasons if request else [UNUSABLE])
        for attempt in range(DRAWS):
            texts = self.generator.draw([replace(r, seed=f"{r.seed} {attempt}") for r in pending.values()])
            for number, text in zip(list(pending), texts, strict=True):
                if isinstance(text, EndpointError):
                    outputs[number] = self._output("", [text.reason])
                    del pending[number]
                    continue
                verdict = self.guard.check(text)
                if faults := verdict.leaks + verdict.flaws:
                    outputs[number] = self._output("", [NO_DRAW, *faults])
                else:
                    outputs[number] = self._output(text, verdict.contradictions)
                    del pending[number]
        return [outputs[number] for number in range(len(inputs))]

    def _refusal(self, request: Request) -> list[str]:
        within_limits = len(request.topic) <= MAX_TOPIC and len(request.opening) <= MAX_OPENING
        if not (within_limits and self.generator.has_room(request.topic, request.opening)):
            return [TOO_LONG]
        leaks = self.guard.leaks(request.opening)
        return [OPENING_LEAKS, *leaks] if leaks else []

    def _output(self, text: str, reasons: list[str]) -> Json:
        terms = [list(span) for span in term_spans(text, self.dictionary)]
        return {"text": text, "flagged": bool(reasons), "reasons": reasons, "synthetic": True, "terms": terms}


def _request(line: Json) -> Request | None:
    topic, opening, seed = line.get("topic"), line.get("opening"), line.get("seed")
    given = [text for text in (topic, opening) if text is not None]
    if not given or not all(isinstance(text, str) for text in given) or not isinstance(seed, int | None):
        return None
    # JSON can carry half of a surrogate pair, which is no character.
    if any("\ud800" <= character <= "\udfff" for character in opening or ""):
        return None
    return Request(tidy(topic or ""), opening or "", str(seed or 0))
