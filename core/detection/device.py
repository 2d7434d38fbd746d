"""Where and how the networks run. This is the only module that tells CUDA from the CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

from ..arrays import Pixels
from ..errors import EngineError

Network = TypeVar("Network", bound=nn.Module)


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

    def tensor(self, pictures: Pixels) -> Tensor:
        """(n, h, w, channels) uint8 as (n, channels, h, w) floats in 0..255."""
        return torch.from_numpy(pictures.copy()).to(self.where).permute(0, 3, 1, 2).float()

    def batched(self, work: Callable[[slice], Tensor], count: int, cpu_batch: int) -> Tensor:
        """Joins `work` over slices of `count` items, halving the batch whenever memory runs out."""
        size = cpu_batch * 32 if self.is_cuda else cpu_batch
        results: list[Tensor] = []
        start = 0
        while start < count:
            try:
                results.append(work(slice(start, min(start + size, count))))
                start += size
            except torch.OutOfMemoryError:
                size = min(size, count - start) // 2
                if size == 0:
                    raise
        return torch.cat(results)
