"""A training's state in one safetensors file, which is replaced whole or not at all."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

Tensors = dict[str, torch.Tensor]


@dataclass
class History:
    """How far a training has come. `scores` has one development score per epoch, if the training is scored."""

    steps: int = 0
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    finished: bool = False


def learnt(model: nn.Module) -> Tensors:
    """What training can change. The tensors are the model's own, not copies."""
    trainable = {name: parameter.data for name, parameter in model.named_parameters() if parameter.requires_grad}
    return trainable | dict(model.named_buffers())


def put(model: nn.Module, weights: Tensors) -> None:
    for name, tensor in learnt(model).items():
        tensor.copy_(weights[name])


def save(file: Path, history: History, model: nn.Module, optimizer: torch.optim.Optimizer, best: Tensors) -> None:
    groups = {"model": learnt(model), "best": best}
    if not history.finished:
        groups |= {str(index): state for index, state in optimizer.state_dict()["state"].items()}
    tensors = {f"{group}/{name}": t.cpu().contiguous() for group, held in groups.items() for name, t in held.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial")
    save_file(tensors, partial, metadata={"history": json.dumps(asdict(history))})
    with partial.open("rb+") as written:
        os.fsync(written.fileno())
    partial.replace(file)


def restore(file: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[History, Tensors]:
    """Put the saved state, if any, into the model and the optimizer. Returns the history and the best weights."""
    if not file.exists():
        return History(), {}
    groups: dict[str, Tensors] = {"model": {}, "best": {}}
    with safe_open(file, "pt") as saved:
        history = History(**json.loads(saved.metadata()["history"]))
        for key in saved.keys():  # noqa: SIM118 (not a dict)
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = saved.get_tensor(key).clone()
    put(model, groups.pop("model"))
    best = groups.pop("best")
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(i): state for i, state in groups.items()}})
    return history, best
