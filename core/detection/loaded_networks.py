"""The networks that find windows, loaded once and kept between runs."""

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
from .second_opinion import SecondOpinion


@dataclass(frozen=True)
class Networks:
    """Everything that the two presets run, on one device."""

    device: Device
    proposer: Proposer
    second_opinion: SecondOpinion
    #: SAM2 as its own predictors take it, and wrapped for close-ups.
    sam: SAM2Base
    outliner: Outliner
    verifier: Verifier


def networks_for(settings: Settings, folders: Folders) -> Networks:
    """Returns the networks that these settings call for. They are loaded unless the last run had the same."""
    device = Device.choose(settings.device)
    if settings.preset == "paper":
        device = device.for_paper()
    versions = tuple(path.stat().st_mtime_ns for path in sorted(folders.weights.glob("*.safetensors")))
    return load_networks(device, settings.sam_size, settings.resizer, folders, versions)


@lru_cache(maxsize=1)
def load_networks(
    device: Device, sam_size: str, resizer: str, folders: Folders, versions: tuple[int, ...] = ()
) -> Networks:
    """Loads the networks. `versions` only keys the cache, so that weights which were trained again are read again."""
    verifier = Verifier(folders, device, load_resizer(resizer, folders, device))
    sam = load_sam(sam_size, folders.models, device)
    return Networks(
        device=device,
        proposer=Proposer(folders.weights, device),
        second_opinion=SecondOpinion(folders, device),
        sam=sam,
        outliner=Outliner(sam, device),
        verifier=verifier,
    )
