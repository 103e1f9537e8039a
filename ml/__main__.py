"""`python -m ml`: the engines that the workers run, from the command line."""

import argparse
import json
import shutil
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

from ml import capabilities, folders
from ml.contract import Json, Progress, Run
from ml.messages import InputError, gettext_noop

BATCH_LINES = 4096


def main() -> int:
    arguments = _parser().parse_args()
    try:
        arguments.command(arguments)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m ml")
    commands = parser.add_subparsers(required=True)

    train = commands.add_parser("train", help="train a model into a folder")
    train.add_argument("capability", choices=capabilities.METHODS)
    train.add_argument("--data", type=Path, action="append", required=True, metavar="DIR")
    train.add_argument("--out", type=Path, required=True, metavar="MODEL")
    train.add_argument("--method", help="; ".join(f"{c}: {', '.join(m)}" for c, m in capabilities.METHODS.items()))
    train.add_argument("--seed", type=int, default=0)
    train.add_argument("--option", action="append", default=[], metavar="NAME=VALUE", help="a setting of the method")
    train.add_argument("--knowledge", metavar="FILE", help="replies: triples of head, relation and tail")
    train.add_argument("--acts", metavar="FILE", help="replies: utterances with act labels")
    train.set_defaults(command=_train)

    predict = commands.add_parser("predict", help="JSON Lines in on standard input, JSON Lines out")
    predict.add_argument("--model", type=Path, required=True)
    predict.set_defaults(command=_predict)

    evaluate = commands.add_parser("evaluate", help="score a model on a labelled file")
    evaluate.add_argument("--model", type=Path, required=True)
    evaluate.add_argument("--data", type=Path, required=True, metavar="FILE")
    evaluate.set_defaults(command=_evaluate)

    agreement = commands.add_parser("agreement", help="agreement between raters, from a table of item, rater, rating")
    agreement.add_argument("file", type=Path)
    agreement.set_defaults(command=_agreement)
    return parser


def _train(arguments: argparse.Namespace) -> None:
    engine = capabilities.engine(arguments.capability)
    method = arguments.method or engine.default_method()
    methods = capabilities.METHODS[arguments.capability]
    if method not in methods:
        raise InputError(gettext_noop("Choose one of these methods: %(methods)s."), methods=", ".join(methods))
    started = last_printed = time.monotonic()
    last_stage = ""

    def report(progress: Progress) -> None:
        nonlocal last_printed, last_stage
        now = time.monotonic()
        if progress.stage != last_stage or now - last_printed > 5:
            loss = "" if progress.loss is None else f", loss {progress.loss:.4f}"
            print(f"{now - started:5.0f} s {progress.done:4.0%} {progress.stage}{loss}", file=sys.stderr)
            last_printed, last_stage = now, progress.stage

    data = engine.read_dataset(arguments.data)
    options = dict(option.partition("=")[::2] for option in arguments.option)
    options |= {name: file for name in ("knowledge", "acts") if (file := getattr(arguments, name))}
    out = arguments.out.resolve()
    checkpoints = out.with_name(f".{out.name}.checkpoints")
    # What an interrupted command left may come from other data.
    shutil.rmtree(checkpoints, ignore_errors=True)
    checkpoints.mkdir(parents=True)
    try:
        folders.train(arguments.capability, data, out, Run(method, checkpoints, arguments.seed, report, options))
    finally:
        shutil.rmtree(checkpoints)


def _predict(arguments: argparse.Namespace) -> None:
    predictor = folders.load(arguments.model)
    inputs = _read_inputs(sys.stdin.buffer)
    while batch := list(islice(inputs, BATCH_LINES)):
        for output in predictor.predict(batch):
            _print(output)
        sys.stdout.buffer.flush()


def _read_inputs(lines: IO[bytes]) -> Iterator[Json]:
    """A line that is not a JSON object becomes an empty input, which engines flag, so outputs stay aligned."""
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            parsed = json.loads(line)
        except ValueError, RecursionError:
            parsed = None
        if not isinstance(parsed, dict):
            print(f"line {number} is not a JSON object in UTF-8", file=sys.stderr)
        yield parsed if isinstance(parsed, dict) else {}


def _evaluate(arguments: argparse.Namespace) -> None:
    engine = capabilities.engine(folders.read_manifest(arguments.model).capability)
    examples = engine.read_examples(arguments.data)
    _print(engine.evaluate(folders.load(arguments.model), examples).metrics)


def _agreement(arguments: argparse.Namespace) -> None:
    from ml.agreement import report_file  # statsmodels takes a second to import

    _print(report_file(arguments.file))


def _print(value: Json) -> None:
    sys.stdout.buffer.write(json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n")


if __name__ == "__main__":
    sys.exit(main())
