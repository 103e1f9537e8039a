"""Writers take turns at SQLite.

Left alone, each sleeps longer the longer it has waited, so one reviewer can wait for seconds while others overtake her.
"""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


def take_turns(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: dict[str, Any]) -> Any:
    """Only the first in line asks SQLite for its lock. The others wait in the kernel, on the database's folder."""
    database = context["connection"]
    if database.connection.in_transaction or not sql.startswith(WRITES):
        return execute(sql, parameters, many, context)
    line = os.open(Path(database.settings_dict["NAME"]).parent, os.O_RDONLY)
    try:
        fcntl.flock(line, fcntl.LOCK_EX)
        return execute(sql, parameters, many, context)
    finally:
        os.close(line)
