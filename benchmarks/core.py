"""The core alone on saved buildings, as a warm worker runs it. Only saving them needs Blender.

python -m windowsmith.benchmarks.core save DIR
python -m windowsmith.benchmarks.core run DIR [--paper] [--random-weights]
"""

import shutil
import tempfile
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from scipy.spatial import KDTree
from torch.utils.flop_counter import FlopCounterMode

from ..core.detection.loaded_networks import networks_for
from ..core.formats.exchange import load_buildings, save_buildings
from ..core.geometry.wall_set import WallSet
from ..core.model import Findings
from ..core.networks import batching, sam, verifier
from ..core.networks.device import Device
from ..core.networks.weights import load_weights, read_weights
from ..core.pipelines import find_windows
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.process import tune_process
from ..core.util.stopwatch import Stopwatch
from .output import print_machine, print_table

HEAVIEST = ("prompter", "verifier", "sam2")


def save(folder: Path) -> None:
    from .data import MODELS, site_of

    for model in MODELS:
        (target := folder / model.stem).mkdir(parents=True, exist_ok=True)
        buildings = []
        for building in site_of(model).buildings:
            copies = (replace(t, path=Path(Path(shutil.copy(t.path, target)).name)) for t in building.textures)
            buildings.append(replace(building, textures=tuple(copies)))
        save_buildings(buildings, target)


def find(folder: Path, settings: Settings) -> tuple[Findings, float]:
    networks_for(settings, Folders())
    with tempfile.TemporaryDirectory() as crops:
        start = time.perf_counter()
        findings = find_windows.find_windows(WallSet(load_buildings(folder)), settings, Folders(), Path(crops))
        return findings, time.perf_counter() - start


def agreement(first: Findings, second: Findings) -> float:
    """The share of windows that pair at an IoU of 0.9."""
    own, others = ([window for building in one.windows for window in building] for one in (first, second))
    nearest = KDTree([window.centre for window in others]).query([window.centre for window in own])[1]
    pairs = ([bx.bounds(v.outline @ w.axes[:2].T) for v in (w, others[n])] for w, n in zip(own, nearest, strict=True))
    return sum(float(bx.iou(*pair)) >= 0.9 for pair in pairs) / max(len(own), len(others))


def matrix_rate(device: Device) -> float:
    """Floating-point operations a second."""
    side = 8192 if device.is_cuda else 2048
    matrix, times = torch.randn(side, side, device=device.where, dtype=device.precision), []
    for _ in range(6):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        times.append(time.perf_counter() - start)
    return 2 * side**3 / min(times)


def operations(folder: Path) -> Counter[str]:
    """In each stage's convolutions and matrix products."""
    counts = Counter[str]()

    class Counting(Stopwatch):
        @contextmanager
        def stage(self, name: str) -> Iterator[None]:
            with FlopCounterMode(display=False) as counter:
                yield
            counts[name] += counter.get_total_flops()

    # The counter sees only its own thread.
    with patch.object(find_windows, "Stopwatch", Counting), patch.object(batching, "lane_count", lambda: 1):
        find(folder, Settings())
    return counts


@contextmanager
def random_weights() -> Iterator[None]:
    """In place of the downloaded ones. The prompts still come from our own weights, so the work is about the same."""

    def read(path: Path) -> dict[str, torch.Tensor]:
        return {} if path.name == "model.safetensors" else read_weights(path)

    def load(network: torch.nn.Module, weights: dict[str, torch.Tensor], source: Path) -> None:
        if weights:
            load_weights(network, weights, source)

    with ExitStack() as stack:
        for module in (sam, verifier):
            stack.enter_context(
                patch.multiple(module, WithoutRandomWeights=nullcontext, read_weights=read, load_weights=load)
            )
        yield


def run(folder: Path, with_paper: bool) -> None:
    device, rows = Device.choose(), {}
    models = sorted(path.parent for path in folder.glob("*/buildings.json"))
    for model in models:
        if device.is_cuda:
            find(model, Settings())
        findings, seconds = find(model, Settings())
        row = rows[model.name] = {**findings.seconds, "total": seconds, "a building": seconds / len(findings.windows)}
        if device.is_cuda:
            row["as on the CPU"] = agreement(findings, find(model, Settings(device="cpu"))[0])
        if with_paper:
            row["times faster than paper"] = find(model, Settings(preset="paper"))[1] / seconds
    print(f"{device}\n")
    print_table(rows)
    rate, counts, row = matrix_rate(device), operations(models[0]), rows[models[0].name]
    stages = {name: counts[name] / row[name] for name in HEAVIEST} | {"matrix product": rate}
    print_table({name: {"GFLOP/s": own / 1e9, "share": float(np.round(own / rate, 2))} for name, own in stages.items()})


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("save", "run"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--paper", action="store_true", help="also run the paper preset, which needs a GPU or hours")
    parser.add_argument("--random-weights", action="store_true", help="where SAM2 and ResNet-50 cannot be downloaded")
    arguments = parser.parse_args()
    if arguments.action == "save":
        save(arguments.folder)
        return
    tune_process()
    print_machine()
    with random_weights() if arguments.random_weights else nullcontext():
        run(arguments.folder, arguments.paper)


if __name__ == "__main__":
    main()
