"""A dense head on the Faster R-CNN's trunk, in which each cell of a picture gives the box of the facade it lies on."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import Conv2dNormActivation

from .cell_boxes import boxes_around_cells, cell_centres

#: The head answers once for each square of this many pixels, which is called a cell.
STRIDE = 8
#: Channels of ResNet-18's second and third layers.
TRUNK_CHANNELS = (128, 256)
WIDTH = 64
CONTEXT_WIDTH = 96
#: Together these let a cell see both ends of a facade that fills the picture.
DILATIONS = (1, 2, 4, 1, 2, 4)
#: Pixels from a cell to its box's edges when the network's output is 0, and the log of the furthest multiple of that.
USUAL_REACH = 32
LOG_LONGEST_REACH = 4


@dataclass(frozen=True)
class CellAnswers:
    """The head's answer for a batch of n pictures, each of so many rows and columns of cells."""

    #: (n, rows, columns): the IoU that the cell expects its box to have with a facade.
    score_logits: Tensor
    #: (n, rows, columns, 4) in pixels.
    boxes: Tensor
    #: (n, 2, rows, columns): whether a facade's side, and its top or foot, runs through the cell. Learning these
    #: makes the trunk look for seams early in training.
    edge_logits: Tensor

    @property
    def centres(self) -> Tensor:
        """The (rows, columns, 2) middles of the cells, in pixels."""
        rows, columns = self.score_logits.shape[-2:]
        return cell_centres(rows, columns, STRIDE, self.score_logits.device)


class FacadeHead(nn.Module):
    """Dilated convolutions that see the whole picture, joined to a finer level that sees the seams between walls."""

    def __init__(self) -> None:
        super().__init__()
        fine_channels, coarse_channels = TRUNK_CHANNELS
        self.narrow = Conv2dNormActivation(coarse_channels, CONTEXT_WIDTH, kernel_size=1)
        self.position = nn.Conv2d(2, CONTEXT_WIDTH, 1)
        self.context = nn.ModuleList(
            Conv2dNormActivation(CONTEXT_WIDTH, CONTEXT_WIDTH, dilation=dilation) for dilation in DILATIONS
        )
        self.join = nn.Sequential(
            Conv2dNormActivation(fine_channels + CONTEXT_WIDTH, WIDTH, kernel_size=1),
            Conv2dNormActivation(WIDTH, WIDTH),
            Conv2dNormActivation(WIDTH, WIDTH, dilation=2),
        )
        self.predict_score = nn.Conv2d(WIDTH, 1, 1)
        self.predict_reach = nn.Conv2d(WIDTH, 4, 1)
        self.predict_edges = nn.Conv2d(WIDTH, 2, 1)

    def forward(self, fine: Tensor, coarse: Tensor) -> CellAnswers:
        """Reads the trunk's features at strides of 8 and 16."""
        context = self.narrow(coarse) + self.position(_places_in_picture(coarse))
        for layer in self.context:
            context = context + layer(context)
        features = self.join(torch.cat([fine, F.interpolate(context, scale_factor=2, mode="bilinear")], dim=1))

        # Half precision would move a box's edge by a pixel.
        with torch.autocast(features.device.type, enabled=False):
            features = features.float()
            reach = USUAL_REACH * self.predict_reach(features).clamp(max=LOG_LONGEST_REACH).exp()
            return CellAnswers(
                score_logits=self.predict_score(features)[:, 0],
                boxes=boxes_around_cells(reach, STRIDE),
                edge_logits=self.predict_edges(features),
            )


def _places_in_picture(features: Tensor) -> Tensor:
    """Returns (1, 2, rows, columns) of x and y from -2 to 2. A picture is usually aimed at the facade in its middle."""
    rows, columns = features.shape[-2:]
    x = torch.linspace(-2, 2, columns, device=features.device)
    y = torch.linspace(-2, 2, rows, device=features.device)
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))[None]
