"""SAM2 at a wall's own size: one pass of the encoder, then the decoder on a small cut-out around each prompt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from sam2.modeling.sam2_base import SAM2Base
from torch import Tensor
from torch.nn import functional as F

from .. import boxes as bx
from ..arrays import Boxes, Floats, Ints, Pixels
from ..geometry.facets import components
from ..geometry.rectify import without_holes
from .device import Device
from .overlaps import touching
from .verifier import imagenet_normalised

#: SAM2 sees the wall this much larger than the prompter does.
ZOOM = 1.5
TOKEN = 16
#: Tokens across a cut-out, unless a prompt needs more; SAM2's own grid has 64.
CUT_OUT = 12
GRID = 64
#: Prompts whose centres share a square of this many pixels share a pass of the encoder.
TILE = 384
CONTEXT = 16
#: Starting the encoder and the decoder takes as long as this many more pixels.
PASS_COST = 10_000


@dataclass(frozen=True)
class Mask:
    #: Logits on a grid of `step` picture pixels, whose top left corner is at `corner`.
    logits: Floats
    corner: Floats
    step: float
    #: SAM2's own estimate of the mask's IoU.
    quality: float


def _passes(extents: Boxes) -> Iterator[Ints]:
    """The prompts that share a pass of the encoder: those of one tile, unless it is mostly empty between them."""
    padded = extents + np.array([-1, -1, 1, 1]) * CONTEXT

    def cost(members: Ints) -> float:
        return float(bx.areas(bx.bounds(padded[members].reshape(-1, 2)))) + PASS_COST

    tile_of = np.unique(bx.centres(extents) // TILE, axis=0, return_inverse=True)[1].ravel()
    for tile in range(tile_of.max() + 1):
        members = np.flatnonzero(tile_of == tile)
        cluster_of = components(len(members), *touching(padded[members], padded[members]))
        clusters = [members[cluster_of == cluster] for cluster in range(cluster_of.max() + 1)]
        yield from clusters if sum(map(cost, clusters)) < cost(members) else [members]


class Outliner:
    def __init__(self, model: SAM2Base, device: Device) -> None:
        self._model, self._device = model, device
        with torch.inference_mode():
            self._positions = model.sam_prompt_encoder.get_dense_pe()

    def from_boxes(self, picture: Pixels, boxes: Boxes) -> list[Mask]:
        return self._masks(picture, boxes, boxes.reshape(-1, 2, 2), labels=(2, 3))

    def from_points(self, picture: Pixels, points: Floats) -> list[Mask]:
        """Each point is a prompt of its own, answered by the best of SAM2's three masks."""
        return self._masks(picture, bx.around(points, np.full(2, 80.0)), points[:, None], labels=(1,))

    def _masks(self, picture: Pixels, extents: Boxes, prompts: Floats, labels: tuple[int, ...]) -> list[Mask]:
        masks: dict[int, Mask] = {}
        for members in _passes(extents):
            # The encoder sees only what its prompts need, and each prompt whole.
            needed = bx.bounds(extents[members].reshape(-1, 2)) + np.array([-1, -1, 1, 1]) * CONTEXT
            x0, y0, x1, y1 = bx.clipped(needed, *picture.shape[1::-1]).astype(int) // 2 * 2
            with self._device.inference():
                features = self._encode(without_holes(picture[y0:y1, x0:x1]))
                answers = self._decode(features, (prompts[members] - (x0, y0)) * ZOOM, labels)
            for member, (logits, corner, quality) in zip(members, answers, strict=True):
                masks[member] = Mask(logits, corner / ZOOM + (x0, y0), TOKEN / 4 / ZOOM, float(quality))
        return [masks[index] for index in range(len(prompts))]

    def _encode(self, rgb: Pixels) -> list[Tensor]:
        """Feature maps at strides 4, 8 and 16."""
        pixels = F.interpolate(self._device.tensor(rgb[None]), scale_factor=ZOOM, mode="bicubic")
        # Walls in deep shade or glare have too little contrast for SAM2 to see their windows.
        pixels = (120 + (pixels - pixels.mean()) * (50 / (pixels.std() + 6))).clamp(0, 255)
        pixels = F.pad(imagenet_normalised(pixels), (0, -pixels.shape[3] % 32, 0, -pixels.shape[2] % 32), "replicate")
        encoder, decoder = self._model.image_encoder, self._model.sam_mask_decoder
        # The neck's own forward also builds positional encodings, and keeps one for every size that it has seen.
        fine, middle, coarse, coarsest = (
            conv(level) for conv, level in zip(encoder.neck.convs[::-1], encoder.trunk(pixels), strict=True)
        )
        coarse = coarse + F.interpolate(coarsest, scale_factor=2) + self._model.no_mem_embed.view(1, -1, 1, 1)
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse]

    def _decode(self, features: list[Tensor], prompts: Floats, labels: tuple[int, ...]) -> list[tuple[Floats, ...]]:
        """For each prompt its mask's logits, the cut-out's corner in pixels, and the predicted IoU."""
        where = self._device.where
        tokens = np.array(features[-1].shape[:1:-1])
        needed = np.ceil(np.ptp(prompts, axis=1).max(axis=0) / TOKEN).astype(int) + 3
        size = np.minimum(np.clip(needed, CUT_OUT, GRID), tokens)
        corners = np.clip(np.round(prompts.mean(axis=1) / TOKEN - size / 2).astype(int), 0, tokens - size)
        # The decoder is told that the cut-out lies in the middle of its usual grid.
        left, top = (GRID - size) // 2
        positions = self._positions[:, :, top : top + size[1], left : left + size[0]]
        moved = torch.tensor(
            prompts + ((left, top) - corners[:, None]) * TOKEN - 0.5, dtype=torch.float32, device=where
        )
        starts = torch.tensor(corners, device=where)
        encoder = self._model.sam_prompt_encoder

        def cut(level: Tensor, part: slice, zoom: int) -> Tensor:
            x, y = (starts[part, axis, None] * zoom + torch.arange(size[axis] * zoom, device=where) for axis in (0, 1))
            return level[0].permute(1, 2, 0)[y[:, :, None], x[:, None, :]].permute(0, 3, 1, 2)

        def work(part: slice) -> Tensor:
            kinds = torch.tensor(labels, device=where).expand(len(moved[part]), -1)
            logits, quality, _, _ = self._model.sam_mask_decoder(
                image_embeddings=cut(features[2], part, 1),
                image_pe=positions,
                sparse_prompt_embeddings=encoder(points=(moved[part], kinds), boxes=None, masks=None)[0],
                dense_prompt_embeddings=encoder.no_mask_embed.weight.view(1, -1, 1, 1),
                multimask_output=len(labels) == 1,
                repeat_image=False,
                high_res_features=[cut(features[0], part, 4), cut(features[1], part, 2)],
            )
            quality, best = quality.max(dim=1)
            return torch.column_stack([quality, logits[torch.arange(len(best), device=where), best].flatten(1)]).float()

        table = self._device.batched(work, len(prompts), 32).cpu().numpy()
        return list(zip(table[:, 1:].reshape(-1, *size[::-1] * 4), corners * TOKEN, table[:, 0], strict=True))
