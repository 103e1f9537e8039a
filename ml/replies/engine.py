"""Training, loading and scoring reply drafting. Only the method `combined` imports torch."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import fmean

from ml import endpoint, tables
from ml.contract import Dataset, Evaluation, Example, Json, Overrides, Progress, Run
from ml.identifiers import mask
from ml.messages import InputError, gettext_noop
from ml.replies import metrics
from ml.replies.acts import ActModel, action_of, guess_action, read_acts
from ml.replies.consensus import stock_costs
from ml.replies.dialogue import ACTIONS, DOCTOR, Turn, as_line, read_exchanges, read_turns
from ml.replies.grounding import given_grounding, ground
from ml.replies.knowledge import STARTER, MemoryGraph, Triple, read_triples
from ml.replies.library import Exchange, Library
from ml.replies.predictor import ReplyPredictor

GRAPH = "graph.json"
MAX_REPLIES = 50_000
MIN_FOR_NETWORK = 20
HELD_OUT_ONE_IN, MAX_HELD_OUT = 20, 600
REHEARSED_ONE_IN, MAX_REHEARSED, MAX_REHEARSAL_REPLIES = 8, 400, 5000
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
    acts = None
    utterances: list[Turn] = []
    if "acts" in run.options:
        utterances, labels = read_acts(Path(run.options["acts"]))
        acts = ActModel.train(utterances, labels, run)
    elif "previous" in run.options:
        acts = ActModel.load(Path(run.options["previous"]))
    if acts:
        acts.save(folder)

    exchanges = _exchanges(data.train[-MAX_REPLIES:], acts, run)
    if exchanges:
        Library.of(exchanges, _rehearse(exchanges[-MAX_REHEARSAL_REPLIES:], triples, run)).save(folder)
    summary: Json = {"metrics": {"replies": len(exchanges)}, "notes": []}
    if run.method == "combined" and len(exchanges) < MIN_FOR_NETWORK:
        summary["notes"].append(gettext_noop("There are fewer than 20 replies, so the dialogue model was not trained."))
    elif run.method == "combined":
        dev = _exchanges(data.dev, acts, run)
        summary["metrics"] |= _train_network(exchanges, dev, utterances, MemoryGraph(triples), folder, run)
    return summary


def _rehearse(exchanges: list[Exchange], triples: list[Triple], run: Run) -> dict[str, float]:
    """Drafts for some consultations from the replies to the others, to learn which phrases would be overused."""
    rehearsed = [exchange for exchange in exchanges if _is_held_out(exchange.turns, REHEARSED_ONE_IN)]
    others = [exchange for exchange in exchanges if not _is_held_out(exchange.turns, REHEARSED_ONE_IN)]
    if not (rehearsed and others):
        return {}
    predictor, drafts = ReplyPredictor(MemoryGraph(triples), Library.of(others, {})), []
    for turns, _, _, grounding in rehearsed[-MAX_REHEARSED:]:
        run.report(Progress(READING, 0.05))
        (output,) = predictor.predict([as_line(turns) | ({"grounding": grounding.to_json()} if grounding else {})])
        drafts.append(output["text"])
    return stock_costs(drafts)


def _train_network(
    exchanges: list[Exchange], dev: list[Exchange], utterances: list[Turn], graph: MemoryGraph, folder: Path, run: Run
) -> Json:
    from ml.replies.paper.generator import Generator
    from ml.replies.paper.scenes import scene

    if not dev and (kept := [exchange for exchange in exchanges if not _is_held_out(exchange.turns)]):
        exchanges, dev = kept, [exchange for exchange in exchanges if _is_held_out(exchange.turns)]
    both, scenes = exchanges + dev[:MAX_HELD_OUT], []
    for number, (turns, reply, action, grounding) in enumerate(both):
        run.report(Progress(READING, 0.05 + 0.05 * number / len(both)))
        scenes.append(scene(turns, grounding or ground(graph, turns), reply, action))
    learnt, scored = scenes[: len(exchanges)], scenes[len(exchanges) :]
    spoken = dict.fromkeys(text for e in exchanges for text in [*(turn.text for turn in e.turns), e.reply])
    generator = Generator.train(learnt, scored, [*spoken, *(turn.text for turn in utterances)], run)
    generator.save(folder)
    return {"perplexity": generator.perplexity(scored)} if scored else {}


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

    actions = [exchange.action for exchange in _exchanges(examples, predictor.acts)]
    predicted = [output["act"] for output in outputs if output["act"]]
    if len(predicted) == len(actions) > 0:
        figures["next_action_accuracy"] = fmean(ours == theirs for ours, theirs in zip(predicted, actions, strict=True))
    figures |= network_metrics(predictor, examples)
    return Evaluation(figures, list(map(metrics.sentence_bleu, drafts, references, strict=True)), outputs)


def network_metrics(predictor: ReplyPredictor, examples: Sequence[Example]) -> Json:
    """The network's own replies are scored as the paper's are: before any safety rule or ranking."""
    if not predictor.generator or not (found := _exchanges(examples, None)):
        return {}
    from ml.replies.paper.scenes import scene

    scenes = [scene(e.turns, e.grounding or ground(predictor.graph, e.turns), e.reply) for e in found]
    written, references = predictor.generator.replies(scenes), [exchange.reply for exchange in found]
    alone = metrics.text_metrics(written, references, predictor.inspector.names)
    return {"perplexity": predictor.generator.perplexity(scenes), "network_alone": alone}


def _evaluate_acts(predictor: ReplyPredictor, examples: Sequence[Example]) -> Evaluation:
    if not predictor.acts:
        raise InputError(gettext_noop("This model was trained without a file of acts, so it cannot label them."))
    labels = predictor.acts.label([Turn(**example.input) for example in examples])
    scores = [float(label == example.target["label"]) for label, example in zip(labels, examples, strict=True)]
    return Evaluation({"utterances": len(scores), "act_accuracy": fmean(scores)}, scores, [{"act": a} for a in labels])


def _exchanges(examples: Sequence[Example], acts: ActModel | None, run: Run | None = None) -> list[Exchange]:
    """Masked, less those that cannot be read. A doctor's label for her reply comes before the act model's."""
    masked, found = lru_cache(maxsize=1024)(mask), []
    for example in examples:
        if run:
            run.report(Progress(READING, 0.05))
        with suppress(InputError):
            turns = [Turn(role, masked(text)) for role, text in read_turns(example.input)]
            if reply := masked(example.target.get("text", "").strip()):
                found.append(Exchange(turns, reply, example.target.get("act", ""), given_grounding(example.input)))
    if acts and found:
        labels = acts.label([turn for e in found for turn in (e.turns[-1], Turn(DOCTOR, e.reply))])
        guesses = list(map(action_of, labels[1::2]))
    else:
        guesses = [guess_action(exchange.reply) for exchange in found]
    return [e if e.action in ACTIONS else e._replace(action=guess) for e, guess in zip(found, guesses, strict=True)]


def _is_held_out(turns: Sequence[Turn], one_in: int = HELD_OUT_ONE_IN) -> bool:
    return zlib.crc32(turns[0].text.encode()) % one_in == 0
