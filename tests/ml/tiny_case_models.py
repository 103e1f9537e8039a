"""Tiny, randomly initialised base models for the case engine, and the starter descriptions to train them on."""

from pathlib import Path

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import (
    BertConfig,
    BertForMaskedLM,
    BertTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
    PreTrainedTokenizerFast,
)

STARTER = Path(__file__).parents[2] / "clinic/starter/lung-cancer-cases.tsv"


def tiny_bert(folder):
    """Returns a value for XINGLIN_CASES_BASE."""
    characters = sorted(set(STARTER.read_text(encoding="utf-8").lower()) - set(" \t\n"))
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens), hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64
    )
    BertForMaskedLM(config).save_pretrained(folder)
    return str(folder)


def tiny_gpt2(folder):
    """Its tokens are bytes, and it sees less at once than a long description."""
    tokens = ["<|endoftext|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token=tokens[0], eos_token=tokens[0]).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokens), n_positions=96, n_embd=32, n_layer=2, n_head=2)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)
