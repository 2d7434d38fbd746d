"""The untyped calls, kept only until their callers have moved to the task classes."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...formats.exchange import findings_to_json, load_buildings, window_to_json
from ...model import Region
from ...networks.catalogue import ModelFile, models_for
from ...settings import Settings
from ..task import Task, TaskContext
from . import edit, find


@dataclass(frozen=True)
class UntypedTask(Task[Any]):
    """A task by its name."""

    name: str
    settings: Settings
    request: dict[str, Any]

    def models_needed(self) -> tuple[ModelFile, ...]:
        """Returns those for finding and clicking."""
        return models_for(self.settings.sam_size) if self.name in ("find", "click") else ()

    def run(self, context: TaskContext) -> Any:
        """Runs the task of that name."""
        request = self.request
        if self.name in ("survey", "capture", "labels", "read_city", "write_city"):
            module = importlib.import_module(".city" if "city" in self.name else ".survey", __package__)
            return getattr(module, self.name)(request, context.job_folder, context.progress)
        buildings = load_buildings(context.job_folder)
        if self.name == "find":
            regions = [Region(**region) for region in request["regions"]]
            return findings_to_json(
                find.FindWindows(buildings, self.settings, regions, request["with_crops"]).run(context)
            )
        if self.name == "orient":
            return find.ComparePoses(buildings, self.settings, *np.array(request["poses"])).run(context)
        if self.name == "lay":
            outlines = [np.array(outline) for outline in request["outlines"]]
            placed = edit.PlaceOutlines(buildings[0], outlines, request["trim"], request["share"]).run(context)
            return {"windows": [window and window_to_json(window) for window in placed.windows], "pages": placed.pages}
        if self.name == "similar":
            example = np.array(request["outline"])
            return edit.FindSimilar(buildings[0], example, request["likeness"], request["everywhere"]).run(context)
        points = np.array(request["points"])
        if self.name == "box":
            return edit.OutlineBox(buildings[0], points, np.array(request["towards"])).run(context)
        return edit.OutlineClick(buildings[0], self.settings, points[0], np.array(request["towards"])).run(context)
