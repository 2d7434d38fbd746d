"""The colour of a building's facades: that of their visible plain wall, as it would look in even daylight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..util.arrays import Bools, Floats
from .facade_view import FacadeView, in_cells
from .lighting import haze_of, in_sunlight, shade_of, white_of, without_cast
from .palette import PALETTE, nearest_reference, palette_name, to_lab

#: With less bare wall than this share, a facade is all glass, and what is left is the edges of its panes.
LEAST_BARE_SHARE = 0.1
#: A wall's main colour is sought among so many of its cells, and takes in those within this distance in CIELAB.
MOST_CELLS = 300
SAME_COLOUR = 9
#: A wall that is darker than a lit one by more than this factor is dark paint, not shade.
DEEPEST_SHADE = 5
#: How far two walls' chromaticities (their shares of red, green and blue) may differ for one paint: in the same light,
#: and if one is half as bright or less.
SAME_PAINT = 0.03
SAME_PAINT_IN_SHADE = 0.065
#: How far the sky's light may move a shaded wall's chromaticity towards blue.
SKYLIGHT = 0.13
TOWARDS_BLUE = np.array([-1, 0, 1]) / np.sqrt(2)
#: A wall with less than this share of the largest one's area may be a cornice or a glint, and sets no other's colour.
TELLING_AREA_SHARE = 0.1
#: A paint's colour is the mean over its walls that have this share of the brightness of its best lit one.
WELL_LIT = 0.85
#: A wall is overexposed if a channel reaches this level. It may then have lost all but this share of its hue,
OVEREXPOSED = 238
HUE_LEFT = 0.4
#: so a wall of the same paint is preferred, if that has this share of its brightness.
WELL_EXPOSED = 0.7


@dataclass(frozen=True)
class Paint:
    """A facade's colour, with its names."""

    rgb: Floats
    #: In `PALETTE`, and among the survey paper's six.
    name: str
    paper_name: str

    def as_hex(self) -> str:
        """Returns it as "#rrggbb"."""
        return "#" + self.rgb.round().astype(np.uint8).tobytes().hex()


@dataclass(frozen=True, eq=False)
class WallColour:
    """What one facade tells of its paint."""

    #: Without haze and cast, but in the light that it had.
    rgb: Floats
    #: Its mean level as it was photographed.
    level: float
    #: How much of it was seen, in any unit.
    area: float = 1
    #: As `lighting.shade_of` gives it.
    shade: float = 0


def paint_as_the_paper(view: FacadeView) -> Paint:
    """Returns the mean of all that is not window, just as it was photographed."""
    is_bare = view.on_wall & ~view.pixels_under(view.windows)
    rgb = view.picture[is_bare if is_bare.any() else view.on_wall, :3].mean(axis=0)
    return Paint(rgb=rgb, name=palette_name(rgb), paper_name=nearest_reference(rgb))


def paints_of(hidden_cells: Mapping[FacadeView, Bools]) -> list[Paint]:
    """Returns the paint of each of a building's facades, given their hidden cells."""
    if not hidden_cells:
        return []
    photographed = {}
    hazes = {}
    shades = {}
    for view, is_hidden in hidden_cells.items():
        is_opening = view.pixels_under(view.openings)
        is_visible = ~is_hidden & (view.wall_share >= view.wall_share[~is_hidden].max() / 2)
        is_bare = is_visible & (in_cells(is_opening) == 0)
        is_glass = is_bare.sum() < LEAST_BARE_SHARE * is_visible.sum()
        photographed[view] = _main_colour(view.cell_colours[is_visible if is_glass else is_bare])
        # Glass is dark and blue of itself, and would pass for haze or for shade.
        hazes[view] = haze_of(view.picture[view.on_wall & ~is_opening, :3], photographed[view])
        shade = shade_of(photographed[view], view.picture[view.on_wall, :3], is_hazy=bool(hazes[view].any()))
        shades[view] = 0 if is_glass else shade

    pixels = np.concatenate([view.picture[view.on_wall, :3] for view in hidden_cells])
    white = white_of(pixels, list(photographed.values()), is_hazy=any(haze.any() for haze in hazes.values()))
    walls = []
    for view, is_hidden in hidden_cells.items():
        rgb = without_cast(photographed[view], hazes[view], white)
        area = float(view.wall_share[~is_hidden].sum())
        walls.append(WallColour(rgb=rgb, level=float(photographed[view].mean()), area=area, shade=shades[view]))
    return agreed_paints(walls)


def _main_colour(colours: Floats) -> Floats:
    """Returns the commonest of (n, 3) colours. Between light and shade that are about as common, light wins."""
    sample = colours[:: len(colours) // MOST_CELLS + 1]
    lab = to_lab(sample)
    are_alike = np.linalg.norm(lab[:, None] - lab[None], axis=-1) < SAME_COLOUR
    votes = are_alike.sum(axis=1) * np.sqrt(lab[:, 0] + 1)
    return np.median(sample[are_alike[votes.argmax()]], axis=0).astype(float)


def agreed_paints(walls: Sequence[WallColour]) -> list[Paint]:
    """Sorts a building's walls by their paint, and gives each the colour that its paint has where it is best lit."""
    groups: list[list[WallColour]] = []
    least_area = TELLING_AREA_SHARE * max(wall.area for wall in walls)
    for wall in sorted(walls, key=lambda wall: (wall.area >= least_area, wall.rgb.sum()), reverse=True):
        differences = [_paint_difference(wall.rgb, group[0].rgb) for group in groups]
        if min(differences, default=np.inf) < 1:
            groups[int(np.argmin(differences))].append(wall)
        else:
            groups.append([wall])
    paints: dict[WallColour, Paint] = {}
    for group in groups:
        telling = [wall for wall in group if wall.area >= least_area] or group
        paints |= dict.fromkeys(group, _paint_of_group(telling))
    return [paints[wall] for wall in walls]


def _paint_of_group(walls: Sequence[WallColour]) -> Paint:
    """Returns the paint that some walls share. The best lit comes first."""
    well_exposed = [
        wall for wall in walls if wall.rgb.max() < OVEREXPOSED and wall.rgb.sum() >= WELL_EXPOSED * walls[0].rgb.sum()
    ]
    telling = well_exposed or walls
    well_lit = [wall for wall in telling if wall.rgb.sum() >= WELL_LIT * telling[0].rgb.sum()]
    colours = [in_sunlight(wall.rgb, wall.level, wall.shade) for wall in well_lit]
    rgb = np.average(colours, axis=0, weights=[wall.area for wall in well_lit])
    name = palette_name(rgb)
    return Paint(rgb=rgb, name=name, paper_name=nearest_reference(rgb, PALETTE[name].paper_names))


def _paint_difference(darker: Floats, brighter: Floats) -> float:
    """Returns how unlike two walls' paints are. Under 1, the darker may be the brighter in less light."""
    gain = (brighter.sum() + 1) / (darker.sum() + 1)
    if not 1 / DEEPEST_SHADE < gain < DEEPEST_SHADE:
        return np.inf
    shade = np.clip(gain - 1, 0, 1)
    hue = _chromaticity(brighter) - 1 / 3
    darker_hue = _chromaticity(darker) - 1 / 3
    if brighter.max() >= OVEREXPOSED and hue.any():
        hue = hue * np.clip(darker_hue @ hue / (hue @ hue), 1, 1 / HUE_LEFT)
    difference = darker_hue - hue
    skylight = np.clip(difference @ TOWARDS_BLUE, 0, shade * SKYLIGHT)
    tolerance = SAME_PAINT + shade * (SAME_PAINT_IN_SHADE - SAME_PAINT)
    return float(np.linalg.norm(difference - skylight * TOWARDS_BLUE) / tolerance)


def _chromaticity(rgb: Floats) -> Floats:
    """Returns the shares of red, green and blue in a colour. Black counts as grey."""
    return (rgb + 1) / (rgb + 1).sum()
