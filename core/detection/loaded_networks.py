"""The loaded networks, kept between runs."""

from dataclasses import dataclass
from functools import lru_cache

from sam2.modeling.sam2_base import SAM2Base

from ..networks.device import Device
from ..networks.sam import load_sam
from ..networks.srim import load_resizer
from ..networks.verifier import Verifier
from ..settings import Folders, Settings
from .outlining import Outliner
from .proposing import Proposer


@dataclass(frozen=True)
class Networks:
    device: Device
    proposer: Proposer
    sam: SAM2Base
    outliner: Outliner
    verifier: Verifier


def networks_for(settings: Settings, folders: Folders) -> Networks:
    device = Device.choose(settings.device)
    device = device.for_paper() if settings.preset == "paper" else device
    # Weights that were trained again since the last run must be read again.
    versions = tuple(path.stat().st_mtime_ns for path in sorted(folders.weights.glob("*.safetensors")))
    return load_networks(device, settings.sam_size, settings.resizer, folders, versions)


@lru_cache(maxsize=1)
def load_networks(
    device: Device, sam_size: str, resizer: str, folders: Folders, versions: tuple[int, ...] = ()
) -> Networks:
    verifier = Verifier(folders, device, load_resizer(resizer, folders, device))
    sam = load_sam(sam_size, folders.models, device)
    return Networks(device, Proposer(folders.weights, device), sam, Outliner(sam, device), verifier)
