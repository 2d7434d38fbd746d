"""The core alone, as a warm worker runs it: a GPU beside the processor, and beside the paper preset.

python -m windowsmith.benchmarks.core save DIR [MODEL...]
python -m windowsmith.benchmarks.core run DIR [--paper] [--random-weights]

Only `save` needs Blender. Without a GPU, `run` times the processor alone.
"""

import tempfile
import time
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import torch
from scipy.spatial import KDTree
from torch.utils.flop_counter import FlopCounterMode

from ..core.detection import second_opinion
from ..core.detection.loaded_networks import networks_for
from ..core.geometry.wall_set import WallSet
from ..core.model import Findings, Window
from ..core.networks import batching, sam, verifier
from ..core.networks.device import Device
from ..core.networks.dino import Dino
from ..core.networks.weights import load_weights, read_weights
from ..core.pipelines import find_windows
from ..core.settings import Folders, Settings
from ..core.shapes import boxes as bx
from ..core.util.process import tune_process
from ..core.util.stopwatch import Stopwatch
from .data import MODELS, model_named
from .output import print_machine, print_table
from .saved_buildings import FILE_NAME, load_buildings, save_buildings

#: The models that are saved unless others are named. With the code and its weights they stay under 64 MiB.
SAVED_BY_DEFAULT = ("berlin", "a_bd002", "montreal_tower", "tower_2ad3", "tower_594c")
#: The stages that run a network.
NETWORK_STAGES = ("prompter", "verifier", "sam2")
#: From this IoU, two devices have found the same window.
AGREEMENT_IOU = 0.9
#: The sides of matrices whose product keeps a processor, or a GPU, fully busy.
CPU_MATRIX_SIDE = 2048
GPU_MATRIX_SIDE = 8192
#: The quickest of so many products counts, since the first ones warm the device up.
MATRIX_PRODUCTS = 6
#: The name of each file that is downloaded, and of none of our own.
DOWNLOADED_FILE = "model.safetensors"
PAPER = Settings(preset="paper")


@dataclass(frozen=True, kw_only=True)
class TimedSearch:
    """What one search of a saved model found, and how long it took in all."""

    findings: Findings
    seconds: float

    @property
    def windows(self) -> list[Window]:
        """Those of all its buildings."""
        return [window for building_windows in self.findings.windows for window in building_windows]


def save(folder: Path, models: Sequence[Path]) -> None:
    """Saves each model's buildings in a subfolder, and prints how much that is to carry."""
    # The computer that runs the rest need not have Blender.
    from .opening import buildings_of

    for model in models:
        save_buildings(buildings_of(model), folder / model.stem)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{folder} holds {size / 2**20:.1f} MiB")


def search(model: Path, settings: Settings) -> TimedSearch:
    """Finds the windows of a saved model and cuts their crops. Loading the networks is not timed."""
    networks_for(settings, Folders()).load_all()
    buildings = load_buildings(model)
    with tempfile.TemporaryDirectory() as crops:
        start = time.perf_counter()
        wall_set = WallSet(buildings)
        wall_seconds = time.perf_counter() - start
        findings = find_windows.find_windows(wall_set, settings, Folders(), Path(crops), for_editing=True)
        findings.seconds["walls"] += wall_seconds
        return TimedSearch(findings=findings, seconds=time.perf_counter() - start)


def agreement(windows: Sequence[Window], others: Sequence[Window]) -> float:
    """Returns the share of windows that two searches have in common, of the larger count."""
    if not windows or not others:
        return float(len(windows) == len(others))
    _, nearest = KDTree([other.centre for other in others]).query([window.centre for window in windows])
    paired = set()
    for window, row in zip(windows, nearest, strict=True):
        to_wall = window.axes[:2].T
        if bx.iou(bx.bounds(window.outline @ to_wall), bx.bounds(others[row].outline @ to_wall)) >= AGREEMENT_IOU:
            paired.add(row)
    return len(paired) / max(len(windows), len(others))


def matrix_product_rate(device: Device) -> float:
    """Returns the floating-point operations a second that a large matrix product reaches."""
    side = CPU_MATRIX_SIDE if device.where.type == "cpu" else GPU_MATRIX_SIDE
    matrix = torch.randn(side, side, device=device.where, dtype=device.precision)
    seconds = []
    for _ in range(MATRIX_PRODUCTS):
        start = time.perf_counter()
        # Fetching a number waits for a GPU to finish.
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * side**3 / min(seconds)


def count_operations(model: Path) -> Counter[str]:
    """Returns the floating-point operations of each stage's convolutions and matrix products."""
    counts = Counter[str]()

    class OperationCounter(Stopwatch):
        @contextmanager
        def stage(self, name: str) -> Iterator[None]:
            with super().stage(name), FlopCounterMode(display=False) as counter:
                yield
            counts[name] += counter.get_total_flops()

    # The counter sees only its own thread, and no layer that runs in integers.
    in_floats = replace(Device.choose(), uses_integers=False)
    with (
        patch.object(find_windows, "Stopwatch", OperationCounter),
        patch.object(batching, "lane_count", lambda: 1),
        patch.object(Device, "choose", lambda _: in_floats),
    ):
        search(model, Settings())
    return counts


def print_rates(model: Path, timed: TimedSearch, device: Device) -> None:
    """Prints how near each network came to the device's limit in a search of this model."""
    limit = matrix_product_rate(device)
    counts = count_operations(model)
    rates = {stage: counts[stage] / timed.findings.seconds[stage] for stage in NETWORK_STAGES}
    rates["matrix product"] = limit
    print(f"On {model.name}:\n")
    print_table({name: {"GFLOP/s": rate / 1e9, "share": rate / limit} for name, rate in rates.items()})


@contextmanager
def random_weights() -> Iterator[None]:
    """Within the block, SAM2, ResNet-50 and DINOv2 get random weights in place of the downloaded ones."""

    @contextmanager
    def same_on_every_device() -> Iterator[None]:
        torch.manual_seed(0)
        yield

    def read_ours_only(path: Path) -> dict[str, torch.Tensor]:
        return {} if path.name == DOWNLOADED_FILE else read_weights(path)

    def load_ours_only(network: torch.nn.Module, weights: dict[str, torch.Tensor], source: Path) -> None:
        if source.name != DOWNLOADED_FILE:
            load_weights(network, weights, source)

    def random_dino(_: Path) -> Dino:
        with same_on_every_device():
            network = Dino()
        for embedding in (network.class_token, network.positions):
            embedding.data.zero_()
        return network.eval()

    with ExitStack() as stack:
        stack.enter_context(patch.object(second_opinion, "load_dino", random_dino))
        for module in (sam, verifier):
            stack.enter_context(patch.object(module, "WithoutRandomWeights", same_on_every_device))
            stack.enter_context(patch.object(module, "read_weights", read_ours_only))
            stack.enter_context(patch.object(module, "load_weights", load_ours_only))
        yield


def time_default(models: Sequence[Path], *, on_gpu: bool) -> dict[Path, TimedSearch]:
    """Searches each model on the best device, and prints its seconds by stage."""
    searches: dict[Path, TimedSearch] = {}
    for model in models:
        # A GPU loads its kernels for each new shape of batch. A processor needs warming only once.
        if on_gpu or not searches:
            search(model, Settings())
        timed = search(model, Settings())
        searches[model] = timed
        per_building = timed.seconds / len(timed.findings.windows)
        totals = {"found": len(timed.windows), "total, s": timed.seconds, "a building, s": per_building}
        print_table({model.name: totals | timed.findings.seconds})
    return searches


def compare(name: str, settings: Settings, searches: dict[Path, TimedSearch]) -> None:
    """Searches each model again with other settings, and prints its time and its windows beside the first search's."""
    for model, timed in searches.items():
        other = search(model, settings)
        row = {"found": len(other.windows), "total, s": other.seconds, "times as long": other.seconds / timed.seconds}
        row["windows in common"] = agreement(timed.windows, other.windows)
        print_table({f"{model.name}, {name}": row})


def run(models: Sequence[Path], *, with_paper: bool) -> None:
    """Prints each row as soon as it is measured. The slowest come last, so that a stopped run loses least."""
    device = Device.choose()
    on_gpu = device.where.type != "cpu"
    print(f"{device}\n")
    searches = time_default(models, on_gpu=on_gpu)
    print_rates(models[0], searches[models[0]], device)
    if on_gpu:
        compare("cpu", Settings(device="cpu"), searches)
    if with_paper:
        if on_gpu:
            # The paper preset is warmed up too, on the model with the fewest files and so the fewest textures.
            search(min(models, key=lambda model: len(list(model.iterdir()))), PAPER)
        compare("paper", PAPER, searches)


def main() -> None:
    """Saves the models, or prints the tables."""
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("save", "run"))
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("models", nargs="*", type=model_named, metavar="MODEL", help="those to save, by name or path")
    parser.add_argument("--paper", action="store_true", help="also run the paper preset, which needs a GPU or hours")
    parser.add_argument(
        "--random-weights",
        action="store_true",
        help="where the published models cannot be downloaded; the windows then mean nothing, and the times are rough",
    )
    arguments = parser.parse_args()
    if arguments.action == "save":
        save(arguments.folder, arguments.models or [model for model in MODELS if model.stem in SAVED_BY_DEFAULT])
        return
    models = sorted(path.parent for path in arguments.folder.glob(f"*/{FILE_NAME}"))
    if not models or arguments.models:
        parser.error("give run only a folder, which save has filled")
    tune_process()
    print_machine()
    with random_weights() if arguments.random_weights else nullcontext():
        run(models, with_paper=arguments.paper)


if __name__ == "__main__":
    main()
