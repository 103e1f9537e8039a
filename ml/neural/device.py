"""Where tensors live, in what precision, and how running out of memory shows."""

import torch


def device() -> torch.device:
    return torch.device("cuda" if on_gpu() else "cpu")


def on_gpu() -> bool:
    return torch.cuda.is_available()


def half_precision() -> torch.dtype | None:
    """The 16-bit type to compute in. None on a CPU, where most processors only emulate one."""
    if not on_gpu():
        return None
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, dtype=half_precision(), enabled=on_gpu())


def out_of_memory(error: Exception) -> bool:
    # Torch's CPU allocator raises a plain RuntimeError.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "DefaultCPUAllocator" in str(error)
