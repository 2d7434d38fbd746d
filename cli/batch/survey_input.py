"""One model or picture, from its file to its facades. It runs in the command's own process or on a worker."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.formats.kinds import PICTURE_SUFFIXES, is_city_model, suffix_of
from ...core.survey.facade import Facade
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from ...core.util.wording import counted
from .enrich_input import Enriched, find_unless_corrected, opened, stream_city
from .runner import Done, Task


def handover_path(folder: Path, task: Task) -> Path:
    """Only the command itself writes to the database, so facades reach it through this file."""
    return folder / f".{task.stem.name}.facades"


def read_handover(path: Path) -> Iterator[Facade]:
    with path.open(encoding="utf-8") as file:
        yield from (Facade(**json.loads(line)) for line in file)


def _write_handover(path: Path, facades: Iterable[Facade]) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for count, facade in enumerate(facades, start=1):  # noqa: B007
            file.write(json.dumps(vars(facade)) + "\n")
    return count


def _survey_picture(task: Task, folder: Path) -> Enriched:
    from ...core.formats.pictures import read_picture
    from ...core.survey.pictures import facades_from_labels, survey_picture, write_marked

    rgb, device = read_picture(task.input), ""
    if task.labels:
        found = facades_from_labels(task.labels, task.input, rgb)
    else:
        from ...core.pipelines.find_in_picture import PictureSearch

        search = PictureSearch(task.settings, task.folders)
        found, device = search.find(rgb), str(search.device)
    facades = survey_picture(rgb, task.input.stem, found, as_the_paper=task.settings.preset == "paper")
    if task.marked:
        write_marked(rgb, found, folder / f"{task.stem.name}.marked.jpg")
    warnings = [] if facades else ["No facade was found in this picture."]
    return Enriched(facades=facades, building_count=1, device=device, warnings=warnings)


def _survey_mesh(task: Task, progress: Progress) -> Enriched:
    from ...scene.survey import survey

    with opened(task, progress) as (meshes, sources, settings):
        model = find_unless_corrected(meshes, settings, progress)
        result = run_blocking(survey(meshes, settings))
    model.facades = [facade for own in result.facades.values() for facade, _ in own]
    model.building_count, model.sources = len({facade.building for facade in model.facades}), sources
    model.warnings = list(dict.fromkeys([*model.warnings, *result.warnings]))
    return model


def survey_input(task: Task, folder: Path, progress: Progress) -> Done:
    if suffix_of(task.input) in PICTURE_SUFFIXES:
        model = _survey_picture(task, folder)
    elif is_city_model(task.input):
        model = stream_city(task, folder, progress, survey=True)
    else:
        model = _survey_mesh(task, progress)
    count = _write_handover(handover_path(folder, task), model.facades)
    return model.done(task, counted(count, "facade"))


def capture_model(task: Task, folder: Path, progress: Progress) -> Done:
    from ...scene.survey import capture

    with opened(task, progress) as (meshes, _, settings):
        model = find_unless_corrected(meshes, settings, progress) if task.view_settings.labels else Enriched()
        count = run_blocking(capture(meshes, settings, task.view_settings, folder / task.stem.name))
    model.building_count = len(meshes)
    return model.done(task, counted(count, "view"))
