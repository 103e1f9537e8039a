"""Training, loading and scoring reply drafting. Only the method `combined` imports torch."""

import json
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from statistics import fmean

from ml import endpoint, tables
from ml.contract import Dataset, Evaluation, Example, Json, Overrides, Progress, Run
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.replies import metrics
from ml.replies.acts import ActModel, action_of, guess_action, read_acts
from ml.replies.dialogue import ACTIONS, DOCTOR, Turn, read_exchanges, read_turns
from ml.replies.knowledge import STARTER, MemoryGraph, Triple, read_triples
from ml.replies.library import Exchange, Library
from ml.replies.predictor import ReplyPredictor, grounding_of

GRAPH = "graph.json"
MAX_REPLIES = 50_000
MIN_FOR_NETWORK = 20
HELD_OUT_ONE_IN, MAX_HELD_OUT = 20, 600
READING = gettext_noop("Reading the consultations")


def default_method() -> str:
    return "combined"


def read_dataset(folders: Sequence[Path]) -> Dataset:
    train = [example for folder in folders for example in read_exchanges(folder / "train.jsonl")]
    dev_files = [file for folder in folders if (file := folder / "dev.jsonl").exists()]
    return Dataset(train, [example for file in dev_files for example in read_exchanges(file)])


def read_examples(file: Path) -> list[Example]:
    """Dialogues, or a table of utterances and their acts."""
    if file.suffix.lower() not in tables.SUFFIXES:
        return read_exchanges(file)
    return [Example(turn._asdict(), {"label": label}) for turn, label in zip(*read_acts(file), strict=True)]


def train(data: Dataset, folder: Path, run: Run) -> Json:
    if run.method == "endpoint":
        endpoint.save(folder, run.options)
    run.report(Progress(READING, 0))
    triples = read_triples(Path(run.options.get("knowledge", STARTER)))
    (folder / GRAPH).write_text(json.dumps(triples, ensure_ascii=False), encoding="utf-8")
    acts, utterances = None, []
    if "acts" in run.options:
        utterances, labels = read_acts(Path(run.options["acts"]))
        acts = ActModel.train(utterances, labels, run)
        acts.save(folder)

    usable = list(_usable(data.train[-MAX_REPLIES:], run))
    exchanges = _exchanges(usable, acts)
    if exchanges:
        Library.of(exchanges).save(folder)
    summary: Json = {"metrics": {"replies": len(exchanges)}, "notes": []}
    if run.method == "combined" and len(exchanges) < MIN_FOR_NETWORK:
        summary["notes"].append(gettext_noop("There are fewer than 20 replies, so the dialogue model was not trained."))
    elif run.method == "combined":
        from ml.replies.paper.generator import Generator
        from ml.replies.paper.scenes import scene

        graph, given_dev = MemoryGraph(triples), list(_usable(data.dev, run))
        learnt, dev = [], []
        both = zip(usable + given_dev, exchanges + _exchanges(given_dev, acts), strict=True)
        spoken: dict[str, None] = {}
        for number, ((example, _, _), (turns, reply, action)) in enumerate(both):
            run.report(Progress(READING, 0.05 + 0.05 * number / (len(usable) + len(given_dev))))
            seen = scene(turns, grounding_of(example.input, turns, graph), reply, action)
            if number >= len(usable) or (not given_dev and _is_held_out(turns)):
                dev.append(seen)
            else:
                learnt.append(seen)
                spoken |= dict.fromkeys([*(turn.text for turn in turns), reply])
        generator = Generator.train(learnt or dev, dev[:MAX_HELD_OUT], [*spoken, *(u.text for u in utterances)], run)
        generator.save(folder)
        summary["metrics"] |= {"perplexity": generator.perplexity(dev[:MAX_HELD_OUT])} if dev else {}
    return summary


def load(folder: Path, method: str, overrides: Overrides) -> ReplyPredictor:
    graph = MemoryGraph(Triple(*row) for row in json.loads((folder / GRAPH).read_bytes()))
    predictor = ReplyPredictor(graph, Library.load(folder), ActModel.load(folder))
    if method == "endpoint":
        predictor.endpoint = endpoint.load(folder)
    elif method == "combined":
        from ml.replies.paper.generator import Generator

        predictor.generator = Generator.load(folder)
    return predictor


def evaluate(predictor: ReplyPredictor, examples: Sequence[Example]) -> Evaluation:
    if not examples:
        raise InputError(gettext_noop("The file holds no reply of a doctor's to compare with."))
    if "label" in examples[0].target:
        return _evaluate_acts(predictor, examples)
    outputs = predictor.predict([example.input for example in examples])
    drafts, references = [output["text"] for output in outputs], [example.target["text"] for example in examples]
    names = predictor.inspector.names
    figures = {"replies": len(examples), **metrics.text_metrics(drafts, references, names)}

    usable = list(_usable(examples))
    answered = [output for output in outputs if output["act"]]
    if len(answered) == len(usable) > 0:
        actions = [exchange.action for exchange in _exchanges(usable, predictor.acts)]
        figures["next_action_accuracy"] = fmean(o["act"] == a for o, a in zip(answered, actions, strict=True))
    if predictor.generator and usable:
        from ml.replies.paper.scenes import scene

        scenes = [scene(turns, grounding_of(e.input, turns, predictor.graph), reply) for e, turns, reply in usable]
        figures["perplexity"] = predictor.generator.perplexity(scenes)
        written = predictor.generator.replies(scenes)
        figures["network_alone"] = metrics.text_metrics(written, [reply for _, _, reply in usable], names)
    return Evaluation(figures, list(map(metrics.sentence_bleu, drafts, references)), outputs)


def _evaluate_acts(predictor: ReplyPredictor, examples: Sequence[Example]) -> Evaluation:
    if not predictor.acts:
        raise InputError(gettext_noop("This model was trained without a file of acts, so it cannot label them."))
    labels = predictor.acts.label([Turn(**example.input) for example in examples])
    scores = [float(label == example.target["label"]) for label, example in zip(labels, examples, strict=True)]
    return Evaluation({"utterances": len(scores), "act_accuracy": fmean(scores)}, scores, [{"act": a} for a in labels])


def _usable(examples: Sequence[Example], run: Run | None = None) -> Iterator[tuple[Example, list[Turn], str]]:
    """With masked turns and reply. An example without a readable consultation teaches nothing."""
    masked = lru_cache(maxsize=1024)(mask)
    for example in examples:
        if run:
            run.report(Progress(READING, 0.05))
        try:
            turns = [Turn(role, masked(text)) for role, text in read_turns(example.input)]
        except InputError:
            continue
        if reply := example.target.get("text", "").strip():
            yield example, turns, masked(reply)


def _exchanges(usable: Sequence[tuple[Example, list[Turn], str]], acts: ActModel | None) -> list[Exchange]:
    """A doctor's own label for her reply comes before the act model's, and that before a guess."""
    if acts and usable:
        labels = acts.label([turn for _, turns, reply in usable for turn in (turns[-1], Turn(DOCTOR, reply))])
        guesses = list(map(action_of, labels[1::2]))
    else:
        guesses = [guess_action(reply) for _, _, reply in usable]
    return [
        Exchange(turns, reply, example.target["act"] if example.target.get("act") in ACTIONS else guess)
        for (example, turns, reply), guess in zip(usable, guesses, strict=True)
    ]


def _is_held_out(turns: Sequence[Turn]) -> bool:
    return zlib.crc32(turns[0].text.encode()) % HELD_OUT_ONE_IN == 0
