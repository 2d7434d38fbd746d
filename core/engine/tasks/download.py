"""The task that fetches the models and proves that they load."""

from dataclasses import dataclass

from ...networks.catalogue import models_for
from ...settings import Settings
from ...util.progress import sub_progress
from ..task import Task, TaskContext

#: The part of the progress bar that the downloads take. Loading the networks takes the rest.
_DOWNLOAD_SHARE = 0.9


@dataclass(frozen=True)
class DownloadModels(Task[str]):
    """Downloads the models that are missing or damaged, and loads the networks once."""

    sam_size: str
    #: Whether Blender allows online access. Without it the models are only loaded.
    is_online: bool

    def run(self, context: TaskContext) -> str:
        """Returns the device that the engine will use, such as "cpu, float32"."""
        if self.is_online:
            self._download(context)
        context.progress(_DOWNLOAD_SHARE, "Checking the engine")
        from ...detection.loaded_networks import networks_for

        networks = networks_for(Settings(sam=self.sam_size), context.folders)
        networks.load_all()
        return str(networks.device)

    def _download(self, context: TaskContext) -> None:
        """Fetches each model, giving it a part of the progress bar by its size."""
        from ...networks.download import download

        models = models_for(self.sam_size)
        total_size = sum(model.size for model in models)
        start = 0.0
        for model in models:
            end = start + _DOWNLOAD_SHARE * model.size / total_size
            download(model, context.folders.models, sub_progress(context.progress, start, end))
            start = end
