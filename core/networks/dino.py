"""DINOv2 (Oquab and others, 2023), a vision transformer that knows many things which our training data lacks."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .catalogue import DINOV2
from .device import Device, attend
from .integer_linear import quicken_linear_layers
from .resnet import imagenet_normalised
from .weights import WithoutRandomWeights, load_weights, read_weights

#: The side of a patch in the network's own input, in pixels.
PATCH = 14
WIDTH = 384
HEADS = 6
#: The published position embedding has this many patches each way.
PUBLISHED_GRID = 37
#: The outputs of these blocks, counted from 1, describe a patch. The blocks after the last are not run.
TAPS = (6, 10)
CHANNELS = len(TAPS) * WIDTH
#: A patch covers this many pixels of a wall's picture, which is 86 cm.
WALL_PATCH = 12
#: A wall is read in pieces with about this side, because attention costs the square of a picture's area.
PIECE = 192
#: A piece in shade is brightened towards this grey level, by at most this factor.
USUAL_LEVEL = 115
MOST_GAIN = 3


class _Block(nn.Module):
    """Self-attention and a two-layer perceptron, each beside a shortcut."""

    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.projection = nn.Linear(WIDTH, WIDTH)
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.fc1 = nn.Linear(WIDTH, 4 * WIDTH)
        self.fc2 = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        by_head = self.qkv(self.norm1(tokens)).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = attend(*by_head).transpose(1, 2).flatten(2)
        tokens = tokens + self.projection(attended)
        return tokens + self.fc2(F.gelu(self.fc1(self.norm2(tokens))))


class Dino(nn.Module):
    """DINOv2-small, as far as its last tap."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Conv2d(3, WIDTH, PATCH, stride=PATCH)
        self.class_token = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.positions = nn.Parameter(torch.empty(1, WIDTH, PUBLISHED_GRID, PUBLISHED_GRID))
        self.blocks = nn.ModuleList(_Block() for _ in range(max(TAPS)))

    def forward(self, rgb: Tensor) -> Tensor:
        """Describes each patch of (n, 3, h, w) pictures in 0..255, as (n, CHANNELS, h / PATCH, w / PATCH)."""
        patches = self.embed(imagenet_normalised(rgb))
        grid = patches.shape[2:]
        patches = patches + F.interpolate(self.positions, grid, mode="bilinear")
        tokens = torch.cat([self.class_token.expand(len(rgb), -1, -1), patches.flatten(2).transpose(1, 2)], dim=1)
        taps = []
        for number, block in enumerate(self.blocks, start=1):
            tokens = block(tokens)
            if number in TAPS:
                taps.append(F.layer_norm(tokens[:, 1:], [WIDTH]))
        return torch.cat(taps, dim=2).unflatten(1, grid).permute(0, 3, 1, 2)

    def quickened(self, device: Device) -> "Dino":
        """Moves it to a device, in the form that runs fastest there, and returns it."""
        # A few of the perceptrons' hidden values are so large that 8 bits would lose all the others.
        quicken_linear_layers(self, device, but=["fc2"])
        return device.narrow(device.place(self))

    def describe_walls(self, rgba: Tensor) -> Tensor:
        """Describes (n, 4, h, w) pictures of walls, as (n, CHANNELS, about h / WALL_PATCH, about w / WALL_PATCH)."""
        rows, piece_height = _divide(rgba.shape[2])
        columns, piece_width = _divide(rgba.shape[3])
        enlarged = F.interpolate(rgba, (rows * piece_height, columns * piece_width), mode="bilinear")
        pieces = enlarged.unflatten(3, (columns, -1)).unflatten(2, (rows, -1)).permute(0, 2, 4, 1, 3, 5).flatten(0, 2)
        described = self(_as_photographs(pieces)).unflatten(0, (-1, rows, columns))
        return described.permute(0, 3, 1, 4, 2, 5).flatten(4, 5).flatten(2, 3)


def _divide(pixels: int) -> tuple[int, int]:
    """Returns the number of pieces along one side of a picture, and each one's length in the network's input."""
    count = max(1, round(pixels / PIECE))
    return count, math.ceil(pixels / count / WALL_PATCH) * PATCH


def _as_photographs(rgba: Tensor) -> Tensor:
    """Returns pictures as RGB, with the wall's mean colour around it, and brightened if it lies in shade."""
    rgb = rgba[:, :3]
    on_wall = rgba[:, 3:] / 255
    mean_colour = (rgb * on_wall).sum(dim=(2, 3), keepdim=True) / on_wall.sum(dim=(2, 3), keepdim=True).clamp_min(1)
    gain = (USUAL_LEVEL / (mean_colour.mean(dim=1, keepdim=True) + 8)).clamp(1, MOST_GAIN)
    return (gain * torch.lerp(mean_colour, rgb, on_wall)).clamp(max=255)


def _block_weights(published: dict[str, Tensor], number: int) -> dict[str, Tensor]:
    """Returns one block's weights under our names, with its layer scales merged into the layers before them."""

    def get(name: str) -> Tensor:
        return published[f"encoder.layer.{number}.{name}"]

    weights: dict[str, Tensor] = {}
    for part in ("weight", "bias"):
        shape = (-1, 1) if part == "weight" else (-1,)
        weights |= {
            f"norm1.{part}": get(f"norm1.{part}"),
            f"qkv.{part}": torch.cat([get(f"attention.attention.{role}.{part}") for role in ("query", "key", "value")]),
            f"projection.{part}": get(f"attention.output.dense.{part}") * get("layer_scale1.lambda1").view(shape),
            f"norm2.{part}": get(f"norm2.{part}"),
            f"fc1.{part}": get(f"mlp.fc1.{part}"),
            f"fc2.{part}": get(f"mlp.fc2.{part}") * get("layer_scale2.lambda1").view(shape),
        }
    return {f"blocks.{number}.{name}": tensor for name, tensor in weights.items()}


def load_dino(models_folder: Path) -> Dino:
    """Loads DINOv2-small from its published file."""
    path = DINOV2.path(models_folder)
    published = read_weights(path)
    positions = published["embeddings.position_embeddings"]
    weights = {
        "embed.weight": published["embeddings.patch_embeddings.projection.weight"],
        "embed.bias": published["embeddings.patch_embeddings.projection.bias"],
        "class_token": published["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].unflatten(1, (PUBLISHED_GRID, PUBLISHED_GRID)).permute(0, 3, 1, 2),
    }
    for number in range(max(TAPS)):
        weights |= _block_weights(published, number)
    with WithoutRandomWeights():
        network = Dino()
    load_weights(network, weights, path)
    return network.eval().requires_grad_(False)
