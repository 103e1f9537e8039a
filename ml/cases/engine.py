"""The case engine: clean, expand, train the generator, and fingerprint the records for the guards."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from ml.cases import language_model, network, report
from ml.cases.corpus import Description, clean, read_descriptions, read_words, tidy
from ml.cases.fingerprints import Fingerprints
from ml.cases.generator import Generator, perplexity
from ml.cases.guards import Guard
from ml.cases.ngrams import pad
from ml.cases.predictor import CasePredictor
from ml.cases.searcher import expand
from ml.cases.training import Recipe, train_generator
from ml.contract import Dataset, Evaluation, Example, Json, Overrides, Progress, Run, Term
from ml.folders import LOCAL
from ml.jsonl import read_jsonl
from ml.messages import InputError, gettext_noop
from ml.neural.device import on_gpu
from ml.segmentation import GENERAL, MEDICINE, Dictionary, load_segmenter

MIN_DESCRIPTIONS = 10
FEW_DESCRIPTIONS = 300
MAX_HELD_OUT = 200
# Discovered words come from records.
WORDS_FILE = f"{LOCAL}/words.json"

CLEANING = gettext_noop("Cleaning the descriptions")
EXPANDING = gettext_noop("Rewording descriptions to expand the sample")
SAVING = gettext_noop("Saving the generator")
FEW = gettext_noop("It learnt from fewer than 300 descriptions, so expect clumsy texts.")
NOT_EXPANDED = gettext_noop("The sample was not expanded, so training used no word segmentation model.")
OTHER_SEGMENTER = gettext_noop("Words were segmented with the pkuseg model that this installation has chosen.")
SEGMENTERS = {
    MEDICINE: gettext_noop("Words were segmented with pkuseg's medicine model."),
    GENERAL: gettext_noop("Words were segmented with pkuseg's general model, not its medicine model."),
}


def default_method() -> str:
    return "scpm" if on_gpu() else "small"


def read_dataset(folders: Sequence[Path]) -> Dataset:
    """Each folder has train.jsonl, and may have dev.jsonl and dictionary.txt. Folders are pooled."""

    def present(name: str) -> list[Path]:
        return [folder / name for folder in folders if (folder / name).exists()]

    return Dataset(
        train=[example for folder in folders for example in read_examples(folder / "train.jsonl")],
        dev=[example for file in present("dev.jsonl") for example in read_examples(file)],
        vocabulary=[Term(word) for file in present("dictionary.txt") for word in read_words(file)],
    )


def read_examples(file: Path) -> list[Example]:
    """JSON Lines of `text` and an optional `topic`, or a table with those columns."""
    if file.suffix.lower() != ".jsonl":
        return [Example({"topic": d.topic}, {"text": d.text}) for d in read_descriptions(file)]
    bad_line = gettext_noop("Line %(line)s of %(file)s is not a JSON object in UTF-8 with a text.")
    return read_jsonl(file, _example, bad_line)


def _example(row: Json) -> Example:
    # Adding to "" refuses anything that is not text.
    return Example({"topic": "" + (row.get("topic") or "")}, {"text": "" + row["text"]})


def train(data: Dataset, folder: Path, run: Run) -> Json:
    run.report(Progress(CLEANING, 0.0))
    # Held-out descriptions come first, so that of two equal ones it is the training side's that is dropped.
    everything = _descriptions([*data.dev, *data.train])
    Guard.of(description.text for description in everything).fingerprints.save(folder)
    if run.method == "endpoint":
        return language_model.save(data, folder, run)
    recipe = Recipe.of(run)
    cleaned = clean(everything)
    real, held_out = _split(cleaned.kept, len(data.dev))
    words = _words(data.vocabulary)

    notes = [FEW] if len(real) < FEW_DESCRIPTIONS else []
    reworded, segmenter = [], None
    if recipe.expansion:
        run.report(Progress(EXPANDING, 0.01))
        segmenter = load_segmenter(words)
        notes.append(SEGMENTERS.get(segmenter.model, OTHER_SEGMENTER))
        reworded = expand(
            real,
            segmenter,
            recipe.expansion,
            run.seed,
            lambda done: run.report(Progress(EXPANDING, 0.01 + 0.04 * done)),
        )
    else:
        notes.append(NOT_EXPANDED)
    generator, best = train_generator(real, reworded, held_out, recipe, run, (0.05, 0.99))

    run.report(Progress(SAVING, 0.99))
    generator.save(folder)
    (folder / LOCAL).mkdir()
    (folder / WORDS_FILE).write_text(json.dumps(words, ensure_ascii=False), encoding="utf-8")
    baseline = perplexity([generator.trigrams.log_likelihood(pad(d.text)) for d in held_out], held_out)
    metrics = {
        "perplexity": best,
        "baseline_perplexity": baseline,
        "descriptions": len(real),
        "held_out": len(held_out),
        "dropped": len(cleaned.dropped),
        "masked": len(cleaned.masked),
        "reworded": len(reworded),
        "layers": generator.model.config.num_hidden_layers,
    }
    base = Path(network.base_name()).name
    return {"metrics": metrics, "notes": notes, "base": base, "segmenter": segmenter.model if segmenter else None}


def load(folder: Path, method: str, overrides: Overrides) -> CasePredictor:
    words = []
    if overrides.vocabulary is not None:
        words = _words(overrides.vocabulary)
    elif (folder / WORDS_FILE).exists():
        words = json.loads((folder / WORDS_FILE).read_bytes())
    writer = language_model.LanguageModel(folder) if method == "endpoint" else Generator.load(folder)
    return CasePredictor(writer, Guard(Fingerprints.load(folder)), Dictionary(words))


def evaluate(predictor: CasePredictor, examples: Sequence[Example]) -> Evaluation:
    if not examples:
        raise InputError(gettext_noop("There are no descriptions to evaluate the model on."))
    if not isinstance(predictor.generator, Generator):
        return Evaluation({}, [], [])  # Its openings would come from records, and it gives no likelihoods.
    return report.evaluate(
        predictor,
        predictor.generator,
        [Description(d.row, tidy(d.topic), tidy(d.text)) for d in _descriptions(examples)],
    )


def _descriptions(examples: Iterable[Example]) -> list[Description]:
    return [Description(row, e.input.get("topic") or "", e.target["text"]) for row, e in enumerate(examples)]


def _words(vocabulary: Iterable[Term]) -> list[str]:
    return sorted({word for term in vocabulary for word in (term.term, *term.synonyms)})


def _split(kept: list[Description], dev_rows: int) -> tuple[list[Description], list[Description]]:
    """Without held-out descriptions, a tenth is set aside, the same ones whatever the order."""
    if len(kept) - sum(description.row < dev_rows for description in kept) < MIN_DESCRIPTIONS:
        message = gettext_noop("Training needs at least %(least)s usable descriptions.")
        raise InputError(message, least=MIN_DESCRIPTIONS)
    shuffled = sorted(kept, key=lambda description: hashlib.sha256(description.text.encode()).digest())
    if dev := [description for description in shuffled if description.row < dev_rows]:
        return [description for description in shuffled if description.row >= dev_rows], dev[:MAX_HELD_OUT]
    count = min(MAX_HELD_OUT, len(shuffled) // 10)
    return shuffled[count:], shuffled[:count]
