"""Checks a USD file before Blender's importer gets it, since that finds nothing in any other file and says no more."""

from pathlib import Path

from .prepared import PreparedModel, unreadable_model_error

#: How the text form and the binary form start.
_SIGNATURES = (b"#usda", b"PXR-USDC")


def prepare_usd(path: Path, folder: Path) -> PreparedModel:
    """Returns the file as it is, so `folder` stays empty."""
    with path.open("rb") as file:
        if not file.read(max(map(len, _SIGNATURES))).startswith(_SIGNATURES):
            raise unreadable_model_error(path)
    return PreparedModel(path)
