"""A trained model's openings, copies, independence of the batch, and speed against plain `transformers.generate`."""

import argparse
import time
from collections import Counter
from pathlib import Path

import torch

from ml import folders
from ml.cases.alphabet import END, PAD
from tests.benchmarks.case_data import read


def plain(generator, lines, batch_size):
    """Sampling with the same weights and nothing else: no guards, no redraws. Returns the characters written."""
    written = 0
    for at in range(0, len(lines), batch_size):
        batch = lines[at : at + batch_size]
        prompts = [generator.alphabet.prompt(x["topic"]) + generator.alphabet.encode(x["opening"]) for x in batch]
        width = max(map(len, prompts))
        tokens = torch.tensor([[PAD] * (width - len(prompt)) + prompt for prompt in prompts])
        drawn = generator.model.generate(
            input_ids=tokens, attention_mask=tokens != PAD, do_sample=True, max_length=generator.capacity
        )[:, width:]
        written += int(((drawn != PAD) & (drawn != END)).sum())
    return written


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--count", type=int, default=128)
    parser.add_argument("--batch-size", type=int, default=32, help="for transformers.generate")
    parser.add_argument("--show", type=int, default=30)
    arguments = parser.parse_args()
    predictor = folders.load(arguments.model)
    dev = read(arguments.data, "dev")
    lines = [{"topic": d.topic, "opening": d.text[:4], "seed": d.row} for d in dev[: arguments.count]]

    started = time.process_time()
    outputs = predictor.predict(lines)
    seconds = time.process_time() - started
    texts = [output["text"] for output in outputs]
    for line, text in list(zip(lines, texts, strict=True))[: arguments.show]:
        print(line["topic"], text)
    real = "\n".join(d.text for d in dev + read(arguments.data, "train"))
    print("openings honoured:", sum(text.startswith(x["opening"]) for x, text in zip(lines, texts, strict=True)))
    print("copies, by exact search:", sum(any(t[at : at + 20] in real for at in range(len(t) - 19)) for t in texts))
    print("reasons:", dict(Counter(reason for output in outputs for reason in output["reasons"])))
    print("the same when alone:", sum(predictor.predict([lines[n]]) == [outputs[n]] for n in range(8)), "of 8")
    written = sum(len(text[4:]) for text in texts)
    print(f"engine: {len(lines)} texts, {written} characters, {seconds:.1f} CPU s", flush=True)

    torch.manual_seed(0)
    started = time.process_time()
    plain_written = plain(predictor.generator, lines, arguments.batch_size)
    plain_seconds = time.process_time() - started
    print(f"transformers.generate: {plain_written} characters, {plain_seconds:.1f} CPU s")
    by_character = (written / seconds) / (plain_written / plain_seconds)
    print(f"{plain_seconds / seconds:.1f} times as fast by text, {by_character:.1f} by character")


if __name__ == "__main__":
    main()
