"""Where surveyed buildings come from. Each input keeps its own rows in the database."""

from dataclasses import dataclass
from pathlib import Path

UNSAVED_NAME = "untitled.blend"


@dataclass(frozen=True, kw_only=True)
class SurveySource:
    """A model or a picture that is being surveyed."""

    #: None for a Blender file that has not been saved.
    path: Path | None
    #: What to call it in the `input` column, unless another input is called that.
    name: str
    #: Stands in for the path of an unsaved Blender file. Once saved, the file still has it, and so keeps its rows.
    unsaved_id: str | None = None

    @property
    def file_name(self) -> str:
        """What the `source` column holds."""
        return UNSAVED_NAME if self.path is None else self.path.name
