"""Paints `weights/calibration.jpg`, on which the prompter's 8-bit layers learn the range of their values.

python -m windowsmith.training.synthetic.calibration_picture
"""

import numpy as np
from PIL import Image

from ...core.networks.quick_prompter import CALIBRATION_PICTURE
from ..data.wall_stream import WallStream

#: So many facades lie along each side, each of so many pixels. With its gap, the picture just fills a small sheet.
FACADES_ACROSS = 3
FACADE_SIDE = 80


def main() -> None:
    """Writes the picture. With no other source, the training's stream gives only generated facades."""
    rng = np.random.default_rng(1)
    stream = WallStream()
    rows = [
        np.hstack([stream.draw(rng, FACADE_SIDE).image[..., :3] for _ in range(FACADES_ACROSS)])
        for _ in range(FACADES_ACROSS)
    ]
    Image.fromarray(np.vstack(rows)).save(CALIBRATION_PICTURE, quality=92)


if __name__ == "__main__":
    main()
