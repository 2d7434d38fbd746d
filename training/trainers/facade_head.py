"""The loss by which the dense facade head learns."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_area, generalized_box_iou_loss

from ...core.networks.facade_head import STRIDE, CellAnswers

#: The weights of the three losses.
SCORE_WEIGHT = 4.0
BOX_WEIGHT = 3.0
EDGE_WEIGHT = 3.0
#: A cell on a facade's edge weighs this much for the box, and one in its middle weighs 1 more.
EDGE_CELL_WEIGHT = 0.2


def facade_loss(answers: CellAnswers, facades: Sequence[Tensor]) -> Tensor:
    """Returns the mean loss of a batch, given each picture's (n, 4) facades."""
    centres = answers.centres.flatten(0, 1)
    losses = []
    for index, boxes in enumerate(facades):
        score_logits = answers.score_logits[index].flatten()
        wanted_scores = torch.zeros_like(score_logits)
        # (cells, facades, 4): how far inside each of its four edges a cell lies.
        depths = torch.cat([centres[:, None] - boxes[:, :2], boxes[:, 2:] - centres[:, None]], dim=-1)
        is_inside = depths.amin(dim=-1) > 0
        if is_inside.any():
            is_on_facade = is_inside.any(dim=1)
            # Where boxes overlap, the smaller facade usually stands in front.
            owners = torch.where(is_inside, box_area(boxes), torch.inf).argmin(dim=1)[is_on_facade]
            said = answers.boxes[index].flatten(0, 1)[is_on_facade]
            errors = generalized_box_iou_loss(said, boxes[owners])
            weights = _cell_weights(depths[is_on_facade, owners], owners)
            losses.append(BOX_WEIGHT * (errors * weights).sum() / weights.sum())
            wanted_scores[is_on_facade] = (1 - errors.detach()).clamp(min=0)
            edge_logits = answers.edge_logits[index].flatten(1)
            losses.append(EDGE_WEIGHT * F.binary_cross_entropy_with_logits(edge_logits, _edges(depths)))
        losses.append(SCORE_WEIGHT * F.binary_cross_entropy_with_logits(score_logits, wanted_scores))
    return torch.stack(losses).sum() / len(facades)


def _cell_weights(depths: Tensor, owners: Tensor) -> Tensor:
    """Weighs cells by their centredness, as FCOS does, and so that a facade counts by its side and not its area."""
    nearer = torch.minimum(depths[:, :2], depths[:, 2:])
    further = torch.maximum(depths[:, :2], depths[:, 2:])
    centredness = (nearer / further).prod(dim=1).sqrt()
    return (EDGE_CELL_WEIGHT + centredness) / owners.bincount()[owners].sqrt()


def _edges(depths: Tensor) -> Tensor:
    """Returns (2, cells): how near each cell lies to a facade's side, and to its top or foot, from 0 to 1."""
    # The last axis is x and y.
    inside_by = torch.minimum(depths[..., :2], depths[..., 2:])
    nearness = (1 - inside_by.abs() / STRIDE).clamp(min=0)
    is_alongside = inside_by.flip(-1) > 0
    return (nearness * is_alongside).amax(dim=1).T
