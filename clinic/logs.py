import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Logs where an exception happened but not its message, which may quote a patient's record."""

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return "".join(traceback.format_tb(frames)) + kind.__qualname__
