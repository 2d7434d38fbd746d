"""Places the answers of a dense network, which gives one box for each square cell of a picture."""

import torch
from torch import Tensor


def cell_centres(rows: int, columns: int, stride: int, device: torch.device | None = None) -> Tensor:
    """Returns the (rows, columns, 2) middles, in pixels, of cells that are `stride` pixels wide."""
    x = torch.arange(columns, device=device)
    y = torch.arange(rows, device=device)
    return (torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1) + 0.5) * stride


def boxes_around_cells(reach: Tensor, stride: int) -> Tensor:
    """Turns each cell's (n, 4, rows, columns) pixels to the left, top, right and bottom edge into its box.

    Returns:
        (n, rows, columns, 4) boxes in pixels.
    """
    rows, columns = reach.shape[2:]
    centres = cell_centres(rows, columns, stride, reach.device)
    reach = reach.permute(0, 2, 3, 1)
    return torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=-1)
