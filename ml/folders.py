"""Model folders: training into one, checking it, loading it, and carrying it to another installation.

A folder holds `manifest.json`, the engine's files, and optionally `local/`. Anything that contains wording from
records goes under `local/`: it is left out of archives, and engines load without it.
"""

import hashlib
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from ml import capabilities
from ml.contract import Dataset, Json, Overrides, Predictor, Run
from ml.messages import InputError, gettext_noop

FORMAT = 1
MANIFEST = "manifest.json"
LOCAL = "local"
MAX_ARCHIVE_BYTES = 20 * 2**30
MAX_ARCHIVE_FILES = 1000
# Formats that are only ever parsed as data. Pickles, and anything else that can run code, are not among them.
DATA_SUFFIXES = {".json", ".jsonl", ".txt", ".tsv", ".safetensors"}

DAMAGED = gettext_noop("The model is damaged: %(file)s is missing, unexpected or changed.")
RUNS_CODE = gettext_noop("The model is refused because loading %(file)s could run code.")


@dataclass(frozen=True)
class Manifest:
    format: int
    capability: str
    method: str
    seed: int
    examples: int
    summary: Json
    files: dict[str, str]

    @property
    def checksum(self) -> str:
        """Identifies the model, with or without its local part."""
        return hashlib.sha256(json.dumps(self.portable().files, sort_keys=True).encode()).hexdigest()

    def portable(self) -> Manifest:
        return replace(self, files={name: sha for name, sha in self.files.items() if not name.startswith(f"{LOCAL}/")})

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, indent=1)


def train(capability: str, data: Dataset, out: Path, run: Run) -> Manifest:
    """Train a model. `out` appears whole or not at all."""
    with _staged(out) as folder:
        summary = capabilities.engine(capability).train(data, folder, run)
        manifest = Manifest(FORMAT, capability, run.method, run.seed, len(data.train), summary, _checksums(folder))
        (folder / MANIFEST).write_text(manifest.to_json(), encoding="utf-8")
        _refuse_code(folder, manifest)
    return manifest


def load(folder: Path, overrides: Overrides | None = None) -> Predictor:
    manifest = verify(folder)
    return capabilities.engine(manifest.capability).load(folder, manifest.method, overrides or Overrides())


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest(**json.loads((folder / MANIFEST).read_bytes()))
        known = manifest.format <= FORMAT and manifest.method in capabilities.METHODS.get(manifest.capability, ())
        well_formed = isinstance(manifest.files, dict) and isinstance(manifest.summary, dict)
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(DAMAGED, file=MANIFEST) from error
    if not well_formed:
        raise InputError(DAMAGED, file=MANIFEST)
    if not known:
        raise InputError(gettext_noop("The model was made by a newer release of Xinglin. Upgrade to use it."))
    return manifest


def verify(folder: Path) -> Manifest:
    manifest = read_manifest(folder)
    found = _checksums(folder)
    for name in sorted(found.keys() | manifest.files.keys()):
        if found.get(name) != manifest.files.get(name):
            raise InputError(DAMAGED, file=name)
    _refuse_code(folder, manifest)
    return manifest


def pack(folder: Path, archive: IO[bytes]) -> None:
    manifest = verify(folder).portable()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr(MANIFEST, manifest.to_json())
        for name in manifest.files:
            packed.write(folder / name, name)


def unpack(archive: Path, out: Path) -> Manifest:
    with _staged(out) as folder:
        try:
            with zipfile.ZipFile(archive) as packed:
                entries = packed.infolist()
                if len(entries) > MAX_ARCHIVE_FILES or sum(entry.file_size for entry in entries) > MAX_ARCHIVE_BYTES:
                    raise InputError(gettext_noop("A model archive may unpack to 20 GB and 1,000 files at most."))
                packed.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise InputError(gettext_noop("The file is not a model archive, or it is damaged.")) from error
        return verify(folder)


@contextmanager
def _staged(out: Path) -> Iterator[Path]:
    if out.is_file() or (out.exists() and any(out.iterdir()) and not (out / MANIFEST).exists()):
        raise InputError(gettext_noop("%(folder)s exists and is not a model folder."), folder=str(out))
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=f".{out.name}-") as scratch:
        folder = Path(scratch) / "new"
        folder.mkdir()
        yield folder
        for file in filter(Path.is_file, folder.rglob("*")):
            with file.open("rb") as written:
                os.fsync(written.fileno())
        if out.exists():
            shutil.move(out, Path(scratch) / "old")
        folder.rename(out)


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        if file != folder / MANIFEST:
            with file.open("rb") as content:
                checksums[file.relative_to(folder).as_posix()] = hashlib.file_digest(content, "sha256").hexdigest()
    return checksums


def _refuse_code(folder: Path, manifest: Manifest) -> None:
    for name in manifest.files:
        # `auto_map` in a transformers configuration names Python code to fetch and import.
        names_code = name.endswith("config.json") and b'"auto_map"' in (folder / name).read_bytes()
        if names_code or PurePosixPath(name).suffix not in DATA_SUFFIXES:
            raise InputError(RUNS_CODE, file=name)
