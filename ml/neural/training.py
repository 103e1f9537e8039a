"""The training loop of every neural model in the project."""

import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import nn

from ml.contract import Progress, Run
from ml.messages import InputError, gettext_noop
from ml.neural import checkpoints
from ml.neural.checkpoints import History
from ml.neural.device import device, half_precision, mixed_precision, out_of_memory

CHECKPOINT_SECONDS = 120
WARM_UP_SHARE = 0.06
MAX_GRADIENT_NORM = 1.0
# Examples are sorted by length within pools of this many batches: little padding, yet new company every epoch.
POOL_BATCHES = 16

NO_MEMORY = gettext_noop("There is not enough memory to train this model, even on one example at a time.")
DIVERGED = gettext_noop("Training failed because the loss stopped being a number. Try a lower learning rate.")


def warm_up_then_decay(step: int, total: int) -> float:
    """Rises in a line to 1, then falls in a line towards 0."""
    warm_up = math.ceil(total * WARM_UP_SHARE)
    return min((step + 1) / warm_up, (total - step) / (total - warm_up + 1))


@dataclass(frozen=True)
class Plan:
    """One training within a run.

    `name` is its folder under the run's checkpoints, and `span` the part of the run's progress that it fills.
    `rates` overrides `learning_rate` for parameters whose names start with a key. `max_steps` cuts the epochs short.
    `patience` is how many epochs in a row may fail to improve the development score. `schedule` gives the share
    of the learning rate to use at a step, out of a total.
    """

    name: str
    stage: str
    epochs: int
    span: tuple[float, float] = (0.0, 1.0)
    batch_size: int = 16
    learning_rate: float = 3e-5
    rates: Mapping[str, float] = field(default_factory=dict)
    weight_decay: float = 0.01
    max_steps: int | None = None
    patience: int | None = None
    schedule: Callable[[int, int], float] = warm_up_then_decay


def fit[Item](
    model: nn.Module,
    examples: Sequence[Item],
    loss: Callable[[list[Item]], torch.Tensor],
    plan: Plan,
    run: Run,
    *,
    length: Callable[[Item], int] | None = None,
    score: Callable[[], float] | None = None,
) -> History:
    """Train the parameters that require gradients, and leave the model on `device()` in eval mode.

    `loss` returns the mean over the examples it is given. `score` (higher is better) is called in eval mode after
    each epoch, and the best epoch's weights are kept. Seed torch before building the model: a run that resumes from
    its checkpoint then ends with the same weights as one that was never interrupted.
    """
    model.to(device())
    per_epoch = math.ceil(len(examples) / plan.batch_size)
    total = min(plan.epochs * per_epoch, plan.max_steps or plan.epochs * per_epoch)
    stepper = _Stepper(model, loss, plan)
    file = run.checkpoints / plan.name / "state.safetensors"
    history, best = checkpoints.restore(file, model, stepper.optimizer)
    saved_at = time.monotonic()
    batches: list[list[Item]] = []

    while not history.finished and history.steps < total and not _stalled(history.scores, plan.patience):
        epoch, position = divmod(history.steps, per_epoch)
        if position == 0 or not batches:
            batches = _batches(examples, plan.batch_size, length, random.Random(f"{run.seed} {plan.name} {epoch}"))
        # Seeding each step spares the checkpoint the generators' state.
        torch.manual_seed(random.Random(f"{run.seed} {plan.name} step {history.steps}").getrandbits(63))
        history.losses.append(stepper.step(batches[position], plan.schedule(history.steps, total)))
        history.steps += 1
        if score and (position == per_epoch - 1 or history.steps == total):
            model.eval()
            with torch.no_grad():
                latest = float(score())
            if latest > max(history.scores, default=-math.inf):
                best = {name: tensor.to("cpu", copy=True) for name, tensor in checkpoints.learnt(model).items()}
            history.scores.append(latest)
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            checkpoints.save(file, history, model, stepper.optimizer, best)
            saved_at = time.monotonic()
        start, end = plan.span
        recent = history.losses[-10:]
        run.report(Progress(plan.stage, start + (end - start) * history.steps / total, sum(recent) / len(recent)))

    if not history.finished:
        if best:
            checkpoints.put(model, best)
        history.finished = True
        checkpoints.save(file, history, model, stepper.optimizer, {})
    model.zero_grad()
    model.eval()
    return history


class _Stepper[Item]:
    """AdamW steps. When memory runs out a batch goes through in smaller pieces, which add up to the same step."""

    def __init__(self, model: nn.Module, loss: Callable[[list[Item]], torch.Tensor], plan: Plan) -> None:
        self.model, self.loss, self.piece_size = model, loss, plan.batch_size
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                rate = next((r for prefix, r in plan.rates.items() if name.startswith(prefix)), plan.learning_rate)
                groups.setdefault((rate, plan.weight_decay if parameter.ndim > 1 else 0.0), []).append(parameter)
        self.optimizer = torch.optim.AdamW(
            [{"params": held, "peak": rate, "weight_decay": decay} for (rate, decay), held in groups.items()],
            fused=True,
        )
        self.scaler = torch.amp.GradScaler(enabled=half_precision() is torch.float16)

    def step(self, batch: list[Item], rate_factor: float) -> float:
        self.model.train()
        while (loss := self._accumulate(batch)) is None:
            self.piece_size = min(self.piece_size, len(batch)) // 2
            if not self.piece_size:
                raise InputError(NO_MEMORY)
        if not math.isfinite(loss):
            raise InputError(DIVERGED)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor
        self.scaler.unscale_(self.optimizer)
        nn.utils.clip_grad_norm_(self.model.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss

    def _accumulate(self, batch: list[Item]) -> float | None:
        """The batch's loss, with its gradients in place, or None if memory ran out."""
        self.optimizer.zero_grad()
        total = 0.0
        try:
            for start in range(0, len(batch), self.piece_size):
                piece = batch[start : start + self.piece_size]
                with mixed_precision():
                    loss = self.loss(piece) * len(piece) / len(batch)
                self.scaler.scale(loss).backward()
                total += loss.item()
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory(error):
                raise
            return None
        return total


def _batches[Item](
    examples: Sequence[Item], size: int, length: Callable[[Item], int] | None, chance: random.Random
) -> list[list[Item]]:
    shuffled = chance.sample(list(examples), len(examples))
    if length:
        pool = size * POOL_BATCHES
        shuffled = [e for at in range(0, len(shuffled), pool) for e in sorted(shuffled[at : at + pool], key=length)]
    batches = [shuffled[start : start + size] for start in range(0, len(shuffled), size)]
    chance.shuffle(batches)
    return batches


def _stalled(scores: list[float], patience: int | None) -> bool:
    return patience is not None and bool(scores) and len(scores) - 1 - scores.index(max(scores)) >= patience
