"""The survey on buildings that nothing was trained on: facades and windows found, and types and ratio classes right.

python -m windowsmith.benchmarks.survey [--count N] [--seed N]
"""

import math
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

import numpy as np

from ..core.geometry.textures import TextureStore
from ..core.geometry.wall_set import WallSet
from ..core.model import Wall
from ..core.pipelines.find_in_picture import PictureSearch
from ..core.pipelines.find_windows import find_windows
from ..core.settings import Folders, Settings, ViewSettings
from ..core.shapes import boxes as bx
from ..core.survey.capture import views_of
from ..core.survey.facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE
from ..core.survey.glazing import CLASS_WIDTH
from ..core.survey.picture_figures import survey_picture
from ..core.survey.pictures import FacadeInPicture
from ..core.survey.views import View
from ..core.survey.walls import survey_wall_set
from ..core.util.arrays import Boxes
from ..training.data.datasets import load_scenery
from ..training.evaluation.scoring import PAIR_IOU, Scene, score
from ..training.evaluation.validation import SEED
from ..training.synthetic.streets import Front, Street, random_covers, random_front
from .data import AERIAL, DATA
from .opening import buildings_of
from .output import print_machine, print_table

#: A building's name and a wall's number -> the type of that facade.
FacadeTypes: TypeAlias = dict[tuple[str, int], str]

#: Model-labelled: a model, a building, a facade's number and its type on each line.
REAL_TYPES = Path(__file__).with_name("facade_types.txt")
PICTURE_SIZE = (1024, 768)
TYPE_OF_STYLE = {"punched": REPEATED_SINGLE, "curtain": CURTAIN_WALL, "ribbon": OTHER}
#: A front with fewer windows has no clear type, nor has one with single windows of this many metres' width or more.
FEWEST_WINDOWS = 6
WIDEST_SINGLE_WINDOW = 3.5
#: So many fronts are painted for each picture, since some have no clear type.
FRONTS_PER_PICTURE = 3
#: Keeps these streets apart from the other generated sets that share `SEED`.
STREETS_STREAM = 3


@dataclass(frozen=True, kw_only=True)
class Shot:
    """A picture of one facade from its front, perhaps among others."""

    view: View
    #: The facade that it is aimed at.
    wall: Wall
    facade_type: str
    #: Whether the view's windows are exact labels. A real model's view has none.
    has_window_labels: bool

    @property
    def box(self) -> Boxes:
        """Where that facade shows."""
        return self.view.facades[self.wall].box

    @property
    def windows(self) -> Boxes:
        """Where its windows show."""
        return self.view.facades[self.wall].windows


@dataclass(frozen=True, kw_only=True)
class Match:
    """A shot's facade, and what the survey made of it."""

    shot: Shot
    found: FacadeInPicture
    facade_type: str | None
    ratio_class: int | None

    def has_right_class(self) -> bool:
        """Tells whether the ratio class is that of the labelled windows."""
        per_cent = 100 * float(bx.areas(self.shot.windows).sum() / bx.areas(self.shot.box))
        return self.ratio_class == min(CLASS_WIDTH * math.ceil(per_cent / CLASS_WIDTH), 100)

    def scene(self) -> Scene:
        """Returns the facade's found and labelled windows, in the whole picture."""
        height, width = self.shot.view.picture.shape[:2]
        boxes = [bx.bounds(window.points) for window in self.found.windows if window.kind == "window"]
        return Scene(found=np.reshape(boxes, (-1, 4)), labelled=self.shot.windows, size=(width, height))


def _has_clear_type(front: Front) -> bool:
    if len(front.windows) < FEWEST_WINDOWS:
        return False
    return front.style != "punched" or bx.sizes(front.windows)[:, 0].max() < WIDEST_SINGLE_WINDOW


def generated_shots(count: int, seed: int, folder: Path) -> Iterator[Shot]:
    """Yields up to `count` pictures of generated streets, whose textures are written into `folder`."""
    rng = np.random.default_rng([SEED, STREETS_STREAM, seed])
    store = TextureStore()
    fronts = [random_front(rng, folder / f"{number}.npy") for number in range(FRONTS_PER_PICTURE * count)]
    covers = random_covers(rng, load_scenery(AERIAL, "held_out_scenery.txt"), folder)
    clear_fronts = [front for front in fronts if _has_clear_type(front)]
    for front in clear_fronts[:count]:
        street = Street(rng, front, fronts, covers)
        view = street.view(PICTURE_SIZE, store, frontal=True)
        if street.hero in view.facades:
            yield Shot(view=view, wall=street.hero, facade_type=TYPE_OF_STYLE[front.style], has_window_labels=True)


def read_real_types() -> dict[Path, FacadeTypes]:
    """Returns the labelled facades of each real model."""
    types: dict[Path, FacadeTypes] = {}
    for line in REAL_TYPES.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            model, building, number, facade_type = line.split()
            types.setdefault(DATA / "models" / model, {})[building, int(number)] = facade_type
    return types


def real_shots(model: Path, types: FacadeTypes) -> Iterator[Shot]:
    """Yields a captured view of each of a model's labelled facades that shows well enough."""
    wall_set = WallSet(buildings_of(model))
    surfaces_of = {part.name: surfaces for part, surfaces in wall_set.surfaces.items()}
    for building, number, view in views_of(wall_set, [[] for _ in wall_set.buildings], ViewSettings(), only=types):
        wall = surfaces_of[building][number].wall
        if wall in view.facades:
            yield Shot(view=view, wall=wall, facade_type=types[building, number], has_window_labels=False)


def pictures_row(shots: Iterable[Shot], preset: str) -> dict[str, float]:
    """Surveys pictures. Precision and "all found" are of all facades in view, and the rest is of those aimed at."""
    search = PictureSearch(Settings(preset=preset), Folders())
    seconds = []
    matches = []
    reported_count = 0
    shown_count = 0
    true_count = 0
    for shot in shots:
        start = time.perf_counter()
        facades = search.find(shot.view.picture)
        figures = survey_picture(shot.view.picture, "", facades, as_the_paper=preset == "paper")
        seconds.append(time.perf_counter() - start)
        boxes = np.reshape([facade.box for facade in facades], (-1, 4))
        shown = np.array([facade.box for facade in shot.view.facades.values()])
        reported_count += len(boxes)
        shown_count += len(shown)
        true_count += len(bx.pair_up(boxes, shown, PAIR_IOU))
        for _, row in bx.pair_up(shot.box[None], boxes, PAIR_IOU):
            said = figures[row]
            matches.append(
                Match(shot=shot, found=facades[row], facade_type=said.facade_type, ratio_class=said.ratio_class)
            )
    return {
        "facades": len(seconds),
        "found": len(matches) / len(seconds),
        "all found": true_count / shown_count,
        "precision": true_count / max(reported_count, 1),
        **_accuracies(matches),
        "median s": float(np.median(seconds)),
        "90th percentile s": float(np.percentile(seconds, 90)),
    }


def _accuracies(matches: Sequence[Match]) -> dict[str, float]:
    """Returns how right the facades that were found are, as far as their labels tell."""
    figures = {}
    if matches:
        figures["type right"] = fmean(match.facade_type == match.shot.facade_type for match in matches)
    labelled = [match for match in matches if match.shot.has_window_labels]
    if labelled:
        figures["class right"] = fmean(match.has_right_class() for match in labelled)
        # A band or a curtain wall has no one right division into windows.
        scores = score(match.scene() for match in labelled if match.shot.facade_type == REPEATED_SINGLE)
        figures["windows found"] = scores["recall"]
        figures["their precision"] = scores["precision"]
    return figures


def model_row(model: Path, types: FacadeTypes) -> dict[str, float]:
    """Surveys a model itself. Returns how many types are right, and what the survey adds to the time of finding."""
    start = time.perf_counter()
    # All of it is about to be searched. The survey gives no figures for a wall that is not marked so.
    buildings = [replace(building, searched=np.ones(len(building.triangles), bool)) for building in buildings_of(model)]
    wall_set = WallSet(buildings)
    findings = find_windows(wall_set, Settings(), Folders(), None)
    finding_seconds = time.perf_counter() - start

    start = time.perf_counter()
    surveyed = survey_wall_set(wall_set, findings.windows)
    survey_seconds = time.perf_counter() - start

    facades = [wall.facade for walls in surveyed for wall in walls]
    said = {(facade.building, facade.facade): facade.facade_type for facade in facades}
    right_count = sum(said.get(key) == facade_type for key, facade_type in types.items())
    time_share = survey_seconds / finding_seconds
    return {"facades": len(types), "type right": right_count, "survey time over finding": time_share}


def main() -> None:
    """Prints the tables."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=70, help="of generated streets")
    parser.add_argument("--seed", type=int, default=0, help="0 is the test set; rules are chosen on others")
    arguments = parser.parse_args()
    print_machine()
    real_types = read_real_types()
    with tempfile.TemporaryDirectory() as folder:
        sets = {"generated": list(generated_shots(arguments.count, arguments.seed, Path(folder)))}
    sets["real"] = [shot for model, types in real_types.items() for shot in real_shots(model, types)]
    for preset in ("default", "paper"):
        print_table({f"{name}, {preset}": pictures_row(shots, preset) for name, shots in sets.items()})
    print_table({model.stem: model_row(model, types) for model, types in real_types.items()})


if __name__ == "__main__":
    main()
