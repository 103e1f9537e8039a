"""Held-out perplexity against the size of the expansion, on a small sample and with equally many training steps."""

import argparse
import random
import tempfile
import time
from pathlib import Path

from ml.cases.corpus import clean
from ml.cases.searcher import expand
from ml.cases.training import Recipe, train_generator
from ml.contract import Run
from ml.segmentation import load_segmenter
from tests.benchmarks.case_data import read


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--descriptions", type=int, default=200)
    parser.add_argument("--layers", type=int, default=1)
    parser.add_argument("--passes", type=int, default=4)
    parser.add_argument("--sizes", type=float, nargs="+", default=[0, 0.5, 1.5, 3])
    arguments = parser.parse_args()
    real = random.Random(0).sample(clean(read(arguments.data, "train")).kept, arguments.descriptions)
    held_out = read(arguments.data, "dev")[:75]
    for size in arguments.sizes:
        started = time.process_time()
        reworded = expand(real, load_segmenter(), size, seed=0)
        with tempfile.TemporaryDirectory() as scratch:
            recipe = Recipe(arguments.layers, size, arguments.passes)
            _, perplexity = train_generator(real, reworded, held_out, recipe, Run("small", Path(scratch)))
        seconds = time.process_time() - started
        print(f"expansion {size}: {len(reworded)} added, perplexity {perplexity:.2f}, {seconds:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
