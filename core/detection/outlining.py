"""SAM2 on small close-ups, each of which holds one prompt. Its own 1024-pixel input would be nearly all padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..geometry.rectify import fill_holes
from ..networks.close_up_encoder import encode_close_ups
from ..networks.device import Device
from ..networks.resnet import imagenet_normalised
from ..networks.srim import Resizer, resize_all
from ..util.arrays import Floats, Pixels
from ..util.progress import Progress, no_progress

if TYPE_CHECKING:
    from sam2.modeling.sam2_base import SAM2Base

#: The pixels across one of the encoder's tokens, and the tokens across SAM2's own input.
TOKEN = 16
GRID = 64
#: The pixels of one batch on the processor.
BATCH_PIXELS = 120_000
#: SAM2's labels for a prompt of one point inside the object, and for the two corners of a box.
_LABELS = {1: (1,), 2: (2, 3)}


@dataclass(frozen=True)
class Prompt:
    """A close-up, and what to outline in it."""

    #: RGBA. If it is smaller than `side`, SRIM enlarges it.
    pixels: Pixels
    #: The side of the square that SAM2 sees, which is a multiple of 32.
    side: int
    #: In that square: (1, 2) for a point, or (2, 2) for the corners of a box.
    points: Floats

    @property
    def is_small(self) -> bool:
        """Whether it has yet to be enlarged."""
        return self.pixels.shape[:2] != (self.side, self.side)


class Outliner:
    """SAM2's image encoder and mask decoder, loaded on a device."""

    def __init__(self, model: "SAM2Base", device: Device, resizer: Resizer) -> None:
        self._model = model
        self._resizer = resizer
        self._device = device
        with torch.inference_mode():
            self._positions = model.sam_prompt_encoder.get_dense_pe()

    def masks(self, prompts: Sequence[Prompt], progress: Progress = no_progress) -> list[Floats]:
        """Returns the logits of each prompt's mask. For a point, that is the best of SAM2's three."""
        shapes = [(prompt.side, prompt.is_small, len(prompt.points)) for prompt in prompts]
        costs = [prompt.side**2 / BATCH_PIXELS for prompt in prompts]
        masks = dict(self._device.run(self._outline, prompts, shapes, costs, progress))
        return [masks[index] for index in range(len(prompts))]

    def _outline(self, prompts: Sequence[Prompt]) -> Tensor:
        """Runs SAM2 on close-ups of one size whose prompts are of one kind."""
        pictures = [fill_holes(prompt.pixels) for prompt in prompts]
        if prompts[0].is_small:
            rgb = resize_all(pictures, self._resizer, prompts[0].side)
        else:
            rgb = self._device.tensor(np.stack(pictures))
        # Walls in deep shade or glare have too little contrast for SAM2 to see their windows.
        spread, mean = torch.std_mean(rgb, dim=(1, 2, 3), keepdim=True)
        rgb = (120 + (rgb - mean) * (50 / (spread + 6))).clamp(0, 255)
        points = np.stack([prompt.points for prompt in prompts]).astype(np.float32)
        return self._decode(self._encode(imagenet_normalised(rgb)), points)

    def _encode(self, pictures: Tensor) -> list[Tensor]:
        """Returns the feature maps that the decoder takes, at strides of 4, 8 and 16."""
        encoder = self._model.image_encoder
        decoder = self._model.sam_mask_decoder
        # The neck's own forward also builds positional encodings, and keeps one for every size that it has seen.
        levels = zip(encoder.neck.convs[::-1], encode_close_ups(encoder.trunk, pictures), strict=True)
        fine, middle, coarse, coarsest = (conv(level) for conv, level in levels)
        coarse = coarse + F.interpolate(coarsest, scale_factor=2) + self._model.no_mem_embed.view(1, -1, 1, 1)
        return [decoder.conv_s0(fine), decoder.conv_s1(middle), coarse]

    def _decode(self, features: list[Tensor], points: Floats) -> Tensor:
        """Returns the logits of one mask for each close-up, given its features and its (n, 1 or 2, 2) points."""
        fine, middle, coarse = features
        # The decoder is told that the close-up lies in the middle of its usual grid.
        start = (GRID - coarse.shape[-1]) // 2
        middle_of_grid = slice(start, start + coarse.shape[-1])
        labels = np.tile(_LABELS[points.shape[1]], (len(points), 1))
        encoder = self._model.sam_prompt_encoder
        labelled_points = (self._device.upload(points + (start * TOKEN - 0.5)), self._device.upload(labels))
        embeddings, _ = encoder(points=labelled_points, boxes=None, masks=None)
        logits, qualities, _, _ = self._model.sam_mask_decoder(
            image_embeddings=coarse,
            image_pe=self._positions[:, :, middle_of_grid, middle_of_grid],
            sparse_prompt_embeddings=embeddings,
            dense_prompt_embeddings=encoder.no_mask_embed.weight.view(1, -1, 1, 1),
            multimask_output=points.shape[1] == 1,
            repeat_image=False,
            high_res_features=[fine, middle],
        )
        return logits[torch.arange(len(logits), device=logits.device), qualities.argmax(dim=1)]
