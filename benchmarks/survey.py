"""The survey on buildings that nothing was trained on: facades and windows found, and types and ratio classes right."""

import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.geometry.textures import TextureStore
from ..core.pipelines.find_in_picture import PictureSearch
from ..core.pipelines.find_windows import find_windows
from ..core.settings import Folders, Settings, ViewSettings
from ..core.shapes import boxes as bx
from ..core.survey.capture import views_of
from ..core.survey.facade import CURTAIN_WALL, OTHER, REPEATED_SINGLE
from ..core.survey.pictures import survey_picture
from ..core.survey.walls import survey_wall_set
from ..core.util.arrays import Boxes, Pixels
from ..training.data.datasets import load_scenery
from ..training.evaluation.scoring import Scene, score
from ..training.evaluation.validation import SEED
from ..training.synthetic.streets import Street, random_covers, random_front
from .data import AERIAL, DATA, site_of
from .output import print_machine, print_table

#: Model-labelled: a model, a building, a facade's number and its type on each line.
REAL_TYPES = Path(__file__).with_name("facade_types.txt")
SIZE = 1024, 768


@dataclass(frozen=True)
class Shot:
    """A picture of one facade from its front, perhaps among others."""

    picture: Pixels
    box: Boxes
    kind: str
    #: The boxes of all facades that show.
    others: Boxes
    #: None where they are not known.
    windows: Boxes | None = None


def generated(count: int, seed: int, folder: Path) -> Iterator[Shot]:
    """Fronts with fewer than six windows, or with wide ones, have no clear type, and are passed over."""
    rng, store = np.random.default_rng([SEED, 3, seed]), TextureStore()
    fronts = [random_front(rng, folder / f"{number}.npy") for number in range(3 * count)]
    covers = random_covers(rng, load_scenery(AERIAL, "held_out_scenery.txt"), folder)
    clear = [
        f for f in fronts if len(f.windows) >= 6 and (f.style != "punched" or bx.sizes(f.windows)[:, 0].max() < 3.5)
    ]
    for front in clear[:count]:
        street = Street(rng, front, fronts, covers)
        view = street.view(SIZE, store, frontal=True)
        if street.hero in view.facades:
            kind = {"punched": REPEATED_SINGLE, "curtain": CURTAIN_WALL, "ribbon": OTHER}[front.style]
            box, windows = view.facades[street.hero]
            yield Shot(view.picture, box, kind, np.array([box for box, _ in view.facades.values()]), windows)


def real_types() -> dict[str, dict[tuple[str, int], str]]:
    types: dict[str, dict[tuple[str, int], str]] = {}
    for line in REAL_TYPES.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            model, building, number, kind = line.split()
            types.setdefault(model, {})[building, int(number)] = kind
    return types


def real() -> Iterator[Shot]:
    for model, types in real_types().items():
        wall_set = site_of(DATA / "models" / model)
        for part, number, view in views_of(wall_set, [[] for _ in wall_set.buildings], ViewSettings(), only=types):
            wall = next(own[number].wall for building, own in wall_set.surfaces.items() if building.name == part)
            if wall in view.facades:
                boxes = np.array([box for box, _ in view.facades.values()])
                yield Shot(view.picture, view.facades[wall][0], types[part, number], boxes)


def from_pictures(shots: Iterator[Shot], preset: str) -> dict[str, float]:
    """Recall and the two accuracies are of the facade in the middle; precision is of all that were reported."""
    search, as_the_paper = PictureSearch(Settings(preset=preset), Folders()), preset == "paper"
    found, true, types, classes, scenes, seconds = [], [], [], [], [], []
    for shot in shots:
        start = time.perf_counter()
        facades = search.find(shot.picture)
        figures = survey_picture(shot.picture, "", facades, as_the_paper=as_the_paper)
        seconds.append(time.perf_counter() - start)
        boxes = np.reshape([facade.box for facade in facades], (-1, 4))
        true += list(np.arange(len(boxes)) < len(bx.pair_up(boxes, shot.others, 0.5)))
        found.append(bool(len(pair := bx.pair_up(shot.box[None], boxes, 0.5))))
        if not found[-1]:
            continue
        types.append(figures[pair[0, 1]].facade_type == shot.kind)
        if shot.windows is not None:
            ratio = bx.areas(shot.windows).sum() / bx.areas(shot.box)
            classes.append(figures[pair[0, 1]].ratio_class == 25 * min(np.ceil(4 * ratio), 4))
            own = np.reshape([bx.bounds(window.points) for window in facades[pair[0, 1]].windows], (-1, 4))
            scenes += [Scene(own, shot.windows, size=shot.box[2:] * 2)] * (shot.kind == REPEATED_SINGLE)
    row = {"facades": len(found), "found": np.mean(found), "precision": np.mean(true), "type right": np.mean(types)}
    if classes:
        windows = score(scenes)
        row |= {
            "class right": np.mean(classes),
            "windows found": windows["recall"],
            "their precision": windows["precision"],
        }
    return row | {"median s": np.median(seconds), "90th percentile s": np.percentile(seconds, 90)}  # type: ignore[return-value]


def from_models() -> dict[str, dict[str, float]]:
    rows = {}
    for model, types in real_types().items():
        start = time.perf_counter()
        wall_set = site_of(DATA / "models" / model)
        findings = find_windows(wall_set, Settings(), Folders(), None)
        middle = time.perf_counter()
        surveyed = survey_wall_set(wall_set, [[window.outline for window in own] for own in findings.windows])
        share = (time.perf_counter() - middle) / (middle - start)
        said = {(facade.building, facade.facade): facade.facade_type for own in surveyed for facade, _ in own}
        right = sum(said.get(key) == kind for key, kind in types.items())
        rows[model] = {"facades": len(types), "type right": right, "survey time over finding": share}
    return rows


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=70, help="of generated streets")
    parser.add_argument("--seed", type=int, default=0, help="0 is the test set; rules are chosen on others")
    arguments = parser.parse_args()
    print_machine()
    rows = {}
    for preset in ("default", "paper"):
        with tempfile.TemporaryDirectory() as folder:
            rows[f"generated, {preset}"] = from_pictures(
                generated(arguments.count, arguments.seed, Path(folder)), preset
            )
        rows[f"real, {preset}"] = from_pictures(real(), preset)
    print_table(rows)
    print_table(from_models())


if __name__ == "__main__":
    main()
