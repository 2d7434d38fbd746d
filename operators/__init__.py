"""Operators: each reads its settings, calls `scene`, and reports."""

import bpy

from . import arrange, enrich, files, install, job, prompts, review, survey, tool

CLASSES = tuple(
    cls
    for module in (job, enrich, install, arrange, review, tool, prompts, files, survey)
    for name, cls in vars(module).items()
    if name.startswith("WINDOWSMITH_OT_") and issubclass(cls, bpy.types.Operator)
)
