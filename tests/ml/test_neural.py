import pytest
import torch
from torch import nn

from ml.contract import Run
from ml.messages import InputError
from ml.neural import pretrained, training
from ml.neural.inference import in_batches
from ml.neural.training import Plan, fit
from tests.ml.tiny_bert import build_tiny_bert

POINTS = [x / 20 for x in range(-20, 20)]
PLAN = Plan("line", "Training", epochs=12, span=(0.2, 0.6), batch_size=8, learning_rate=0.05)


class Cancelled(Exception):
    pass


def exhaust_memory():
    torch.empty(2**60, dtype=torch.uint8)


def train_line(checkpoints, report=lambda progress: None, dropout=0.1, fits=8, plan=PLAN, score=None):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(1, 16), nn.Dropout(dropout), nn.Linear(16, 1))

    def loss(batch):
        if len(batch) > fits:
            exhaust_memory()
        x = torch.tensor(batch)[:, None]
        return ((model(x) - (2 * x + 1)) ** 2).mean()

    scorer = score and (lambda: score(model))
    history = fit(model, POINTS, loss, plan, Run("m", checkpoints, report=report), length=round, score=scorer)
    return model, history


def weights(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach().clone()


def test_training_learns_and_reports_within_its_span(tmp_path):
    reports = []
    model, history = train_line(tmp_path, reports.append)
    assert model(torch.tensor([[0.5]])).item() == pytest.approx(2, abs=0.25)
    assert len(reports) == history.steps == 60
    assert reports[0].done > 0.2 and reports[-1].done == pytest.approx(0.6)
    assert reports[-1].loss < reports[0].loss / 10


def test_a_cancelled_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)

    def closeness(model):
        return -abs(model(torch.tensor([[0.5]])).item() - 2)

    def cancel(progress):
        if progress.done > 0.41:
            raise Cancelled

    whole, whole_history = train_line(tmp_path / "whole", score=closeness)
    with pytest.raises(Cancelled):
        train_line(tmp_path / "cut", cancel, score=closeness)
    reports = []
    resumed, history = train_line(tmp_path / "cut", reports.append, score=closeness)
    assert len(reports) == 28
    assert history == whole_history
    assert torch.equal(weights(resumed), weights(whole))


def test_a_finished_training_is_not_repeated(tmp_path):
    first, _ = train_line(tmp_path)
    reports = []
    second, _ = train_line(tmp_path, reports.append)
    assert not reports
    assert torch.equal(weights(first), weights(second))


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    seen = []

    def score(model):
        seen.append(weights(model))
        return [0.1, 0.7, 0.7, 0.3][len(seen) - 1]

    model, history = train_line(tmp_path, plan=Plan("line", "Training", epochs=9, patience=2), score=score)
    assert len(history.scores) == 4
    assert torch.equal(weights(model), seen[1])


def test_the_step_budget_cuts_an_epoch_short(tmp_path):
    _, history = train_line(tmp_path, plan=Plan("line", "Training", epochs=9, batch_size=8, max_steps=7))
    assert history.steps == 7


def test_halving_takes_the_same_steps_as_whole_batches(tmp_path):
    whole, _ = train_line(tmp_path / "whole", dropout=0)
    halved, _ = train_line(tmp_path / "halved", dropout=0, fits=3)
    assert torch.allclose(weights(whole), weights(halved), atol=1e-3)


def test_training_says_so_when_one_example_does_not_fit(tmp_path):
    with pytest.raises(InputError, match="not enough memory"):
        train_line(tmp_path, fits=0)


def test_inference_sorts_halves_and_restores_the_order():
    batches = []

    def compute(batch):
        if len(batch) > 2:
            exhaust_memory()
        batches.append(batch)
        return [word.upper() for word in batch]

    words = ["a", "cccc", "bb", "eeeee", "ddd"]
    assert in_batches(compute, words, length=len) == [word.upper() for word in words]
    assert batches == [["eeeee", "cccc"], ["ddd", "bb"], ["a"]]


def test_inference_does_not_hide_other_errors():
    with pytest.raises(RuntimeError, match="size"):
        in_batches(lambda batch: torch.ones(2) + torch.ones(3), [1, 2, 3])


def test_added_characters_survive_saving(tmp_path):
    base = build_tiny_bert(tmp_path / "base", "小黄")
    tokenizer, model = pretrained.load_tokenizer(base), pretrained.load_model(base, num_hidden_layers=1)
    assert pretrained.add_characters(tokenizer, model, ["小溲黄", "癃 ♥"]) == ["溲", "癃"]
    tokenizer.save_pretrained(tmp_path / "new")
    model.save_pretrained(tmp_path / "new")
    tokenizer, model = pretrained.load_tokenizer(tmp_path / "new"), pretrained.load_model(tmp_path / "new")
    ids = tokenizer("小溲黄癃", add_special_tokens=False).input_ids
    assert tokenizer.convert_ids_to_tokens(ids) == ["小", "溲", "黄", "癃"]
    assert model(**tokenizer("小溲黄", return_tensors="pt")).last_hidden_state.shape == (1, 5, 32)
    assert len(model.encoder.layer) == 1


@pytest.mark.parametrize("folder", ["absent", "."])
@pytest.mark.parametrize("load", [pretrained.load_model, pretrained.load_tokenizer])
def test_a_missing_base_model_is_explained(tmp_path, load, folder):
    with pytest.raises(InputError, match="is not on this computer"):
        load(tmp_path / folder)
