"""Sorts a network's inputs into batches, and runs batches side by side on the processor's cores."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")
#: A lane is a thread that runs whole batches. Each holds one batch's activations in memory.
MOST_LANES = 4


def in_batches(shapes: Sequence[Hashable], costs: Sequence[float], budget: float) -> list[list[int]]:
    """Groups the indices of inputs into batches of one shape that cost at most `budget`, unless one input does.

    The costliest batches come first, so that the lanes end together.
    """
    batches: list[list[int]] = []
    open_batches: dict[Hashable, list[int]] = {}
    for index, shape in enumerate(shapes):
        batch = open_batches.get(shape)
        if batch is None or (len(batch) + 1) * costs[index] > budget:
            batch = open_batches[shape] = []
            batches.append(batch)
        batch.append(index)
    return sorted(batches, key=lambda batch: -len(batch) * costs[batch[0]])


def lane_count() -> int:
    """Returns the number of lanes that leaves fewest of PyTorch's threads idle, and of those the highest."""
    threads = torch.get_num_threads()
    counts = range(1, min(threads, MOST_LANES) + 1)
    return max(counts, key=lambda lanes: (threads // lanes * lanes, lanes))


@cache
def _lane_pool(count: int, threads: int) -> ThreadPoolExecutor:
    """Starts `count` lanes, each with an equal share of PyTorch's `threads`."""
    all_started = Barrier(count)

    def take_a_share(_: int) -> None:
        # A thread's first call into PyTorch resets its number of threads, so that must come first.
        torch.get_num_threads()
        torch.set_num_threads(threads // count)
        all_started.wait()

    pool = ThreadPoolExecutor(count, "lane")
    list(pool.map(take_a_share, range(count)))
    # The last number that was set is also what new threads start with.
    torch.set_num_threads(threads)
    return pool


def map_in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Applies `work` to the items on several lanes, and yields the results in order.

    On layers this small, cores that share each layer spend up to half their time waiting for each other.
    """
    count = lane_count()
    if 1 < count <= len(items):
        return _lane_pool(count, torch.get_num_threads()).map(work, items)
    return map(work, items)
