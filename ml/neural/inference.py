"""Running a model over many inputs."""

from collections.abc import Callable, Iterable, MutableMapping, Sequence

import torch

from ml.neural.device import mixed_precision, out_of_memory


def in_batches[Item, Result](
    compute: Callable[[list[Item]], Iterable[Result]],
    items: Sequence[Item],
    *,
    batch_size: int = 64,
    length: Callable[[Item], int] | None = None,
    progress: Callable[[float], None] = lambda done: None,
) -> list[Result]:
    """One result per item, in the items' order, without gradients. The caller puts the model in eval mode.

    `compute` gets items of similar `length`, so that little is padding, and half as many whenever memory runs out.
    `progress` is told the share done after each batch.
    """
    order = list(range(len(items)))
    if length:
        order.sort(key=lambda index: -length(items[index]))
    results: dict[int, Result] = {}
    while len(results) < len(items):
        batch = order[len(results) : len(results) + batch_size]
        try:
            with torch.no_grad(), mixed_precision():
                computed = list(compute([items[index] for index in batch]))
        except (RuntimeError, MemoryError) as error:
            if len(batch) == 1 or not out_of_memory(error):
                raise
            batch_size = len(batch) // 2
            continue
        results.update(zip(batch, computed, strict=True))
        progress(len(results) / len(items))
    return [results[index] for index in range(len(items))]


def through_cache[Result](
    cache: MutableMapping[str, Result],
    compute: Callable[[list[str]], Iterable[Result]],
    texts: Sequence[str],
    progress: Callable[[float], None] = lambda done: None,
) -> list[Result]:
    """`in_batches` for the texts that `cache` lacks. The cache may drop entries whenever it likes."""
    found = {text: cache[text] for text in texts if text in cache}
    missing = [text for text in dict.fromkeys(texts) if text not in found]
    fresh = dict(zip(missing, in_batches(compute, missing, length=len, progress=progress), strict=True))
    cache.update(fresh)
    found |= fresh
    return [found[text] for text in texts]
