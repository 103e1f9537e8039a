"""BERT cut in two for short texts: frozen lower layers, whose output is cached, and upper layers that train."""

import copy
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from cachetools import LRUCache
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from ml.messages import gettext_noop
from ml.neural import checkpoints, pretrained
from ml.neural.device import device
from ml.neural.inference import through_cache

# A cached token takes 1.5 kB at BERT-base's width.
TRAINING_CACHE_TOKENS = 1_000_000
SERVING_CACHE_TOKENS = 50_000

READING = gettext_noop("Reading the terms with BERT")
TRAINING = gettext_noop("Training BERT")


class Layers(nn.Module):
    """Transformer blocks that spend nothing on padding outside attention, so a batch may mix lengths."""

    def __init__(self, blocks: Iterable[nn.Module]) -> None:
        super().__init__()
        self.blocks: Any = nn.ModuleList(blocks)

    def forward(self, texts: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """From one (tokens, width) tensor per text to (texts, tokens, width), and the mask of real tokens."""
        mask = pad_sequence([text.new_ones(len(text), dtype=torch.bool) for text in texts], batch_first=True)
        mask = mask.to(device())
        packed = torch.cat(list(texts)).to(device(), torch.float32)
        for block in self.blocks:
            attention = block.attention.self
            query, key, value = (
                _padded(project(packed), mask).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
                for project in (attention.query, attention.key, attention.value)
            )
            dropout = attention.dropout.p if self.training else 0.0
            attended = scaled_dot_product_attention(query, key, value, mask[:, None, None], dropout_p=dropout)
            packed = block.feed_forward_chunk(block.attention.output(attended.transpose(1, 2)[mask].flatten(1), packed))
        return _padded(packed, mask), mask


class SplitBert:
    """The frozen part: tokenizer, embeddings and all but the top `trained` layers. Many models may share one."""

    def __init__(self, tokenizer: Any, bert: Any, trained: int, cache_tokens: int) -> None:
        self.tokenizer = tokenizer
        self.bert = bert.requires_grad_(False).eval().to(device())
        self.width: int = bert.config.hidden_size
        self.frozen_layers = max(len(bert.encoder.layer) - trained, 0)
        self._lower = Layers(bert.encoder.layer[: self.frozen_layers]).eval()
        self._cache: LRUCache[str, Tensor] = LRUCache(cache_tokens, getsizeof=len)

    @classmethod
    def from_base(cls, texts: Iterable[str], layers: int, trained: int) -> SplitBert:
        """The first `layers` of the base model, with the characters of `texts` that it lacks."""
        name = pretrained.bert_name()
        tokenizer, bert = pretrained.load_tokenizer(name), pretrained.load_model(name)
        bert.encoder.layer = bert.encoder.layer[:layers]
        bert.config.num_hidden_layers = len(bert.encoder.layer)
        pretrained.add_characters(tokenizer, bert, texts)
        return cls(tokenizer, bert, trained, TRAINING_CACHE_TOKENS)

    @classmethod
    def load(cls, folder: Path, trained: int) -> SplitBert:
        tokenizer, bert = pretrained.load_tokenizer(folder.resolve()), pretrained.load_model(folder.resolve())
        return cls(tokenizer, bert, trained, SERVING_CACHE_TOKENS)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self.bert.save_pretrained(folder)

    def new_upper(self) -> Layers:
        """A copy of the pretrained upper layers, to train."""
        return Layers(copy.deepcopy(self.bert.encoder.layer[self.frozen_layers :])).requires_grad_(True)

    def states(self, texts: Sequence[str], progress: Callable[[float], None] = lambda done: None) -> list[Tensor]:
        """What the lower layers make of each text, with [CLS] and [SEP]. Callers keep input within BERT's length."""
        return through_cache(self._cache, self._compute, texts, progress)

    def _compute(self, texts: list[str]) -> list[Tensor]:
        limit = self.bert.config.max_position_embeddings
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt").to(
            device()
        )
        lengths = tokens.attention_mask.sum(1).tolist()
        embedded = self.bert.embeddings(tokens.input_ids)
        states, _ = self._lower([text[:length] for text, length in zip(embedded, lengths, strict=True)])
        return [text[:length].to("cpu", torch.float16) for text, length in zip(states, lengths, strict=True)]


def mean_of_tokens(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def save_learnt(model: nn.Module, file: Path) -> None:
    save_file({name: tensor.cpu().contiguous() for name, tensor in checkpoints.learnt(model).items()}, file)


def load_learnt(model: nn.Module, file: Path) -> None:
    checkpoints.put(model, load_file(file))
    model.to(device()).eval()


def _padded(packed: Tensor, mask: Tensor) -> Tensor:
    return packed.new_zeros(*mask.shape, packed.shape[-1]).index_put((mask,), packed)
