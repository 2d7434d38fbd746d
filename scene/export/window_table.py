"""The list of a building's windows that an export holds, by which a script knows them without a node for each."""

import json
from collections.abc import Mapping

from ...core.util.arrays import Floats
from .glass.sheets import Cell
from .hierarchy import CopiedBuilding
from .panes import Pane

#: The building's property that holds it, as JSON. Unity's own reader takes no null, and no list of lists.
TABLE = "windowsmith_windows"
FORMAT = 1
#: Stands for a number that a window does not have.
_NONE = -1
_DECIMALS = 4


def window_table(building: CopiedBuilding, cells: Mapping[Pane, Cell]) -> str:
    """Returns the table of one building, with places in its node's coordinates."""
    position = building.node.matrix[:3, 3]
    sheet = next((cells[pane].sheet for pane in building.panes if pane in cells), None)
    table = {
        "format": FORMAT,
        "columns": sheet.columns if sheet else 0,
        "rows": sheet.rows if sheet else 0,
        "material": sheet.material.name if sheet else "",
        "windows": [_row(pane, position, cells.get(pane)) for pane in building.panes],
    }
    return json.dumps(table, separators=(",", ":"))


def _row(pane: Pane, position: Floats, cell: Cell | None) -> dict[str, object]:
    labels = pane.labels
    layout = labels.layout
    width, height = _rounded(pane.size)
    return {
        "id": labels.id,
        "name": pane.window.name,
        "kind": labels.kind,
        "wall": labels.wall,
        "floor": layout.floor if layout else _NONE,
        "column": layout.column if layout else _NONE,
        "type": layout.type if layout else _NONE,
        "score": labels.score,
        "width": width,
        "height": height,
        "centre": _rounded(pane.centre - position),
        "normal": _rounded(pane.normal),
        "cell": cell.number if cell else _NONE,
        "stencil": cell.stencil if cell else _NONE,
        "lit": cell is not None and cell.light.is_on,
        "colour": _rounded(cell.light.colour) if cell else [0.0, 0.0, 0.0],
    }


def _rounded(values: Floats) -> list[float]:
    # Adding zero turns -0.0 into 0.0.
    return [round(value, _DECIMALS) + 0.0 for value in values.tolist()]
