"""The `paper` preset: the window paper's section 3 to the letter, on a raw texture."""

from collections.abc import Sequence

import numpy as np
import torch
from sam2.automatic_mask_generator import SAM2AutomaticMaskGenerator
from sam2.sam2_image_predictor import SAM2ImagePredictor
from scipy.special import expit

from ..model import Outline, Region
from ..networks.verifier import Question
from ..shapes import boxes as bx
from ..util.arrays import Boxes, Floats, Pixels
from ..util.stopwatch import Stopwatch
from .loaded_networks import Networks
from .verifier_crops import paper_crop

#: The paper's threshold on a mask, and the points that SAM2's own generator takes at a time.
MASK_THRESHOLD = 0.55
STOCK_BATCH = 64


def find_as_the_paper(
    rgb: Pixels, regions: Sequence[Region], networks: Networks, stopwatch: Stopwatch
) -> list[Outline]:
    """Returns every box that SAM2 proposes in the regions, or else in the whole picture, with the verifier's score."""
    proposals = [np.zeros((0, 4))]
    height, width = rgb.shape[:2]
    with stopwatch.stage("sam2"), networks.device.inference():
        for region in regions or [Region("")]:
            x0, y0, x1, y1 = bx.clipped(np.round(region.box or (0, 0, width, height)), width, height).astype(int)
            part = np.ascontiguousarray(rgb[y0:y1, x0:x1, :3])
            if region.points:
                boxes = _boxes_at_points(networks, part, np.array(region.points, dtype=float) - (x0, y0))
            else:
                boxes = _automatic_boxes(networks, part)
            proposals.append(boxes + np.array([x0, y0, x0, y0]))
    boxes = np.concatenate(proposals)
    with stopwatch.stage("verifier"):
        logits = networks.verifier.judge([paper_crop(rgb, box) for box in boxes], as_the_paper=True).logits
        scores = expit(logits[:, Question.WINDOW])
    return [Outline(bx.corners(box), score=float(score)) for box, score in zip(boxes, scores, strict=True)]


def _automatic_boxes(networks: Networks, rgb: Pixels, batch: int = STOCK_BATCH) -> Boxes:
    """Returns the boxes of the masks of SAM2's automatic generator. Its batch is halved until it fits in memory."""
    # Run-length masks are the generator's own cheapest form; only their boxes are used.
    generator = SAM2AutomaticMaskGenerator(networks.sam, points_per_batch=batch, output_mode="uncompressed_rle")
    try:
        masks = generator.generate(rgb)
    except torch.OutOfMemoryError:
        if batch == 1:
            raise
    else:
        x, y, width, height = np.array([mask["bbox"] for mask in masks], dtype=float).reshape(-1, 4).T
        # SAM2's boxes end on their last pixel, ours after it.
        return np.column_stack([x, y, x + width + 1, y + height + 1])
    return _automatic_boxes(networks, rgb, batch // 2)


def _boxes_at_points(networks: Networks, rgb: Pixels, points: Floats) -> Boxes:
    """Prompts SAM2 with each point alone, and returns the box of the best of its three masks."""
    predictor = SAM2ImagePredictor(networks.sam)
    predictor.set_image(rgb)
    boxes = []
    for point in points:
        masks, qualities, _ = predictor.predict(point[None], np.ones(1), multimask_output=True)
        rows, columns = np.nonzero(masks[qualities.argmax()] > MASK_THRESHOLD)
        if len(rows):
            boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    return np.array(boxes, dtype=float).reshape(-1, 4)
