"""What the speed targets are measured against: plain `transformers`, in batches, on this machine. Each runs once."""

import time
from functools import cache

BERT = "google-bert/bert-base-chinese"


@cache
def bert_terms_a_second(terms):
    import torch
    from transformers import AutoModel, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    tokenizer, model = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT).eval()
    started = time.perf_counter()
    with torch.inference_mode():
        for at in range(0, len(terms), 32):
            model(**tokenizer(list(terms[at : at + 32]), padding=True, return_tensors="pt"))
    return len(terms) / (time.perf_counter() - started)


@cache
def sentences_a_second(model, sentences):
    from tests.benchmarks.simplification import plain_generate

    generate = plain_generate(model)
    started = time.perf_counter()
    generate(sentences, beams=1)
    return len(sentences) / (time.perf_counter() - started)


@cache
def case_characters_a_second(model, topic, opening, count):
    import torch

    from ml import folders
    from tests.benchmarks.case_generation import plain

    generator = folders.load(model).generator
    torch.manual_seed(0)
    started = time.perf_counter()
    written = plain(generator, [{"topic": topic, "opening": opening}] * count, batch_size=32)
    return written / (time.perf_counter() - started)
