"""The staging engine: see `ml.contract.Engine`."""

import json
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ml.contract import Dataset, Evaluation, Example, Json, Overrides, Progress, Run
from ml.jsonl import read_jsonl
from ml.messages import InputError, gettext_noop
from ml.staging import calibration, groups, metrics
from ml.staging.case import Case, read_case
from ml.staging.cnnsad import WEIGHTS_FILE, Cnnsad
from ml.staging.predictor import DEFAULT_THRESHOLD, StagingPredictor

CALIBRATION_FILE = "calibration.json"
INPUT_KEYS = ("text", "edition", "year", "markers", "age", "smoker", "family_history")
TARGET_KEYS = ("stage", "substage", "t", "n", "m")
FEWEST_EXAMPLES = 50
FEWEST_OF_A_STAGE = 10
HELD_OUT_SHARE = 0.2

READING = gettext_noop("Reading the records")
TOO_FEW = gettext_noop("CNNSAD needs at least 50 staged records, with at least 10 in each of two stages.")
READER_ONLY = gettext_noop("There are too few staged records to train CNNSAD, so this model is the TNM reader alone.")
NOT_CALIBRATED = gettext_noop("The probabilities are presets until the model is trained on confirmed stages.")
BAD_LINE = gettext_noop("Line %(line)s of %(file)s is not a JSON object with a text and a valid stage or TNM.")

Staged = tuple[Case, str, Example]


def default_method() -> str:
    return "combined"


def read_dataset(folders: Sequence[Path]) -> Dataset:
    train = [example for folder in folders for example in read_examples(folder / "train.jsonl")]
    dev_files = [folder / "dev.jsonl" for folder in folders]
    return Dataset(train, [example for file in dev_files if file.exists() for example in read_examples(file)])


def read_examples(file: Path) -> list[Example]:
    return read_jsonl(file, _example, BAD_LINE)


def _example(row: Json) -> Example:
    target = {key: row[key] or None for key in TARGET_KEYS if key in row}
    labels_are_text = all(isinstance(value, str | None) for value in target.values())
    valid = isinstance(row["text"], str) and target and labels_are_text
    if not valid or target.get("stage") not in (None, *groups.STAGES):
        raise ValueError
    return Example({key: row[key] for key in INPUT_KEYS if key in row}, target)


def train(data: Dataset, folder: Path, run: Run) -> Json:
    staged = read_staged(data.train, run)
    counts = Counter(stage for _, stage, _ in staged)
    enough = len(staged) >= FEWEST_EXAMPLES and sum(count >= FEWEST_OF_A_STAGE for count in counts.values()) >= 2
    if run.method == "cnnsad" and not enough:
        raise InputError(TOO_FEW)
    notes = [READER_ONLY] * (run.method == "combined" and not enough) + [NOT_CALIBRATED] * (not staged)
    if run.method != "reader" and enough:
        learning, checking = _hold_out(staged, run.seed)
        predictor = _train_network(learning, checking, folder, run)
    else:
        checking = staged
        tables = [calibration.features(case.reading, None) for case, _, _ in staged]
        predictor = StagingPredictor(run.method, calibration.fit(tables, [stage for _, stage, _ in staged]))
    weights = {"weights": predictor.weights, "network_weights": predictor.network_weights}
    (folder / CALIBRATION_FILE).write_text(json.dumps(weights), encoding="utf-8")
    checking = read_staged(data.dev, run, done=(0.95, 1.0)) or checking
    outputs = [predictor.answer(case) for case, _, _ in checking]
    scored = metrics.summarise(outputs, [example.target for _, _, example in checking])
    return {"metrics": scored, "notes": notes, "stages": dict(sorted(counts.items()))}


def load(folder: Path, method: str, overrides: Overrides) -> StagingPredictor:
    saved = json.loads((folder / CALIBRATION_FILE).read_bytes())
    network = Cnnsad.load(folder) if (folder / WEIGHTS_FILE).exists() else None
    threshold = DEFAULT_THRESHOLD if overrides.threshold is None else overrides.threshold
    return StagingPredictor(method, saved["weights"], network, saved["network_weights"], threshold)


def evaluate(predictor: StagingPredictor, examples: Sequence[Example]) -> Evaluation:
    outputs = predictor.predict([example.input for example in examples])
    targets = [example.target for example in examples]
    scores = [float(metrics.is_right(output, target)) for output, target in zip(outputs, targets, strict=True)]
    return Evaluation(metrics.summarise(outputs, targets), scores, outputs)


def read_staged(examples: Sequence[Example], run: Run, done: tuple[float, float] = (0.0, 0.1)) -> list[Staged]:
    """The examples that have a text and one of the four stages."""
    staged = []
    for number, example in enumerate(examples):
        run.report(Progress(READING, done[0] + (done[1] - done[0]) * number / len(examples)))
        case, target = read_case(example.input), example.target
        by_tnm = groups.group(target.get("t"), target.get("n"), target.get("m"), case.reading.edition)
        stage = target.get("stage", groups.stage_of(by_tnm))
        if case.text and stage in groups.STAGES:
            staged.append((case, stage, example))
    return staged


def _hold_out(staged: list[Staged], seed: int) -> tuple[list[Staged], list[Staged]]:
    """The same share of each stage is kept from the network, to calibrate it on records that it has not seen."""
    learning, checking = [], []
    for stage in groups.STAGES:
        own = [each for each in staged if each[1] == stage]
        random.Random(seed).shuffle(own)
        cut = int(len(own) * HELD_OUT_SHARE)
        checking += own[:cut]
        learning += own[cut:]
    return learning, checking


def _train_network(learning: list[Staged], checking: list[Staged], folder: Path, run: Run) -> StagingPredictor:
    from ml.staging import cnnsad_training  # imports torch

    corpus = cnnsad_training.prepare([case for case, _, _ in learning], run)
    network = cnnsad_training.train(corpus, [(stage, example.target) for _, stage, example in learning], run)
    network.save(folder)
    stages = [stage for _, stage, _ in checking]
    logits = [network.logits(network.words.encode(case)) for case, _, _ in checking]
    alone = calibration.fit([calibration.features(None, each) for each in logits], stages)
    tables = [calibration.features(case.reading, each) for (case, _, _), each in zip(checking, logits, strict=True)]
    return StagingPredictor(run.method, calibration.fit(tables, stages), network, alone)
