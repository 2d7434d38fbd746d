"""Where and how the networks run. This is the only module that tells CUDA from the CPU."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import EngineError
from ..util.arrays import Floats, Pixels
from ..util.progress import Progress, no_progress
from .batching import in_batches, map_in_parallel

Network = TypeVar("Network", bound=nn.Module)
Item = TypeVar("Item")
#: A batch on a GPU is so many times as large as on the processor.
GPU_BATCHES = 32


@dataclass(frozen=True)
class Device:
    where: torch.device
    precision: torch.dtype

    @staticmethod
    def choose(wish: str = "auto") -> "Device":
        if wish != "cpu" and torch.cuda.is_available():
            native = torch.cuda.is_bf16_supported(including_emulation=False)
            return Device(torch.device("cuda"), torch.bfloat16 if native else torch.float16)
        if wish == "cuda":
            raise EngineError(
                "PyTorch finds no CUDA device; set the device to auto or cpu, or update the NVIDIA driver."
            )
        # Emulated bf16 is slower than fp32, so it is used only where the processor has the instructions.
        native = torch.cpu._is_avx512_bf16_supported()
        return Device(torch.device("cpu"), torch.bfloat16 if native else torch.float32)

    @property
    def is_cuda(self) -> bool:
        return self.where.type == "cuda"

    def __str__(self) -> str:
        name = f"cuda ({torch.cuda.get_device_name()})" if self.is_cuda else "cpu"
        return f"{name}, {str(self.precision).removeprefix('torch.')}"

    def for_paper(self) -> "Device":
        """The stock SAM2 set-up: half precision on CUDA, fp32 on a CPU."""
        return self if self.is_cuda else Device(self.where, torch.float32)

    def autocast(self) -> torch.autocast:
        enabled = self.precision != torch.float32
        return torch.autocast(self.where.type, self.precision if enabled else None, enabled=enabled)

    @contextmanager
    def inference(self) -> Iterator[None]:
        with torch.inference_mode(), self.autocast():
            yield

    def place(self, network: Network) -> Network:
        return network.to(self.where, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def narrow(self, network: Network) -> Network:
        """Stores its weights as `inference` uses them, which would otherwise convert them all for each batch."""
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
                layer.to(self.precision)
        return network

    def upload(self, values: Floats) -> Tensor:
        """It does not wait for the GPU to finish what it is doing."""
        return torch.from_numpy(np.array(values)).to(self.where, non_blocking=True)

    def tensor(self, pictures: Pixels) -> Tensor:
        """(n, h, w, channels) uint8 as (n, channels, h, w) floats in 0..255."""
        return self.upload(pictures).permute(0, 3, 1, 2).float()

    def fetch(self, values: Tensor) -> Floats:
        return values.float().cpu().numpy()

    def run(
        self,
        work: Callable[[Sequence[Item]], Iterable[Tensor]],
        items: Sequence[Item],
        kinds: Sequence[Hashable],
        costs: Sequence[float],
        progress: Progress = no_progress,
    ) -> Iterator[tuple[int, Floats]]:
        """Each item's index and result, in any order. `work` takes a batch of one kind, and gives a tensor for each.

        A cost of 1 fills a batch on the processor. A batch that does not fit in memory is halved.
        """

        def attempt(batch: list[int]) -> list[Tensor]:
            try:
                with self.inference():
                    return list(work([items[index] for index in batch]))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
            return attempt(batch[: len(batch) // 2]) + attempt(batch[len(batch) // 2 :])

        is_cpu, done, total = self.where.type == "cpu", 0.0, sum(costs)
        batches = in_batches(kinds, costs, 1 if is_cpu else GPU_BATCHES)
        # A GPU is given all the work before any result is fetched, so it is waited for once.
        results = map_in_parallel(attempt, batches) if is_cpu else list(map(attempt, batches))
        for batch, tensors in zip(batches, results, strict=True):
            yield from zip(batch, map(self.fetch, tensors), strict=True)
            done += sum(costs[index] for index in batch)
            progress(done / total, "")
