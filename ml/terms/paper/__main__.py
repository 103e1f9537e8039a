"""`python -m ml.terms.paper`: the paper's comparison on any set of pairs, as JSON on standard output."""

import argparse
import hashlib
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from ml.contract import Json, Progress, Run
from ml.messages import InputError
from ml.neural.pretrained import bert_name
from ml.neural.runs import with_options
from ml.terms import engine
from ml.terms.paper.comparison import compare, split
from ml.terms.paper.converters import default_scale


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m ml.terms.paper")
    parser.add_argument("--data", type=Path, action="append", required=True, metavar="DIR")
    parser.add_argument("--pooled", action="store_true", help="one model for all sets, instead of one for each")
    parser.add_argument("--all-terms", action="store_true", help="keep the standard terms below Zipf's boundary")
    parser.add_argument("--checkpoints", type=Path, metavar="DIR", help="keep them here, and resume from them")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE", help="a setting of stc-tc")
    try:
        print(json.dumps(_results(parser.parse_args(argv)), indent=1))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def _results(arguments: argparse.Namespace) -> Json:
    scale = with_options(default_scale(), dict(option.partition("=")[::2] for option in arguments.option))
    sets = {
        str(folder): split(engine.read_dataset([folder]), not arguments.all_terms, arguments.seed)
        for folder in arguments.data
    }
    results: Json = {}
    for group in [sets] if arguments.pooled else [{name: own} for name, own in sets.items()]:
        with tempfile.TemporaryDirectory() as scratch:
            # Named after the experiment, so that another one never resumes from it.
            experiment = hashlib.sha256(repr((group, scale, arguments.seed, bert_name())).encode()).hexdigest()[:16]
            checkpoints = (arguments.checkpoints or Path(scratch)) / experiment
            results |= compare(group, scale, Run("stc-tc", checkpoints, arguments.seed, _show))
    return {"scale": asdict(scale), "sets": results}


def _show(progress: Progress) -> None:
    if sys.stderr.isatty():
        print(f"{progress.done:4.0%} {progress.stage:40}", end="\r", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
