"""One model or picture, from its file to its facades or its views. It runs in the command or on a worker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.formats.archives import model_file
from ...core.formats.image_files import outside_image_warnings
from ...core.formats.kinds import is_city_model, is_tileset
from ...core.geometry.unsearchable import UnsearchableError
from ...core.settings import Settings
from ...core.survey.facade import NOT_SEARCHED, Facade
from ...core.util.names import valid_text
from ...core.util.outputs import StagedOutputs
from ...core.util.progress import Progress, sub_progress
from ...core.util.steps import run_blocking
from ...core.util.unpacked import lasting_files
from ...core.util.wording import counted
from .blender_model import opened_model
from .city_input import ignored_option_warnings
from .survey_batches import KeptBatches
from .survey_task import CaptureTask, SurveyTask
from .tasks import TaskResult

if TYPE_CHECKING:
    from bpy.types import Object

    from ...core.pipelines.survey_meshes import MeshSurvey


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
    as_the_paper = task.settings.preset == "paper"
    read_materials = None
    if task.labels is not None:
        found = facades_from_labels(task.labels, task.input, rgb)
        device = ""
    else:
        from ...core.pipelines.find_in_picture import PictureSearch
        from ...core.survey.wall_reader import WallReader

        search = PictureSearch(task.settings, task.folders)
        found = search.find(rgb)
        device = str(search.device)
        if not as_the_paper:
            read_materials = WallReader(task.settings, task.folders).materials
    if task.marked:
        write_marked(rgb, found, outputs.folder / f"{outputs.name}.marked.jpg")
    name = valid_text(task.input.stem)
    return SurveyedInput(
        facades=survey_picture(rgb, name, found, as_the_paper=as_the_paper, read_materials=read_materials),
        building_count=1,
        device=device,
        warnings=[] if found else ["No facade was found in this picture."],
    )


def _survey_tileset(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Searches and surveys a tileset part by part, without Blender."""
    from .tileset_parts import search_tileset

    results = search_tileset(task, progress, on_surveyed=task.keep)
    return SurveyedInput(
        facades=results.facades(),
        building_count=results.building_count,
        device=results.device,
        warnings=results.warnings(),
        sources=results.plan.sources,
    )


def _survey_city(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Searches and surveys a city model group by group, without Blender."""
    from ...core.city.disk_table import DiskTable
    from ...core.city.groups import in_groups
    from ...core.city.sources import open_city
    from ...core.pipelines.search_city import CityTally
    from ...core.pipelines.survey_city import survey_group

    progress(0, "Reading the city")
    settings = task.settings
    batches = KeptBatches(task)
    city = open_city(task.input, settings.up, settings.unit, settings.theme)
    facades: DiskTable[list[Facade]] = DiskTable()
    tally = CityTally()
    images: set[Path] = set()
    building_count = 0
    device = ""
    for number, group in enumerate(in_groups(city)):
        own_images = {texture.path for mesh in group.meshes.values() for texture in mesh.building.textures}
        work = partial(survey_group, city, group, settings, task.folders, progress)
        surveyed = batches.result(number, work, own_images)
        if group.end < 1:
            task.keep(surveyed.facades)
        facades.add(str(number), surveyed.facades)
        tally.add(surveyed.tally)
        images |= own_images
        building_count += len(group.meshes)
        device = surveyed.device or device
    outside_images = outside_image_warnings(task.input.parent, tally.readable_images)
    return SurveyedInput(
        facades=(facade for _, own in facades.items() for facade in own),
        building_count=building_count,
        device=device,
        warnings=[*city.warnings, *tally.warnings(), *ignored_option_warnings(settings), *outside_images],
        sources=images,
    )


def _survey_meshes(task: SurveyTask, progress: Progress) -> SurveyedInput:
    """Opens a model in Blender, and then searches and surveys it batch by batch."""
    from ...core.geometry.plausible_scale import no_windows_warning
    from ...core.survey.unsearched import unsearched_warnings
    from ...scene.find_windows import unit_is_assumed
    from ...scene.read.shown_images import name_outside_images
    from ...scene.survey import stored_unsaved_id

    with opened_model(task, progress) as model:
        meshes = _made_local(model.meshes)
        survey, search = _plan_survey(meshes, model.settings, progress)
        batches = KeptBatches(task, model.sources)
        unsaved_id = stored_unsaved_id()
        # The first windows that are found settle it.
        is_unit_in_doubt = unit_is_assumed(meshes, model.settings)
        facades: list[Facade] = []
        device = search.device
        for number, batch in enumerate(survey.batches):
            own_progress = sub_progress(progress, number / len(survey.batches), (number + 1) / len(survey.batches))
            work = partial(survey.survey, batch, model.settings, task.folders, own_progress)
            surveyed = batches.result(number, partial(work, check_unit=is_unit_in_doubt))
            is_unit_in_doubt = is_unit_in_doubt and not any(facade.openings for facade in surveyed.facades)
            if batch is not survey.batches[-1]:
                task.keep(surveyed.facades, unsaved_id)
            facades += surveyed.facades
            device = surveyed.device or device
        warnings = [*search.warnings, *survey.wall_set.warnings, *name_outside_images(meshes)]
    if device and is_unit_in_doubt:
        warnings.append(no_windows_warning(survey.wall_set.buildings))
    unsearched = [facade.building for facade in facades if facade.status == NOT_SEARCHED]
    return SurveyedInput(
        facades=facades,
        building_count=len({facade.building for facade in facades}),
        device=device,
        warnings=warnings + unsearched_warnings(unsearched, "the survey has no figures for those"),
        sources=model.sources,
        unsaved_id=unsaved_id,
    )


def _plan_survey(
    meshes: Sequence["Object"], settings: Settings, progress: Progress
) -> tuple["MeshSurvey", _SearchNotes]:
    """Reads the scene's buildings. A search that the user has begun is finished here, to keep their edits."""
    from ...core.city.mesh_frame import mesh_frame
    from ...core.pipelines.survey_meshes import MeshSurvey, StandingMesh
    from ...scene.read.coordinates import origin_in_metres, reference_system
    from ...scene.survey import read_as_they_stand
    from ...scene.windows.history import has_history
    from ...scene.windows.objects import windows_by_building

    with_windows = {building for building, windows in windows_by_building(with_rejected=True).items() if windows}
    begun = [mesh for mesh in meshes if has_history(mesh) or mesh in with_windows]
    search = _search_unsearched(begun, settings, progress)
    reading = run_blocking(read_as_they_stand(meshes, settings))
    begun_uids = {mesh.session_uid for mesh in begun}
    model = reading.model
    standing = [
        StandingMesh(building=building, openings=openings if snapshot.session_uid in begun_uids else None, notes=notes)
        for snapshot, building, openings, notes in zip(
            reading.snapshots, model.buildings, model.openings, model.notes, strict=True
        )
    ]
    shift = origin_in_metres(reading.snapshots[0].pose)
    frame = mesh_frame(reference_system(meshes, settings.crs), standing[0].building.vertices[0] + shift)
    survey = MeshSurvey(standing, frame, shift.tolist())
    return survey, replace(search, warnings=[*search.warnings, *reading.warnings])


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
