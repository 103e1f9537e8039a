"""The capabilities and their methods. Importing this loads no engine."""

from importlib import import_module
from typing import cast

from ml.contract import Engine

METHODS = {
    "terms": ("fast", "accurate", "stc-tc"),
    "cases": ("small", "scpm"),
    "staging": ("combined", "reader", "cnnsad"),
}


def engine(capability: str) -> Engine:
    return cast(Engine, import_module(f"ml.{capability}.engine"))
