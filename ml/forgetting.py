"""Taking erased examples out of the wording that a model keeps under `local/`. Its weights stay as they are."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ml import folders
from ml.contract import Example
from ml.identifiers import mask
from ml.replies.library import INDEX, REPLIES, Library
from ml.replies.wording import sentences
from ml.simplify.prompting import EXAMPLES_FILE
from ml.terms.known import pairs_of


def keep_only(folder: Path, examples: Sequence[Example]) -> None:
    """Drop whatever did not come from `examples`. It is safe to repeat, and the model's checksum does not change."""
    manifest = folders.read_manifest(folder)
    # A case generator keeps only synthetic texts and its dictionary, and a staging model no wording at all.
    if trim := {"terms": _trim_pairs, "simplify": _trim_sentences, "replies": _trim_replies}.get(manifest.capability):
        trim(folder, examples)
        local = {name: sha for name, sha in folders._checksums(folder).items() if name.startswith(f"{folders.LOCAL}/")}
        _rewrite(folder / folders.MANIFEST, replace(manifest, files=manifest.portable().files | local).to_json())


def _trim_pairs(folder: Path, examples: Sequence[Example]) -> None:
    keys = {pair.key for pair in pairs_of(examples)}
    _filter(folder / folders.LOCAL / "pairs.json", lambda pair: pair[0] in keys)


def _trim_sentences(folder: Path, examples: Sequence[Example]) -> None:
    sources, targets = (
        "\0".join(line.get("text", "") for line in lines)
        for lines in ([example.input for example in examples], [example.target for example in examples])
    )
    _filter(folder / EXAMPLES_FILE, lambda pair: pair[0] in sources and pair[1] in targets)


def _trim_replies(folder: Path, examples: Sequence[Example]) -> None:
    if not (library := Library.load(folder)):
        return
    texts = {"".join(sentences(mask(example.target.get("text", "").strip()))) for example in examples}
    if kept := [number for number, reply in enumerate(library.replies) if reply.text in texts]:
        pairs = {text[at : at + 2] for text in texts for at in range(len(text))}
        stock = {pair: cost for pair, cost in library.stock.items() if pair in pairs}
        Library([library.replies[number] for number in kept], library.idf, library.index[:, kept], stock).save(folder)
    else:
        for name in (INDEX, REPLIES):
            (folder / name).unlink()


def _filter(file: Path, keep: Callable[[Any], bool]) -> None:
    if file.exists():
        _rewrite(file, json.dumps(list(filter(keep, json.loads(file.read_bytes()))), ensure_ascii=False))


def _rewrite(file: Path, text: str) -> None:
    scratch = file.with_name(f".{file.name}")
    scratch.write_text(text, encoding="utf-8")
    scratch.replace(file)
