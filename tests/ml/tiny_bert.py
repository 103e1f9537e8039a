"""A real BERT, small enough to train in a test. Point XINGLIN_BERT at the folder."""

import torch
from transformers import BertConfig, BertModel, BertTokenizer


def build_tiny_bert(folder, characters, layers=2):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(characters) - set(" \n"))]
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens), hidden_size=32, num_hidden_layers=layers, num_attention_heads=2, intermediate_size=64
    )
    BertModel(config).save_pretrained(folder)
    return folder
