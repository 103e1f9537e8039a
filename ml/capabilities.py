"""The capabilities and their methods. Importing this loads no engine."""

import ctypes.util
from importlib import import_module
from typing import cast

from ml.contract import Engine
from ml.messages import gettext_noop

ENDPOINT = gettext_noop("the hospital's own language model")

# The first method of each is the quickest, and makes an installation's first model.
METHODS = {
    "terms": {
        "fast": gettext_noop("retrieval and reranking; minutes at most"),
        "accurate": gettext_noop("adds BERT; up to half an hour"),
        "stc-tc": gettext_noop("the paper's model, with OCMH inspection"),
    },
    "cases": {
        "small": gettext_noop("for a CPU; about half an hour"),
        "scpm": gettext_noop("the paper's 12 layers; needs a GPU"),
        "endpoint": ENDPOINT,
    },
    "staging": {
        "combined": gettext_noop("the TNM reader with CNNSAD"),
        "reader": gettext_noop("the TNM reader alone"),
        "cnnsad": gettext_noop("the paper's model alone"),
    },
    "simplify": {
        "glossary": gettext_noop("the glossary alone; no training"),
        "t5": gettext_noop("fine-tunes T5 for English; up to 45 minutes"),
        "endpoint": ENDPOINT,
    },
    "replies": {
        "retrieval": gettext_noop("approved replies and the knowledge graph"),
        "combined": gettext_noop("adds the paper's model; up to half an hour"),
        "endpoint": ENDPOINT,
    },
}
GPU_METHODS = {"terms": "accurate", "cases": "scpm"}


def has_gpu() -> bool:
    """Importing torch takes seconds, so that happens only where there is an NVIDIA driver."""
    return bool(ctypes.util.find_library("cuda")) and import_module("ml.neural.device").on_gpu()


def engine(capability: str) -> Engine:
    return cast(Engine, import_module(f"ml.{capability}.engine"))
