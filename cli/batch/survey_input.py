"""One model or picture, from its file to its facades or its views. It runs in the command or on a worker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.formats.archives import model_file
from ...core.formats.image_files import outside_image_warnings
from ...core.formats.kinds import is_city_model, is_tileset
from ...core.geometry.unsearchable import UnsearchableError
from ...core.settings import Settings
from ...core.survey.facade import Facade
from ...core.util.names import valid_text
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress
from ...core.util.steps import run_blocking
from ...core.util.unpacked import lasting_files
from ...core.util.wording import counted
from .blender_model import opened_model
from .city_input import search_city
from .survey_task import CaptureTask, SurveyTask
from .tasks import TaskResult

if TYPE_CHECKING:
    from bpy.types import Object


@dataclass(frozen=True, kw_only=True)
class SurveyedInput:
    """The facades of one input."""

    #: Building by building.
    facades: Iterable[Facade]
    building_count: int
    #: What ran the networks; empty if none ran.
    device: str
    warnings: Sequence[str]
    #: The files that the input refers to.
    sources: Iterable[Path] = ()
    #: As in `SurveySource`.
    unsaved_id: str | None = None


@dataclass(frozen=True)
class _SearchNotes:
    """What there is to tell of a search: its device, if any network ran, and its warnings."""

    device: str = ""
    warnings: Sequence[str] = ()


def survey_input(task: SurveyTask, outputs: StagedOutputs, progress: Progress) -> SurveyedInput:
    """Surveys a picture, a city model or any other model."""
    if task.is_picture:
        return _survey_picture(task, outputs)
    with model_file(task.input) as file:
        surveyed = _survey_by_format(replace(task, input=file), progress)
        return replace(surveyed, sources=lasting_files(surveyed.sources))


def _survey_by_format(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Surveys a model that is in no archive."""
    if is_tileset(task.input):
        return _survey_tileset(task, progress)
    if is_city_model(task.input):
        return _survey_city(task, progress)
    return _survey_meshes(task, progress)


def _survey_picture(task: SurveyTask, outputs: StagedOutputs) -> SurveyedInput:
    """Surveys a picture as one building, from its labels or else from what the networks find in it."""
    from ...core.formats.pictures import read_picture
    from ...core.survey.labelled_facades import facades_from_labels
    from ...core.survey.marked_pictures import write_marked
    from ...core.survey.picture_figures import survey_picture

    rgb = read_picture(task.input)
    if task.labels is not None:
        found = facades_from_labels(task.labels, task.input, rgb)
        device = ""
    else:
        from ...core.pipelines.find_in_picture import PictureSearch

        search = PictureSearch(task.settings, task.folders)
        found = search.find(rgb)
        device = str(search.device)
    if task.marked:
        write_marked(rgb, found, outputs.folder / f"{outputs.name}.marked.jpg")
    return SurveyedInput(
        facades=survey_picture(rgb, valid_text(task.input.stem), found, as_the_paper=task.settings.preset == "paper"),
        building_count=1,
        device=device,
        warnings=[] if found else ["No facade was found in this picture."],
    )


def _survey_tileset(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Searches and surveys a tileset part by part, without Blender."""
    from .tileset_parts import search_tileset

    results = search_tileset(task, progress, survey=True)
    return SurveyedInput(
        facades=results.facades(),
        building_count=results.building_count,
        device=results.device,
        warnings=results.warnings(),
        sources=results.plan.sources,
    )


def _survey_city(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Searches and surveys a city model, without Blender."""
    search = search_city(task, progress, survey=True)
    outside_images = outside_image_warnings(task.input.parent, search.finder.readable_images)
    return SurveyedInput(
        facades=search.results.facades(),
        building_count=search.results.building_count,
        device=search.finder.device,
        warnings=[*search.warnings, *outside_images],
        sources=search.images,
    )


def _survey_meshes(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Opens a model in Blender, searches what has not been searched, and surveys it."""
    from ...scene.read.shown_images import name_outside_images
    from ...scene.survey import stored_unsaved_id, survey

    with opened_model(task, progress) as model:
        meshes = _made_local(model.meshes)
        search = _search_unsearched(meshes, model.settings, progress)
        surveyed = run_blocking(survey(meshes, model.settings))
        unsaved_id = stored_unsaved_id()
        outside_images = name_outside_images(meshes)
    facades = []
    for building_facades in surveyed.facades.values():
        facades += [facade for facade, _triangles in building_facades]
    return SurveyedInput(
        facades=facades,
        building_count=len({facade.building for facade in facades}),
        device=search.device,
        warnings=[*search.warnings, *surveyed.warnings, *outside_images],
        sources=model.sources,
        unsaved_id=unsaved_id,
    )


def capture_model(task: CaptureTask, folder: Path, progress: Progress) -> TaskResult:
    """Renders a model's views into an empty folder. For labels, it first searches what has not been searched."""
    from ...scene.read.shown_images import name_outside_images
    from ...scene.survey import capture_views

    with model_file(task.input) as file, opened_model(replace(task, input=file), progress) as model:
        meshes = _made_local(model.meshes)
        search = _search_unsearched(meshes, model.settings, progress) if task.views.labels else _SearchNotes()
        written = run_blocking(capture_views(meshes, model.settings, task.views, folder))
        outside_images = name_outside_images(meshes)
    return TaskResult(
        summary=f"{counted(written.count, 'view')} of {counted(len(meshes), 'building')}",
        building_count=len(meshes),
        warnings=list(dict.fromkeys([*search.warnings, *written.warnings, *outside_images])),
    )


def _made_local(meshes: Sequence["Object"]) -> list["Object"]:
    """Returns the meshes, with those that are linked from another file made local, so that they can take windows."""
    return [mesh.make_local() if mesh.library else mesh for mesh in meshes]


def _search_unsearched(meshes: Sequence["Object"], settings: Settings, progress: Progress) -> _SearchNotes:
    """Finds the windows of each building that has a wall which was never searched. Corrections are kept."""
    from ...scene.find_windows import enrich
    from ...scene.survey import has_unsearched_walls

    unsearched = [mesh for mesh in meshes if has_unsearched_walls(mesh)]
    if not unsearched:
        return _SearchNotes()
    try:
        # Nobody will see the crops, and shared pages are the quickest to make.
        outcome = run_blocking(enrich(unsearched, replace(settings, crops="atlas")), progress)
    except UnsearchableError as refusal:
        # The survey can still say that their walls are unreadable.
        return _SearchNotes(warnings=[str(refusal)])
    return _SearchNotes(device=outcome.device, warnings=outcome.warnings)
