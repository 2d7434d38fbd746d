"""The networks that find windows, loaded once and kept between runs."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from ..networks.device import Device
from ..networks.srim import Resizer, load_resizer
from ..networks.verifier import Verifier
from ..settings import Folders, Settings
from .outlining import Outliner
from .proposing import Proposer
from .second_opinion import SecondOpinion

if TYPE_CHECKING:
    from sam2.modeling.sam2_base import SAM2Base


@dataclass(frozen=True)
class Networks:
    """Everything that the two presets run, on one device. Each network is loaded when it is first asked for."""

    device: Device
    sam_size: str
    resizer: str
    folders: Folders

    @cached_property
    def proposer(self) -> Proposer:
        """The prompter."""
        return Proposer(self.folders.weights, self.device)

    @cached_property
    def second_opinion(self) -> SecondOpinion:
        """The adviser, with DINOv2."""
        return SecondOpinion(self.folders, self.device)

    @cached_property
    def _resizer(self) -> Resizer:
        return load_resizer(self.resizer, self.folders, self.device)

    @cached_property
    def sam(self) -> "SAM2Base":
        """SAM2 as its own predictors take it."""
        from ..networks.sam import load_sam

        return load_sam(self.sam_size, self.folders.models, self.device)

    @cached_property
    def outliner(self) -> Outliner:
        """SAM2, wrapped for close-ups."""
        return Outliner(self.sam, self.device, self._resizer)

    @cached_property
    def verifier(self) -> Verifier:
        """ResNet-50 with its resizer."""
        return Verifier(self.folders, self.device, self._resizer)

    def load_all(self) -> tuple[Proposer, Verifier, Outliner]:
        """Loads now what every search may need, and so shows whether the files are in order."""
        return self.proposer, self.verifier, self.outliner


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
    """Returns the networks. `versions` only keys the cache, so that weights which were trained again are read again."""
    return Networks(device=device, sam_size=sam_size, resizer=resizer, folders=folders)
