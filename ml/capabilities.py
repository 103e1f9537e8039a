"""The capabilities and their methods. Importing this loads no engine."""

from importlib import import_module
from typing import cast

from ml.contract import Engine
from ml.messages import gettext_noop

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
    },
    "staging": {
        "combined": gettext_noop("the TNM reader with CNNSAD"),
        "reader": gettext_noop("the TNM reader alone"),
        "cnnsad": gettext_noop("the paper's model alone"),
    },
}


def engine(capability: str) -> Engine:
    return cast(Engine, import_module(f"ml.{capability}.engine"))
