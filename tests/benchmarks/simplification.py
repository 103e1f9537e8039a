"""Quality and speed of a simplification model, beside copying and beside plain `transformers.generate`.

    python -m tests.benchmarks.simplification MODEL [DATA] [--every N] [--level NAME] [--speed SENTENCES]

The ranking's weights were chosen on the odd rows of the development sets, so only even rows are scored.
"""

import argparse
import json
import re
import resource
import time
from dataclasses import replace
from pathlib import Path

from ml import folders
from ml.simplify import engine


def digits(text):
    return set(re.findall(r"[0-9]+(?:\.[0-9]+)?", text.replace(",", "")))


def quality(predictor, name, examples):
    started = time.process_time()
    scored = engine.evaluate(predictor, examples)
    invented = sum(
        bool(digits(output["text"]) - digits(example.input["text"])) and not output["flagged"]
        for example, output in zip(examples, scored.outputs, strict=True)
    )
    figures = scored.metrics | {"invented_unflagged": invented, "cpu_seconds": time.process_time() - started}
    print(name, json.dumps({key: round(value, 2) for key, value in figures.items()}), flush=True)


def speed(predictor, model, sentences):
    """The whole predictor, with its ranking and checks, against decoding alone."""
    from transformers import AutoModelForSeq2SeqLM

    from ml.neural import pretrained
    from ml.simplify import pairs, rewriting

    started = time.process_time()
    predictor.predict([{"text": sentence} for sentence in sentences])
    ours = len(sentences) / (time.process_time() - started)
    network = (model / rewriting.NETWORK).resolve()
    tokenizer, plain = pretrained.load_tokenizer(network), pretrained.load_model(network, AutoModelForSeq2SeqLM)
    prompts = [pairs.prompt(rewriting.STYLES["plain"].controls, sentence) for sentence in sentences]
    started = time.process_time()
    for at in range(0, len(prompts), 8):
        batch = tokenizer(prompts[at : at + 8], padding=True, return_tensors="pt")
        plain.generate(**batch, num_beams=rewriting.WIDTH, max_new_tokens=160)
    theirs = len(sentences) / (time.process_time() - started)
    print(f"sentences a CPU second: {ours:.2f} against {theirs:.2f}, {ours / theirs:.1f} times")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--every", type=int, default=1, help="score only every Nth of the even rows")
    parser.add_argument("--level", default="plain")
    parser.add_argument("--speed", type=int, default=0, metavar="SENTENCES")
    arguments = parser.parse_args()
    predictor = folders.load(arguments.model)
    print(f"loaded after {time.process_time():.1f} CPU seconds")
    sentences = []
    for name in ("plaba", "cochrane"):
        examples = engine.read_examples(arguments.data / "simplify" / name / "dev.jsonl")[1 :: 2 * arguments.every]
        quality(predictor, name, [replace(e, input=e.input | {"level": arguments.level}) for e in examples])
        sentences += [example.input["text"] for example in examples]
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
    if arguments.speed:
        speed(predictor, arguments.model, sentences[:: max(len(sentences) // arguments.speed, 1)][: arguments.speed])


if __name__ == "__main__":
    main()
