"""Where and how the networks run. This is the only module that tells a GPU from the CPU."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..errors import EngineError
from ..util.arrays import Floats, Ints, Pixels
from ..util.progress import Progress, no_progress
from .batching import in_batches, map_in_parallel

Network = TypeVar("Network", bound=nn.Module)
Item = TypeVar("Item")
#: A batch on a GPU is so many times as large as on the processor.
GPU_BATCHES = 32
#: A GPU's answer to the trial may differ this much from the processor's, since it rounds to fewer bits.
TRIAL_TOLERANCE = 0.05
_NO_GPU = {
    "cuda": "PyTorch finds no CUDA device that works; set the device to auto or cpu, or update the NVIDIA driver.",
    "mps": "PyTorch finds no Apple GPU that works; set the device to auto or cpu.",
}


def _trial(where: str) -> Tensor:
    """Runs a small convolution and an attention, which are what the networks consist of, and fetches the result."""
    values = torch.linspace(-1, 1, 2 * 8 * 16 * 16).sin().view(2, 8, 16, 16).to(where)
    features = F.conv2d(values, values[:, :, :3, :3] / 8, padding=1)
    return F.scaled_dot_product_attention(features, features, features).cpu()


@cache
def gpu_works(where: str) -> bool:
    """Tells whether "cuda" or "mps" is there and computes what the processor does.

    PyTorch also reports a card for which its build has no kernels, so only running some can tell.
    """
    is_present = torch.cuda.is_available() if where == "cuda" else torch.backends.mps.is_available()
    if not is_present:
        return False
    try:
        return torch.allclose(_trial(where), _trial("cpu"), atol=TRIAL_TOLERANCE)
    # A build without CUDA raises AssertionError.
    except (RuntimeError, AssertionError):
        return False


def release_memory() -> None:
    """Gives the GPU memory that PyTorch keeps for later batches back, so that Blender can render with it."""
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def attend(queries: Tensor, keys: Tensor, values: Tensor, log_weights: Tensor | None = None) -> Tensor:
    """Returns the attention of (n, heads, tokens, channels) tensors. `log_weights` are added to the keys' logits."""
    if not (queries.is_cpu and queries.dtype == torch.bfloat16):
        return F.scaled_dot_product_attention(queries, keys, values, log_weights)
    # On a few hundred tokens, the processor's fused kernel takes over twice as long as these steps.
    logits = (queries * queries.shape[-1] ** -0.5) @ keys.transpose(-2, -1)
    if log_weights is not None:
        logits += log_weights
    return logits.softmax(dim=-1) @ values


@dataclass(frozen=True)
class Device:
    """A processor or a GPU, with the precision that the networks run in there."""

    where: torch.device
    precision: torch.dtype
    #: Whether the layers that bear it run in 8-bit integers.
    uses_integers: bool = False

    @staticmethod
    def choose(wish: str = "auto") -> "Device":
        """Returns the device for the setting "auto", "cuda", "mps" or "cpu".

        It runs in bf16 where the hardware has that, and otherwise in fp32. Emulated bf16 is slower than fp32, and
        fp16 can overflow.
        """
        if wish in ("auto", "cuda") and gpu_works("cuda"):
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            return Device(torch.device("cuda"), torch.bfloat16 if has_bf16 else torch.float32)
        if wish in ("auto", "mps") and gpu_works("mps"):
            return Device(torch.device("mps"), torch.float32)
        if wish in _NO_GPU:
            raise EngineError(_NO_GPU[wish])
        # oneDNN can be held to older instructions than the processor has.
        has_bf16 = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        return Device(torch.device("cpu"), torch.bfloat16 if has_bf16 else torch.float32, uses_integers=is_x86)

    @property
    def is_cuda(self) -> bool:
        """Whether it is an NVIDIA card."""
        return self.where.type == "cuda"

    def __str__(self) -> str:
        name = f"cuda ({torch.cuda.get_device_name()})" if self.is_cuda else self.where.type
        return f"{name}, {str(self.precision).removeprefix('torch.')}"

    def for_paper(self) -> "Device":
        """Returns the device as SAM2's own examples set it up: bf16 on CUDA, and fp32 elsewhere."""
        return self if self.is_cuda else Device(self.where, torch.float32)

    def autocast(self) -> torch.autocast:
        """Returns the context in which layers run in the device's precision."""
        is_reduced = self.precision != torch.float32
        return torch.autocast(self.where.type, self.precision if is_reduced else None, enabled=is_reduced)

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Runs the block in the device's precision, without gradients."""
        with torch.inference_mode(), self.autocast():
            yield

    def place(self, network: Network) -> Network:
        """Moves a network to the device, in the memory layout that is quickest for convolutions."""
        return network.to(self.where, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]

    def narrow(self, network: Network) -> Network:
        """Stores a network's weights in the device's precision. Autocast would convert them anew for each batch."""
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
                layer.to(self.precision)
        return network

    def upload(self, values: Floats | Ints | Pixels) -> Tensor:
        """Copies an array to the device, without waiting for a CUDA card to finish what it is doing."""
        return torch.from_numpy(np.array(values)).to(self.where, non_blocking=self.is_cuda)

    def tensor(self, pictures: Pixels) -> Tensor:
        """Uploads (n, h, w, channels) uint8 pictures as (n, channels, h, w) floats in 0..255."""
        return self.upload(pictures).permute(0, 3, 1, 2).float()

    def fetch(self, values: Tensor) -> Floats:
        """Copies a result back as float32. One that is not a number would pass for a wall without windows."""
        fetched = values.float().cpu().numpy()
        if np.isnan(fetched).any():
            raise EngineError(f"A network gave no number on {self}; set the device to cpu, or use the shipped weights.")
        return fetched

    def run(
        self,
        work: Callable[[Sequence[Item]], Iterable[Tensor]],
        items: Sequence[Item],
        shapes: Sequence[Hashable],
        costs: Sequence[float],
        progress: Progress = no_progress,
    ) -> Iterator[tuple[int, Floats]]:
        """Runs a network over items in batches, and yields each item's index and result, in any order.

        Args:
            work: Takes a batch of items, and gives a tensor for each.
            shapes: Only items of equal shape share a batch.
            costs: Each item's share of a full batch on the processor. A batch that does not fit in memory is halved.
        """

        def attempt(batch: list[int]) -> list[Tensor]:
            try:
                with self.inference():
                    return list(work([items[index] for index in batch]))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
            half = len(batch) // 2
            return attempt(batch[:half]) + attempt(batch[half:])

        results: Iterable[list[Tensor]]
        if self.where.type == "cpu":
            batches = in_batches(shapes, costs, 1)
            results = map_in_parallel(attempt, batches)
        else:
            batches = in_batches(shapes, costs, GPU_BATCHES)
            # A GPU is given all the work before any result is fetched, so that it is waited for once.
            results = [attempt(batch) for batch in batches]
        total = sum(costs)
        done = 0.0
        for batch, tensors in zip(batches, results, strict=True):
            for index, tensor in zip(batch, tensors, strict=True):
                yield index, self.fetch(tensor)
                done += costs[index]
            progress(done / total, "")
