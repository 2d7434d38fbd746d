"""SAM2 at a wall's own size: one pass of the encoder, then the decoder on a small cut-out around each prompt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sam2.modeling.sam2_base import SAM2Base
from torch import Tensor
from torch.nn import functional as F

from ..geometry.facets import components
from ..geometry.nms import touching
from ..geometry.rectify import fill_holes
from ..networks.device import Device
from ..networks.verifier import imagenet_normalised
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Ints, Pixels
from ..util.progress import Progress, no_progress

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
#: The encoder takes sides that are multiples of this.
ALIGN = 32
BATCH_PIXELS = 100_000
PROMPTS_AT_ONCE = 64


@dataclass(frozen=True)
class Mask:
    #: Logits on a grid of `step` picture pixels, whose top left corner is at `corner`.
    logits: Floats
    corner: Floats
    step: float
    #: SAM2's own estimate of the mask's IoU.
    quality: float


def _sharing_a_pass(extents: Boxes) -> Iterator[Ints]:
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


class _Pass:
    """The part of a picture that some prompts need, each of them whole. Sizes are width and height."""

    def __init__(self, picture: Pixels, extents: Boxes, prompts: Floats) -> None:
        needed = bx.bounds(extents.reshape(-1, 2)) + np.array([-1, -1, 1, 1]) * CONTEXT
        x0, y0, x1, y1 = bx.clipped(needed, *picture.shape[1::-1]).astype(int) // 2 * 2
        self.pixels, self.corner = picture[y0:y1, x0:x1], np.array([x0, y0])
        self.size = np.ceil(np.array([x1 - x0, y1 - y0]) * ZOOM / ALIGN).astype(int) * ALIGN
        prompts, tokens = (prompts - self.corner) * ZOOM, self.size // TOKEN
        widest = np.ceil(np.ptp(prompts, axis=1).max(axis=0) / TOKEN).astype(int) + 3
        #: In tokens: the size of the cut-outs, and the corner of each prompt's.
        self.cut_out = np.minimum(np.clip(widest, CUT_OUT, GRID), tokens)
        self.starts = (
            np.round(prompts.mean(axis=1) / TOKEN - self.cut_out / 2).astype(int).clip(0, tokens - self.cut_out)
        )
        # The decoder is told that the cut-out lies in the middle of its usual grid.
        self.prompts = prompts + ((GRID - self.cut_out) // 2 - self.starts[:, None]) * TOKEN - 0.5

    def masks(self, table: Floats) -> Iterator[Mask]:
        for row, start in zip(table, self.starts, strict=True):
            logits = row[1:].reshape(self.cut_out[::-1] * 4)
            yield Mask(logits, start * TOKEN / ZOOM + self.corner, TOKEN / 4 / ZOOM, float(row[0]))


class Outliner:
    def __init__(self, model: SAM2Base, device: Device) -> None:
        self._model, self._device = model, device
        with torch.inference_mode():
            self._positions = model.sam_prompt_encoder.get_dense_pe()

    def from_boxes(self, walls: Sequence[tuple[Pixels, Boxes]], progress: Progress = no_progress) -> list[list[Mask]]:
        """For each picture, a mask for each of its boxes."""
        return self._masks([(picture, boxes, boxes.reshape(-1, 2, 2)) for picture, boxes in walls], (2, 3), progress)

    def from_points(self, picture: Pixels, points: Floats) -> list[Mask]:
        """Each point is a prompt of its own, answered by the best of SAM2's three masks."""
        return self._masks([(picture, bx.around(points, np.full(2, 80.0)), points[:, None])], (1,), no_progress)[0]

    def _masks(
        self, walls: Sequence[tuple[Pixels, Boxes, Floats]], labels: tuple[int, ...], progress: Progress
    ) -> list[list[Mask]]:
        """Each picture comes with what its prompts must see, and with their points."""
        passes, owners = [], []
        for number, (picture, extents, prompts) in enumerate(walls):
            for members in _sharing_a_pass(extents):
                passes.append(_Pass(picture, extents[members], prompts[members]))
                owners.append((number, members.tolist()))

        def work(some: Sequence[_Pass]) -> Sequence[Tensor]:
            return self._decode(self._encode(some), some, labels).split([len(one.prompts) for one in some])

        kinds, costs = [(*one.size, *one.cut_out) for one in passes], [one.size.prod() / BATCH_PIXELS for one in passes]
        masks: list[dict[int, Mask]] = [{} for _ in walls]
        for index, table in self._device.run(work, passes, kinds, costs, progress):
            number, members = owners[index]
            masks[number] |= zip(members, passes[index].masks(table), strict=True)
        return [[own[index] for index in range(len(own))] for own in masks]

    def _enlarged(self, one: _Pass) -> Tensor:
        pixels = F.interpolate(self._device.tensor(fill_holes(one.pixels)[None]), scale_factor=ZOOM, mode="bicubic")
        # Walls in deep shade or glare have too little contrast for SAM2 to see their windows.
        pixels = (120 + (pixels - pixels.mean()) * (50 / (pixels.std() + 6))).clamp(0, 255)
        return F.pad(
            imagenet_normalised(pixels), (0, -pixels.shape[3] % ALIGN, 0, -pixels.shape[2] % ALIGN), "replicate"
        )

    def _encode(self, passes: Sequence[_Pass]) -> list[Tensor]:
        """Feature maps at strides 4, 8 and 16."""
        encoder, decoder = self._model.image_encoder, self._model.sam_mask_decoder
        levels = encoder.trunk(torch.cat([self._enlarged(one) for one in passes]))
        # The neck's own forward also builds positional encodings, and keeps one for every size that it has seen.
        fine, middle, coarse, coarsest = (
            conv(level) for conv, level in zip(encoder.neck.convs[::-1], levels, strict=True)
        )
        coarse = coarse + F.interpolate(coarsest, scale_factor=2) + self._model.no_mem_embed.view(1, -1, 1, 1)
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse]

    def _decode(self, features: list[Tensor], passes: Sequence[_Pass], labels: tuple[int, ...]) -> Tensor:
        """A row for each prompt: the predicted IoU, and then the mask's logits."""
        upload, where, encoder = self._device.upload, self._device.where, self._model.sam_prompt_encoder
        size, (left, top) = passes[0].cut_out, (GRID - passes[0].cut_out) // 2
        positions = self._positions[:, :, top : top + size[1], left : left + size[0]]
        points = upload(np.concatenate([one.prompts for one in passes]).astype(np.float32))
        starts = upload(np.concatenate([one.starts for one in passes]))
        pass_of = upload(np.repeat(np.arange(len(passes)), [len(one.prompts) for one in passes]))
        kinds = upload(np.tile(labels, (len(points), 1)))

        def cut(level: Tensor, part: slice, zoom: int) -> Tensor:
            x, y = (starts[part, axis, None] * zoom + torch.arange(size[axis] * zoom, device=where) for axis in (0, 1))
            return level[pass_of[part, None, None], :, y[:, :, None], x[:, None, :]].permute(0, 3, 1, 2)

        def rows(part: slice) -> Tensor:
            logits, quality, _, _ = self._model.sam_mask_decoder(
                image_embeddings=cut(features[2], part, 1),
                image_pe=positions,
                sparse_prompt_embeddings=encoder(points=(points[part], kinds[part]), boxes=None, masks=None)[0],
                dense_prompt_embeddings=encoder.no_mask_embed.weight.view(1, -1, 1, 1),
                multimask_output=len(labels) == 1,
                repeat_image=False,
                high_res_features=[cut(features[0], part, 4), cut(features[1], part, 2)],
            )
            quality, best = quality.max(dim=1)
            return torch.column_stack([quality, logits[torch.arange(len(best), device=where), best].flatten(1)])

        return torch.cat([rows(slice(at, at + PROMPTS_AT_ONCE)) for at in range(0, len(points), PROMPTS_AT_ONCE)])
