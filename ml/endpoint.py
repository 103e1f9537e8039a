"""The hospital's own language model, behind an OpenAI-compatible address.

`http.client` follows no redirect and reads no proxy from the environment, so text goes to the registered address alone.
"""

import http.client
import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from urllib.parse import urlsplit

from ml.contract import Json
from ml.folders import LOCAL
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop

FILE = f"{LOCAL}/endpoint.json"
CHAT_PATH = "/chat/completions"
ATTEMPTS = 3
MAX_WAIT_SECONDS = 20
REST_SECONDS = 60
MAX_REPLY_BYTES = 2**21

UNREACHABLE = gettext_noop("The language model could not be reached.")
TIMED_OUT = gettext_noop("The language model took too long to answer.")
BUSY = gettext_noop("The language model is too busy to answer.")
NOT_ALLOWED = gettext_noop("The language model did not accept the key.")
NOT_FOUND = gettext_noop("No language model of that name answers at the registered address.")
REFUSED = gettext_noop("The language model refused this text.")
UNREADABLE = gettext_noop("The language model's reply could not be read.")
EMPTY = gettext_noop("The language model's reply was empty.")
CUT_OFF = gettext_noop("The language model's reply was cut off.")
# These say nothing about the text, so the next text would fare no better.
_OUTAGES = {UNREACHABLE, TIMED_OUT, BUSY, NOT_ALLOWED, NOT_FOUND}

_REASONING_ENDS = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_STARTS = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)


class EndpointError(Exception):
    """No usable reply. `reason` is a marked literal, to go among a flagged output's reasons."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    timeout: float = 120
    _outage: str = field(default="", init=False)
    _resting_until: float = field(default=0, init=False)

    def complete(
        self,
        system: str,
        examples: Sequence[tuple[str, str]],
        prompt: str,
        *,
        max_tokens: int = 4096,
        temperature: float = 0,
        seed: int = 0,
    ) -> str:
        """The reply without its reasoning, or an EndpointError. `examples` are pairs of prompt and reply.

        Identifiers are masked in everything sent. `max_tokens` includes the reasoning. After an outage, calls fail at
        once for a minute, so that a long document costs one time-out.
        """
        if time.monotonic() < self._resting_until:
            raise EndpointError(self._outage)
        turns = [("system", system)]
        for asked, answered in examples:
            turns += [("user", asked), ("assistant", answered)]
        messages = [{"role": role, "content": mask(text)} for role, text in [*turns, ("user", prompt)]]
        request = {"messages": messages, "max_tokens": max_tokens, "temperature": temperature, "seed": seed}
        try:
            return _reply_text(self._ask({"model": self.model, **request}))
        except EndpointError as error:
            if error.reason in _OUTAGES:
                self._outage, self._resting_until = error.reason, time.monotonic() + REST_SECONDS
            raise

    def _ask(self, request: Json) -> bytes:
        for attempt in range(1, ATTEMPTS + 1):
            status, retry_after, body = self._post(request)
            if status == 200:
                return body
            if status in (401, 403):
                raise EndpointError(NOT_ALLOWED)
            if status < 400 or status in (404, 405):
                raise EndpointError(NOT_FOUND)
            if status < 500 and status != 429:
                raise EndpointError(REFUSED)
            wait = _seconds(retry_after, default=attempt)
            if attempt == ATTEMPTS or wait > MAX_WAIT_SECONDS:
                break
            time.sleep(wait)
        raise EndpointError(BUSY if status in (429, 503) else UNREACHABLE)

    def _post(self, request: Json) -> tuple[int, str, bytes]:
        address = urlsplit(self.url)
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        deadline = time.monotonic() + self.timeout
        try:
            with closing(kind(address.netloc, timeout=self.timeout)) as connection:
                connection.request("POST", address.path, json.dumps(request).encode(), headers)
                with connection.getresponse() as response:
                    body = bytearray()
                    # Busy servers keep the connection alive with blank lines, so the socket's time-out is not enough.
                    while len(body) < MAX_REPLY_BYTES and (piece := response.read1(2**16)):
                        body += piece
                        if time.monotonic() > deadline:
                            raise TimeoutError
                    return response.status, response.getheader("Retry-After", ""), bytes(body)
        except TimeoutError:
            raise EndpointError(TIMED_OUT) from None
        except OSError, http.client.HTTPException:
            raise EndpointError(UNREACHABLE) from None


def save(folder: Path, options: Mapping[str, str]) -> None:
    """Try the options `url`, `model` and `key`, and keep them. Without `url`, take those of the folder `previous`."""
    if not options.get("url") and options.get("previous") and (Path(options["previous"]) / FILE).exists():
        endpoint = load(Path(options["previous"]))
    else:
        endpoint = _from_options(*(options.get(name, "").strip() for name in ("url", "model", "key")))
    try:
        endpoint.complete("Answer in one word.", [], "Are you ready?", max_tokens=16)
    except EndpointError as error:
        # A reasoning model spends the few tokens on thought, which still shows that it is there.
        if error.reason not in (CUT_OFF, EMPTY):
            raise InputError(error.reason) from None
    file = folder / FILE
    file.parent.mkdir(exist_ok=True)
    file.touch(mode=0o600)
    file.write_text(json.dumps({"url": endpoint.url, "model": endpoint.model, "key": endpoint.key}), encoding="utf-8")


def load(folder: Path) -> Endpoint:
    if not (folder / FILE).exists():
        raise InputError(gettext_noop("A language model's address does not travel with it. Register it again here."))
    return Endpoint(**json.loads((folder / FILE).read_bytes()))


def _from_options(url: str, model: str, key: str) -> Endpoint:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        (address.hostname or "").encode("idna")
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url) or re.search("[@?#]", url):
        raise InputError(gettext_noop("Give the language model's address in this form: http://HOST:8000/v1"))
    if not model:
        raise InputError(gettext_noop("Give the name of the language model, as its server lists it."))
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(gettext_noop("The key may hold only English letters, digits and signs."))
    base = address.path.rstrip("/").removesuffix(CHAT_PATH) if address.path.strip("/") else "/v1"
    return Endpoint(f"{address.scheme}://{address.netloc}{base}{CHAT_PATH}", model, key)


def _seconds(retry_after: str, default: float) -> float:
    """Retry-After holds either seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date else default


def _reply_text(body: bytes) -> str:
    try:
        choice = json.loads(body)["choices"][0]
        # Some servers put the opening tag in the prompt, so only the closing one comes back.
        text = _REASONING_ENDS.split(choice["message"].get("content") or "")[-1].strip()
        text.encode()  # JSON can spell half a character, which no database stores.
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise EndpointError(UNREADABLE) from None
    if choice.get("finish_reason") in ("length", "content_filter", "abort") or _REASONING_STARTS.search(text):
        raise EndpointError(CUT_OFF)
    if not text:
        raise EndpointError(EMPTY)
    return text.replace("\0", "")
