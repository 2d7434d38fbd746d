"""The rectangles and points that the user draws on textures: storing them, showing them, and searching in them."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Context, Image, Object, SpaceImageEditor

from ...core.errors import InputError
from ...core.model import Region, regions_from
from ...core.shapes import boxes as bx
from ...core.util.arrays import Boxes
from ..context import current_region
from ..properties import WindowsmithPrompt, scene_properties
from ..read.colour_source import colour_source
from ..windows.objects import buildings_among
from .drawing import BLUE, draw_dots, draw_outline, with_zero_depth

#: Texels. No window fits in a narrower rectangle, so it was meant as a click.
NARROWEST_RECTANGLE = 2


def shown_image(context: Context) -> Image | None:
    """Returns the image in the current editor, if that is an Image Editor."""
    editor = context.space_data
    return editor.image if isinstance(editor, SpaceImageEditor) else None


def add_prompt(image: Image, box: Sequence[float]) -> None:
    """Stores a rectangle, given as two opposite corners in UV coordinates. For a point they are the same."""
    prompt = scene_properties().prompts.add()
    prompt.image = image
    prompt.box = box


def stretch_last_prompt(u: float, v: float) -> None:
    """Moves the second corner of the newest prompt."""
    scene_properties().prompts[-1].box[2:] = (u, v)


def draw_prompts() -> None:
    """Draws the prompts of the image that the Image Editor shows."""
    image = shown_image(bpy.context)
    view = current_region().view2d
    for prompt in scene_properties().prompts:
        if image is None or prompt.image != image:
            continue
        box = np.array(prompt.box)
        pixels = np.array([view.view_to_region(u, v, clip=False) for u, v in bx.corners(box)])
        if bx.sizes(box).any():
            draw_outline(with_zero_depth(pixels), BLUE)
        else:
            draw_dots(pixels[:1], BLUE)


def prompted_buildings(context: Context) -> list[Object]:
    """Returns the selected buildings that show an image with prompts, or else all the visible ones that do."""
    prompted_images = {prompt.image for prompt in scene_properties().prompts if prompt.image}
    if not prompted_images:
        raise InputError("Nothing is drawn; click Draw Prompts in the Image Editor's Windowsmith tab.")
    for objects in (context.selected_objects, context.visible_objects):
        buildings = [building for building in buildings_among(objects) if _images_of([building]) & prompted_images]
        if buildings:
            return buildings
    raise InputError("No visible building shows the image that is drawn on; draw on a wall's own texture.")


def prompted_regions(buildings: Sequence[Object]) -> list[Region]:
    """Returns the prompts on the buildings' images, as the regions to which a search is limited."""
    images = _images_of(buildings)
    rectangles = []
    points = []
    for prompt in scene_properties().prompts:
        if prompt.image not in images:
            continue
        left, top, right, bottom = _box_in_texels(prompt).tolist()
        if min(right - left, bottom - top) < NARROWEST_RECTANGLE:
            points.append((prompt.image.name, (left, top)))
        else:
            rectangles.append((prompt.image.name, (left, top, right, bottom)))
    return regions_from(rectangles, points)


def _images_of(buildings: Sequence[Object]) -> set[Image]:
    """Returns the images that give the buildings their colour."""
    images = set()
    for building in buildings:
        for slot in building.material_slots:
            source = colour_source(slot.material)
            if source is not None and source.image_node.image is not None:
                images.add(source.image_node.image)
    return images


def _box_in_texels(prompt: WindowsmithPrompt) -> Boxes:
    """Returns the part of a prompt that is on its image, in texels from the image's top left corner."""
    corners = np.reshape(prompt.box, (2, 2)).clip(0, 1)
    # V runs up the image, and rows run down it.
    corners[:, 1] = 1 - corners[:, 1]
    return bx.bounds(corners * np.array(prompt.image.size))
