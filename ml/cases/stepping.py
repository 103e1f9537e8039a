"""What makes one decoding step cheap: 8-bit layers, and a cache that is written in place.

A row's result must not depend on its batch. Rounding to 8 bits magnifies the least difference, so each row is scaled
on its own and all rows advance together, with no padding.
"""

import copy
import warnings
from typing import Any

import torch
from torch import nn
from transformers.cache_utils import Cache, DynamicLayer
from transformers.pytorch_utils import Conv1D


class Int8Linear(nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None) -> None:
        super().__init__()
        self.bias = bias
        # Seven bits for weights: with eight, the 16-bit sums of processors without VNNI overflow.
        scales = weight.abs().amax(1).clamp(min=1e-12) / 63
        with warnings.catch_warnings(action="ignore"):  # deprecated, but its successor is four times slower on few rows
            rounded = torch.quantize_per_channel(
                weight, scales, torch.zeros(len(scales), dtype=torch.long), 0, torch.qint8
            )
        self.packed = torch.ops.quantized.linear_prepack(rounded, None)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        scales = rows.abs().amax(-1, keepdim=True).clamp_(min=1e-12)
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        product = multiply(rows / scales, 1 / 127, 128, self.packed).mul_(scales)
        return product if self.bias is None else product.add_(self.bias)


def quantized(model: Any) -> Any:
    """A copy with 8-bit layers on an x86 processor; elsewhere the model itself."""
    if model.device.type != "cpu" or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return model
    model = copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Linear | Conv1D):
                weight = layer.weight.data if isinstance(layer, nn.Linear) else layer.weight.data.T.contiguous()
                setattr(parent, name, Int8Linear(weight, None if layer.bias is None else layer.bias.data))
    return model


class _Layer(DynamicLayer):
    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.capacity = capacity
        self.stores: list[torch.Tensor] = []

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        states = key_states, value_states
        if not self.stores:
            self.stores = [new.new_empty(*new.shape[:2], self.capacity, new.shape[3]) for new in states]
        length = self.get_seq_length()
        for store, new in zip(self.stores, states, strict=True):
            store[: len(new), :, length : length + 1] = new
        self.keys, self.values = (store[: len(key_states), :, : length + 1] for store in self.stores)
        self.is_initialized = True
        return self.keys, self.values


class RowCache(Cache):
    """Takes one token a row at each step. A step with fewer rows uses the first ones."""

    def __init__(self, layers: int, capacity: int) -> None:
        self._own = [_Layer(capacity) for _ in range(layers)]
        super().__init__(layers=[*self._own])

    def move(self, source: int, target: int) -> None:
        length = self.get_seq_length()
        for layer in self._own:
            for store in layer.stores:
                store[target, :, :length] = store[source, :, :length]
