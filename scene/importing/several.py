"""Imports several model files in one go."""

from collections.abc import Sequence
from pathlib import Path

import bpy

from ...core.errors import InputError, explain
from ...core.settings import Settings
from ...core.util.steps import Step, Steps
from .models import ImportedModel, import_model


def import_models(paths: Sequence[Path], settings: Settings, theme: str) -> Steps[ImportedModel]:
    """Adds the models to the scene. A file that cannot be read is an error only if no other can be.

    Stopping the steps removes the models that were complete, too.
    """
    if len(paths) == 1:
        return (yield from import_model(paths[0], settings.up, settings.unit, theme))
    # The user may undo while the engine reads a later file, so no object is held.
    session_uids: set[int] = set()
    sources: list[Path] = []
    warnings: list[str] = []
    try:
        for number, path in enumerate(paths):
            yield Step(number / len(paths), f"Importing {path.name}")
            try:
                imported = yield from import_model(path, settings.up, settings.unit, theme)
            except (InputError, OSError) as refusal:
                warnings.append(f"{path.name}: {explain(refusal)}")
                continue
            session_uids.update(obj.session_uid for obj in imported.objects)
            sources += imported.sources
            warnings += imported.warnings
    except BaseException:
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.session_uid in session_uids])
        raise
    objects = [obj for obj in bpy.data.objects if obj.session_uid in session_uids]
    if not objects and warnings:
        raise InputError(warnings[0])
    return ImportedModel(objects, sources=sources, warnings=warnings)
