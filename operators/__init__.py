"""Operators: each reads its settings, calls `scene`, and reports."""

import bpy

from . import arrange, base, enrich, files, install, prompts, review, survey, tool

CLASSES = tuple(
    cls
    for module in (base, enrich, install, arrange, review, tool, prompts, files, survey)
    for name, cls in vars(module).items()
    if name.startswith("WINDOWSMITH_OT_") and issubclass(cls, bpy.types.Operator)
)
