"""Operators: each reads its properties, calls `scene`, and reports.

An operator derives from `QuickOperator` (base.py), `EditOperator` (edit.py) or, for long work, `JobOperator` (jobs.py).
"""

from . import arrange, enrich, exporting, importing, install, jobs, prompts, review, survey, tool

#: What the add-on registers. A new operator must be listed here.
CLASSES = (
    jobs.WINDOWSMITH_OT_stop,
    install.WINDOWSMITH_OT_install_engine,
    install.WINDOWSMITH_OT_doctor,
    importing.WINDOWSMITH_OT_import_model,
    enrich.WINDOWSMITH_OT_enrich,
    prompts.WINDOWSMITH_OT_add_prompt,
    prompts.WINDOWSMITH_OT_clear_prompts,
    tool.WINDOWSMITH_OT_add_window,
    tool.WINDOWSMITH_OT_point,
    arrange.WINDOWSMITH_OT_reshape,
    arrange.WINDOWSMITH_OT_split,
    arrange.WINDOWSMITH_OT_merge,
    arrange.WINDOWSMITH_OT_align,
    arrange.WINDOWSMITH_OT_equalise,
    arrange.WINDOWSMITH_OT_repeat,
    arrange.WINDOWSMITH_OT_find_similar,
    arrange.WINDOWSMITH_OT_select_similar,
    review.WINDOWSMITH_OT_keep,
    review.WINDOWSMITH_OT_remove,
    review.WINDOWSMITH_OT_remove_all,
    review.WINDOWSMITH_OT_renumber,
    review.WINDOWSMITH_OT_fit_to_walls,
    review.WINDOWSMITH_OT_next_doubtful,
    exporting.WINDOWSMITH_OT_export_unity,
    exporting.WINDOWSMITH_OT_export_city,
    exporting.WINDOWSMITH_OT_export_labels,
    exporting.WINDOWSMITH_OT_copy_unity_scripts,
    survey.WINDOWSMITH_OT_survey,
    survey.WINDOWSMITH_OT_save_survey,
    survey.WINDOWSMITH_OT_capture_views,
)
