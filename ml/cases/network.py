"""The generator's network: a pretrained model, cut to size and given the alphabet, and the likelihood of texts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM

from ml.cases.alphabet import END, FIRST_CHARACTER, PAD, TEXT, TOPIC, Alphabet
from ml.neural.pretrained import DEFAULT_BERT, load_model, load_tokenizer

MAX_TOKENS = 512


@dataclass(frozen=True)
class Window:
    """As much of a text as the network sees at once. The first `given` tokens are context, and are not scored."""

    tokens: list[int]
    given: int


def base_name() -> str:
    return os.environ.get("XINGLIN_CASES_BASE") or DEFAULT_BERT


def first_layers(base: str, layers: int) -> Any:
    """The base's configuration, with no more than that many layers."""
    config = load_model(base, AutoConfig)
    config.num_hidden_layers = min(layers, config.num_hidden_layers)
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[: config.num_hidden_layers]
    return config


def build(base: str, layers: int, alphabet: Alphabet) -> Any:
    config = first_layers(base, layers)
    config.is_decoder = True
    # Dropout inside attention would rule out the fused kernel.
    config.attention_probs_dropout_prob = 0.0
    model = load_model(base, AutoModelForCausalLM, config=config)
    _adopt(alphabet, model, load_tokenizer(base))
    for settings in (model.config, model.generation_config):
        settings.pad_token_id, settings.bos_token_id, settings.eos_token_id = PAD, TOPIC, END
    return model


def _adopt(alphabet: Alphabet, model: Any, tokenizer: Any) -> None:
    """Each token starts as the mean of the base's tokens for it, or at random if the base has none."""
    known = tokenizer.get_vocab()
    sources: list[list[int]] = [[] for _ in range(FIRST_CHARACTER)]
    for token in alphabet.tokens[FIRST_CHARACTER:]:
        # A byte-level vocabulary spells its bytes with Latin letters, so only Chinese is looked up directly.
        direct = token in known and token >= "\u3000"
        sources.append([known[token]] if direct else tokenizer.encode(token.lower(), add_special_tokens=False))
    for mark, names in ((TOPIC, ("cls", "bos")), (TEXT, ("sep", "bos")), (END, ("sep", "eos"))):
        found = (getattr(tokenizer, f"{name}_token_id") for name in names)
        sources[mark] = [number for number in found if number is not None][:1]

    def tables() -> list[torch.Tensor]:
        output = model.get_output_embeddings()
        return [t.data for t in (model.get_input_embeddings().weight, output.weight, output.bias) if t is not None]

    def adapted(table: torch.Tensor) -> torch.Tensor:
        rows = table.mean(0) + table.std(0) * torch.randn(len(sources), *table.shape[1:])
        for number, source in enumerate(sources):
            if source and tokenizer.unk_token_id not in source:
                rows[number] = table[source].mean(0)
        return rows

    fresh = [adapted(table) for table in tables()]
    model.resize_token_embeddings(len(sources), mean_resizing=False)
    for table, rows in zip(tables(), fresh, strict=True):
        table.copy_(rows)


def capacity(model: Any) -> int:
    # RoBERTa's family keeps two positions for itself.
    return min(MAX_TOKENS, getattr(model.config, "max_position_embeddings", MAX_TOKENS) - 2)


def windows(alphabet: Alphabet, topic: str, text: str, size: int) -> list[Window]:
    """Between them they score every token of the text, and its end, once. Later ones look back half a window."""
    prompt = alphabet.prompt(topic)[-(size // 2) :]
    body = [*alphabet.encode(text), END]
    room = size - len(prompt)
    found, done = [], 0
    while done < len(body):
        start = max(0, done - room // 2)
        found.append(Window(prompt + body[start : start + room], len(prompt) + done - start))
        done = start + room
    return found


def loss(model: Any, batch: Sequence[Window]) -> torch.Tensor:
    """The mean over the scored tokens. Padding comes last, where a causal model cannot see it."""
    tokens = pad_sequence([torch.tensor(window.tokens) for window in batch], batch_first=True).to(model.device)
    wanted = tokens.clone()
    for row, window in enumerate(batch):
        wanted[row, : window.given] = PAD
    logits = model(input_ids=tokens[:, :-1], use_cache=False).logits
    return functional.cross_entropy(logits.flatten(0, 1), wanted[:, 1:].flatten(), ignore_index=PAD)
