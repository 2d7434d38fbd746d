"""The rectangles and points that the user has drawn on textures, as regions for a run."""

from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.model import Region, regions_from
from ..read.colour_source import colour_source
from ..windows.objects import buildings_among


def drawn_regions(context: Any) -> tuple[list[Any], list[Region]]:
    """The buildings that show their images (the selected ones, if any does), and the regions."""
    prompts = [prompt for prompt in context.scene.windowsmith.prompts if prompt.image]
    if not prompts:
        raise InputError("Nothing is drawn; click Draw Prompts in the Image Editor's Windowsmith tab.")

    def images_of(obj: Any) -> set[Any]:
        return {source.image_node.image for slot in obj.material_slots if (source := colour_source(slot.material))}

    drawn = {prompt.image for prompt in prompts}
    choices = (buildings_among(objects) for objects in (context.selected_objects, context.visible_objects))
    buildings = next(filter(None, ([obj for obj in some if images_of(obj) & drawn] for some in choices)), None)
    if not buildings:
        raise InputError("No visible building shows the image that is drawn on; draw on a wall's own texture.")
    shown, boxes, points = set().union(*map(images_of, buildings)), [], []
    for prompt in (prompt for prompt in prompts if prompt.image in shown):
        corners = (np.reshape(prompt.box, (2, 2)).clip(0, 1) * (1, -1) + (0, 1)) * prompt.image.size[:]
        x0, y0, x1, y1 = np.sort(corners, axis=0).ravel().tolist()
        if min(x1 - x0, y1 - y0) < 2:
            points.append((prompt.image.name, (x0, y0)))
        else:
            boxes.append((prompt.image.name, (x0, y0, x1, y1)))
    return buildings, regions_from(boxes, points)
