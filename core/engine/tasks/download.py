"""The worker's task that fetches the models and proves that they load."""

from pathlib import Path
from typing import Any

from ...networks.catalogue import models_for
from ...networks.download import download
from ...settings import Folders, Settings
from ...util.progress import Progress, sub_progress


def run(request: dict[str, Any], folder: Path, progress: Progress) -> str:
    """Returns the device that the engine will use."""
    folders, settings = Folders(Path(request["models"])), Settings(sam=request["sam"])
    wanted = models_for(settings.sam_size)
    for index, model in enumerate(wanted if request["online"] else ()):
        download(
            model, folders.models, sub_progress(progress, 0.9 * index / len(wanted), 0.9 * (index + 1) / len(wanted))
        )
    progress(0.9, "Checking the engine")
    from ...detection.loaded_networks import networks_for

    return str(networks_for(settings, folders).device)
