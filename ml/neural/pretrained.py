"""Pretrained base models, by Hugging Face name or from a folder."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AddedToken, AutoModel, AutoTokenizer
from transformers.utils import logging

from ml.messages import InputError, gettext_noop

DEFAULT_BERT = "google-bert/bert-base-chinese"

UNAVAILABLE = gettext_noop(
    "The base model %(name)s is not on this computer and could not be downloaded. "
    "Copy its folder here, with weights in safetensors format, and give that folder as the base model."
)

# Standard error carries our own progress. Loading a model without its unused heads or layers is intended.
logging.disable_progress_bar()
logging.set_verbosity_error()


def bert_name() -> str:
    return os.environ.get("XINGLIN_BERT") or DEFAULT_BERT


def load_tokenizer(name: str | Path) -> Any:
    return _load(AutoTokenizer, name)


def load_model(name: str | Path, kind: Any = AutoModel, **config: Any) -> Any:
    """`kind` is a transformers class. `config` overrides its configuration: `num_hidden_layers=4` keeps four layers."""
    return _load(kind, name, use_safetensors=True, dtype=torch.float32, **config)


def add_characters(tokenizer: Any, model: Any, texts: Iterable[str]) -> list[str]:
    """Give the Chinese characters that a BERT tokenizer lacks (溲, 瘕, 腠) tokens of their own, and return them.

    Each starts as the unknown token plus noise, so they differ from one another even if embeddings stay frozen.
    """
    known = tokenizer.get_vocab()
    characters = {character for text in texts for character in text}
    missing = sorted(c for c in characters if c not in known and unicodedata.name(c, "").startswith("CJK UNIFIED"))
    if missing:
        tokenizer.add_tokens([AddedToken(character, normalized=False) for character in missing])
        embeddings = model.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight.data
        noise = torch.randn(len(missing), embeddings.shape[1], generator=torch.Generator().manual_seed(0))
        fresh = embeddings[tokenizer.unk_token_id] + noise.to(embeddings) * embeddings[: len(known)].std()
        embeddings[tokenizer.convert_tokens_to_ids(missing)] = fresh
    return missing


def _load(kind: Any, name: str | Path, **arguments: Any) -> Any:
    """The copy on this computer comes first, so that an intranet never waits for the hub."""
    for local_only in (True,) if Path(name).is_absolute() else (True, False):
        try:
            return kind.from_pretrained(str(name), local_files_only=local_only, trust_remote_code=False, **arguments)
        except (OSError, ValueError, SafetensorError) as error:
            cause = error
    raise InputError(UNAVAILABLE, name=str(name)) from cause
