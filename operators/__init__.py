"""Operators: each reads its settings, calls `scene`, and reports."""

from .enrich import WINDOWSMITH_OT_enrich
from .install import WINDOWSMITH_OT_install_engine
from .job import WINDOWSMITH_OT_stop

CLASSES = (WINDOWSMITH_OT_enrich, WINDOWSMITH_OT_install_engine, WINDOWSMITH_OT_stop)
