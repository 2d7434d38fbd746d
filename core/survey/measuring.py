"""Works out the figures of one building's facades from their pictures. Models and photographs both come this way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..model import Outline
from ..shapes import boxes as bx
from ..util.arrays import Bools
from . import floors
from .colour import Paint, paint_as_the_paper, paints_of
from .facade import CURTAIN_WALL, HIDDEN, MEASURED, Facade, Opening
from .facade_view import FacadeView, is_inferred
from .floor_ratios import floor_borders, ratios_by_floor
from .glazing import with_glazing
from .hidden import find_hidden, hidden_rings

#: A facade of which less is visible gets no figures: too few of its windows would speak for the rest.
LEAST_VISIBLE_SHARE = 0.35
#: So many visible cells, which are 15 m², tell the colour and the material of a facade.
FEWEST_TELLING_CELLS = 184
#: A facade with a lower ratio is not made of glass, however bright its windows are.
LEAST_RATIO_OF_GLASS = 0.5
#: Millimetres, or thousandths of a pixel.
_DECIMALS = 3

#: Takes a building's facades with their hidden cells, and returns the material of each.
MaterialReader = Callable[[Mapping[FacadeView, Bools]], list[str | None]]


def measure_building(
    facades: Mapping[FacadeView, Facade], *, as_the_paper: bool, read_materials: MaterialReader | None = None
) -> dict[FacadeView, Facade]:
    """Returns a building's readable facades with their figures.

    Args:
        facades: What is known of each before it is looked at.
        as_the_paper: Whether to follow the survey paper, for which nothing is hidden.
    """
    hidden_cells = {}
    result = {}
    for view, facade in facades.items():
        is_hidden = np.zeros(view.wall_share.shape, bool) if as_the_paper else find_hidden(view)
        visible_share = float(view.wall_share[~is_hidden].sum() / max(view.wall_share.sum(), 1e-6))
        result[view] = replace(
            facade,
            status=MEASURED if visible_share >= LEAST_VISIBLE_SHARE else HIDDEN,
            visible_share=round(visible_share, 4),
            hidden=hidden_rings(view, is_hidden),
        )
        # A facade that is too hidden for figures may still show its building's paint in the sun.
        if result[view].status == MEASURED or view.wall_share[~is_hidden].sum() > FEWEST_TELLING_CELLS:
            hidden_cells[view] = is_hidden

    borders = floor_borders(list(facades))
    paints = list(map(paint_as_the_paper, hidden_cells)) if as_the_paper else paints_of(hidden_cells)
    materials = read_materials(hidden_cells) if read_materials else [None] * len(hidden_cells)
    for (view, is_hidden), paint, material in zip(hidden_cells.items(), paints, materials, strict=True):
        if result[view].status == MEASURED:
            facade = _with_openings(result[view], view, as_the_paper=as_the_paper)
            facade = replace(facade, floor_ratios=floors.as_text(ratios_by_floor(view, is_hidden, borders)))
            result[view] = _with_surface(facade, paint, material)
    return result


def _with_openings(facade: Facade, view: FacadeView, *, as_the_paper: bool) -> Facade:
    """Returns a facade with the figures of its windows, doors and balconies."""
    extent = bx.bounds(view.box.reshape(2, 2))
    seen_area = view.area * facade.visible_share
    windows = [window.points for window in view.windows]
    facade = with_glazing(facade, windows, extent, seen_area, in_metres=view.in_metres, as_the_paper=as_the_paper)
    kinds = [opening.kind for opening in view.openings]
    facade = replace(facade, door_count=kinds.count("door"), balcony_count=kinds.count("balcony"))
    if not view.in_metres:
        return facade
    ratio = facade.window_ratio or 0
    return replace(
        facade,
        glass_area_m2=round(ratio * seen_area, 2),
        estimated_glass_m2=round(ratio * (view.area - seen_area), 2),
    )


def _with_surface(facade: Facade, paint: Paint, material: str | None) -> Facade:
    """Returns a facade with its colour and its material. Its windows decide whether that can be glass."""
    if facade.facade_type == CURTAIN_WALL:
        material = "glass"
    elif material == "glass" and (facade.window_ratio or 0) < LEAST_RATIO_OF_GLASS:
        material = None
    return replace(
        facade,
        wall_rgb=paint.as_hex(),
        wall_colour=paint.paper_name,
        colour_name=paint.name,
        material=material,
    )


def described(openings: Sequence[Outline]) -> list[Opening]:
    """Returns flat outlines as the survey keeps them. They have no corners in space yet."""
    records = []
    for opening in openings:
        left, bottom, right, top = bx.bounds(opening.points).tolist()
        layout = opening.layout
        record = Opening(
            kind=opening.kind,
            x=round(left, _DECIMALS),
            y=round(bottom, _DECIMALS),
            width=round(right - left, _DECIMALS),
            height=round(top - bottom, _DECIMALS),
            floor=None if layout is None else layout.floor,
            glazing=layout is not None and layout.glazing,
            inferred=is_inferred(opening),
        )
        records.append(record)
    return records
