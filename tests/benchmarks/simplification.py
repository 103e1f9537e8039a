"""Quality and speed of a simplification model, beside copying and beside plain `transformers.generate`.

    python -m tests.benchmarks.simplification MODEL [DATA] [--every N] [--level NAME] [--speed SENTENCES]

The control words and the ranking were chosen on the odd rows of the development sets, so only even rows are scored.
"""

import argparse
import json
import re
import resource
import time
from dataclasses import replace
from functools import partial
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


def rate(function, sentences):
    started = time.process_time()
    function(sentences)
    return f"{len(sentences) / (time.process_time() - started):.1f}"


def prompted(sentences):
    from ml.simplify import pairs, rewriting

    return [pairs.prompt(rewriting.STYLES["plain"].controls[0], sentence) for sentence in sentences]


def plain_generate(model):
    """A function that runs the same weights through `transformers.generate`, with no checks and no second try."""
    from transformers import AutoModelForSeq2SeqLM

    from ml.neural import pretrained
    from ml.simplify import rewriting

    network = (model / rewriting.NETWORK).resolve()
    tokenizer, plain = pretrained.load_tokenizer(network), pretrained.load_model(network, AutoModelForSeq2SeqLM)

    def generate(sentences, beams):
        for at in range(0, len(sentences), 8):
            batch = tokenizer(prompted(sentences[at : at + 8]), padding=True, return_tensors="pt")
            plain.generate(**batch, num_beams=beams, max_new_tokens=160)

    return generate


def speed(predictor, model, sentences):
    generate, prompts = plain_generate(model), prompted(sentences)
    print("sentences a CPU second")
    for name, beams in (("greedy", 1), ("beam", 4)):
        ours = rate(partial(predictor.writer.decoder.decode, decoding=name), prompts)
        print(f"  {name}: CTranslate2 {ours}, generate {rate(partial(generate, beams=beams), sentences)}", flush=True)
    print("  the whole predictor:", rate(predictor.predict, [{"text": sentence} for sentence in sentences]))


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
