"""Files under the data folder. Rows hold paths relative to it, so the folder can be moved."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File

from ml import tables


def data_path(relative: str) -> Path:
    return settings.DATA_DIR / relative


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def base_name(file: File) -> str:
    return Path(file.name or "").name


def store(file: File, suffix: str) -> str:
    relative = f"uploads/{uuid.uuid4().hex}{suffix}"
    with written_whole(data_path(relative)) as scratch, scratch.open("wb") as out:
        shutil.copyfileobj(file, out)
    return relative


def store_sheet(file: File) -> str:
    """Keep a spreadsheet that passes the quick checks, under a name of our own."""
    suffix = Path(base_name(file)).suffix.lower()
    relative = store(file, suffix if suffix in tables.SUFFIXES else ".unknown")
    try:
        tables.check_file(data_path(relative))
    except Exception:
        data_path(relative).unlink()
        raise
    return relative
