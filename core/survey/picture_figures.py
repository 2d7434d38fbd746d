"""Surveys the facades of a photograph or of a screenshot of a 3D map, once they are found or labelled."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..geometry.scale import PIXELS_PER_METRE
from ..shapes import boxes as bx
from ..util.arrays import Ints, Pixels
from .facade import Facade
from .facade_view import FacadeView
from .measuring import MaterialReader, described, measure_building
from .pictures import FacadeInPicture
from .thumbnails import large_picture, thumbnail

#: A picture has no scale, so its typical window is taken to be this many metres high,
USUAL_WINDOW_HEIGHT = 1.7
#: or else its facade this many. No facade is taken to be lower or higher than the other two.
USUAL_FACADE_HEIGHT = 12
FACADE_HEIGHTS = (6, 150)


def survey_picture(
    rgb: Pixels,
    name: str,
    facades: Sequence[FacadeInPicture],
    *,
    as_the_paper: bool,
    read_materials: MaterialReader | None = None,
) -> list[Facade]:
    """Returns the figures of each facade. The picture counts as one building, called `name`."""
    rows = {}
    for number, facade in enumerate(facades):
        box = _pixel_box(rgb, facade)
        left, top, right, bottom = box
        crop = rgb[top:bottom, left:right]
        view = _view(crop, box, facade)
        rows[view] = Facade(
            building=name,
            facade=number,
            openings=described(facade.windows),
            picture=thumbnail(crop),
            large_picture=large_picture(crop),
            picture_box=box.tolist(),
        )
    return list(measure_building(rows, as_the_paper=as_the_paper, read_materials=read_materials).values())


def _pixel_box(rgb: Pixels, facade: FacadeInPicture) -> Ints:
    """Returns a facade's box in whole pixels. It holds at least one of the picture's."""
    last_pixel = np.array(rgb.shape[1::-1]) - 1
    start = np.floor(facade.box[:2]).astype(int).clip(0, last_pixel)
    end = np.ceil(facade.box[2:]).astype(int).clip(start + 1, last_pixel + 1)
    return np.concatenate([start, end])


def _view(crop: Pixels, box: Ints, facade: FacadeInPicture) -> FacadeView:
    """Returns a facade's part of the picture at about the scale of a model's walls."""
    view = FacadeView(
        picture=cv2.cvtColor(crop, cv2.COLOR_RGB2RGBA),
        box=box.astype(float),
        openings=facade.windows,
        area=max(float(bx.areas(facade.box)), 1),
        in_metres=False,
        density=PIXELS_PER_METRE,
    )
    window_heights = bx.sizes(view.pixel_boxes(view.windows))[:, 1].clip(1)
    height = USUAL_WINDOW_HEIGHT * len(crop) / np.median(window_heights) if view.windows else USUAL_FACADE_HEIGHT
    density = len(crop) / float(np.clip(height, *FACADE_HEIGHTS))
    size = np.ceil(np.array(crop.shape[1::-1]) * PIXELS_PER_METRE / density).astype(int)
    picture = cv2.resize(view.picture, size.tolist(), interpolation=cv2.INTER_AREA)
    return replace(view, picture=picture, density=density)
