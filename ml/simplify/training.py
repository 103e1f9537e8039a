"""Training the method `t5`: its settings, its stages, and the sweep over hyperparameters."""

import json
import math
import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from transformers import AutoModelForSeq2SeqLM

from ml.contract import Dataset, Example, Json, Progress, Run
from ml.messages import InputError, gettext_noop
from ml.neural import pretrained
from ml.neural.runs import UNKNOWN_OPTION, part_of
from ml.simplify import pairs
from ml.simplify.corpus import sentence_pairs
from ml.simplify.decoding import DECODINGS
from ml.simplify.evaluation import evaluate
from ml.simplify.finetuning import SCHEDULES, Hyperparameters, fine_tune
from ml.simplify.pairs import Pair
from ml.simplify.predictor import Simplifier
from ml.simplify.rewriting import NETWORK, SETTINGS_FILE, T5Writer

DEFAULT_T5 = "google-t5/t5-small"
# A hospital's corrections are few, so they are seen more often, in smaller steps.
CORRECTION_PASSES = 3
CORRECTION_RATE = 3e-4
FEWEST_FOR_A_NEW_MODEL = 1000
TRIAL_EXAMPLES = 100
CHOICES = {"select": ("sari", "anti-parroting"), "decoding": tuple(DECODINGS), "schedule": tuple(SCHEDULES)}

PREPARING = gettext_noop("Choosing the training pairs")
NOTHING_TO_LEARN = gettext_noop(
    "T5 learns from English sentences that were reworded, and there are none to learn from."
)
FEW_PAIRS = gettext_noop("T5 saw under 1,000 pairs, which is too few. Import a trained model and retrain that instead.")
BAD_VALUE = gettext_noop("The setting %(name)s has a value that cannot be used. For example: %(example)s.")


@dataclass(frozen=True)
class Settings(Hyperparameters):
    """What `--option` can change. `trials` above 0 runs a sweep, each trial on `trial_pairs` pairs."""

    pairs: int = 10_000
    trials: int = 0
    trial_pairs: int = 1000
    select: str = "sari"
    decoding: str = "greedy"


def train(data: Dataset, folder: Path, run: Run) -> Json:
    previous = Path(run.options.get("previous", folder))
    continuing = (previous / NETWORK).is_dir()
    settings = _read_settings(Settings(learning_rate=CORRECTION_RATE) if continuing else Settings(), run.options)
    base = str((previous / NETWORK).resolve()) if continuing else os.environ.get("XINGLIN_T5") or DEFAULT_T5
    run.report(Progress(PREPARING, 0))
    stages = _stages(data.train)
    if not any(stages):
        raise InputError(NOTHING_TO_LEARN)
    (folder / SETTINGS_FILE).write_text(json.dumps({"decoding": settings.decoding}), encoding="utf-8")
    # Checkpoints leave out frozen weights, so they fit only the base that they started from.
    run = replace(run, checkpoints=run.checkpoints / (previous.name if continuing else "base"))

    trials: list[Json] = []
    if settings.trials:
        settings, trials = _sweep(base, data, settings, folder, part_of(run, 0, 0.5))
    scheduled = pairs.schedule(stages, settings.pairs, run.seed)
    _fit(base, scheduled, settings, folder, part_of(run, 0.5 if trials else 0, 0.98))
    sizes = [len(stage) for stage in scheduled]
    notes = [FEW_PAIRS] * (not continuing and sum(sizes) < FEWEST_FOR_A_NEW_MODEL)
    return {"notes": notes, "stages": sizes, "settings": asdict(settings), "trials": trials}


def _stages(examples: Sequence[Example]) -> list[list[Pair]]:
    """Examples with no stage are the hospital's corrections."""
    stages = []
    for stage, members in groupby(examples, lambda example: example.input.get("stage")):
        usable = [pair for texts in sentence_pairs(list(members)) if (pair := pairs.cleaned(*texts))]
        stages.append(usable * (CORRECTION_PASSES if stage is None else 1))
    return stages


def _fit(base: str, stages: list[list[Pair]], settings: Settings, folder: Path, run: Run) -> None:
    tokenizer, model = pretrained.load_tokenizer(base), pretrained.load_model(base, AutoModelForSeq2SeqLM)
    # Saved first too, so that a model which cannot be run is refused before the wait and not after it.
    for part in (tokenizer, model):
        part.save_pretrained(folder / NETWORK)
    T5Writer(folder)
    fine_tune(model, tokenizer, stages, settings, run)
    model.save_pretrained(folder / NETWORK)


def _sweep(base: str, data: Dataset, settings: Settings, folder: Path, run: Run) -> tuple[Settings, list[Json]]:
    """The best settings, and every trial. Trials are scored on training examples that they did not see."""
    import optuna

    count = len(data.train)
    held = set(random.Random(run.seed).sample(range(count), min(TRIAL_EXAMPLES, math.ceil(count / 5))))
    learning = _stages([example for index, example in enumerate(data.train) if index not in held])
    if not any(learning):
        raise InputError(NOTHING_TO_LEARN)
    stages = pairs.schedule(learning, settings.trial_pairs, run.seed)

    def objective(trial: optuna.Trial) -> float:
        suggested = replace(
            settings,
            learning_rate=trial.suggest_float("learning_rate", 5e-5, 2e-3, log=True),
            schedule=trial.suggest_categorical("schedule", list(SCHEDULES)),
            warm_up_steps=trial.suggest_int("warm_up_steps", 0, 50),
            weight_decay=trial.suggest_float("weight_decay", 0, 0.1),
            label_smoothing=trial.suggest_float("label_smoothing", 0, 0.2),
        )
        part = part_of(run, trial.number / settings.trials, (trial.number + 1) / settings.trials)
        _fit(base, stages, suggested, folder, replace(part, checkpoints=run.checkpoints / f"trial-{trial.number}"))
        scored = evaluate(Simplifier(T5Writer(folder)), [data.train[index] for index in sorted(held)]).metrics
        return scored["sari"] * (1 - scored["jaccard"] / 2 if settings.select == "anti-parroting" else 1)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=run.seed))
    study.optimize(objective, n_trials=settings.trials)
    return replace(settings, **study.best_params), [trial.params | {"score": trial.value} for trial in study.trials]


def _read_settings(defaults: Settings, options: Mapping[str, str]) -> Settings:
    values: dict[str, Any] = asdict(defaults)
    for name in options.keys() - {"previous"}:
        if name not in values:
            raise InputError(UNKNOWN_OPTION, name=name, names=", ".join(field.name for field in fields(defaults)))
        try:
            value = type(values[name])(options[name])
            least, limit = "pairs" in name, 1 if isinstance(value, float) else math.inf
            usable = value in CHOICES[name] if name in CHOICES else least <= value < limit
        except ValueError:
            usable = False
        if not usable:
            raise InputError(BAD_VALUE, name=name, example=", ".join(CHOICES.get(name, [str(values[name])])))
        values[name] = value
    return Settings(**values)
