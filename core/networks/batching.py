"""Sorts a network's inputs into batches, and runs them side by side on the processor's cores."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")
#: Each lane holds one batch's activations in memory.
MOST_LANES = 4


def in_batches(kinds: Sequence[Hashable], costs: Sequence[float], budget: float) -> list[list[int]]:
    """Indices, with one kind to a batch. The costliest come first, so that the lanes end together."""
    batches: list[list[int]] = []
    filling: dict[Hashable, list[int]] = {}
    for index, kind in enumerate(kinds):
        if kind not in filling or (len(filling[kind]) + 1) * costs[index] > budget:
            batches.append([])
            filling[kind] = batches[-1]
        filling[kind].append(index)
    return sorted(batches, key=lambda batch: -len(batch) * costs[batch[0]])


def lane_count() -> int:
    threads = torch.get_num_threads()
    return max(range(1, min(threads, MOST_LANES) + 1), key=lambda lanes: (threads // lanes * lanes, lanes))


@cache
def _lanes(count: int, threads: int) -> ThreadPoolExecutor:
    everyone = Barrier(count)

    def take_a_share(_: int) -> None:
        # A thread's first call into PyTorch resets its number of threads, so that must come first.
        torch.get_num_threads()
        torch.set_num_threads(threads // count)
        everyone.wait()

    pool = ThreadPoolExecutor(count, "lane")
    list(pool.map(take_a_share, range(count)))
    # The last number that was set is also what new threads start with.
    torch.set_num_threads(threads)
    return pool


def map_in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """In order. On layers this small, cores that share each one spend up to half their time waiting for each other."""
    count = lane_count()
    return _lanes(count, torch.get_num_threads()).map(work, items) if 1 < count <= len(items) else map(work, items)
