"""The sizes past which input is refused. Each lies well above real use, and keeps a bad file from filling memory."""

from .errors import InputError

#: One picture or texture: 32K by 16K.
MOST_PIXELS = 32_768 * 16_384
#: OpenCV resamples no picture with a longer side.
LONGEST_SIDE = 32_766
#: One mesh.
MOST_TRIANGLES = 20_000_000
#: Square metres: a wall of 2 km by 250 m.
LARGEST_WALL = 500_000
#: Of one image on one wall.
MOST_REPEATS = 1_000_000
#: Beyond this distance from the origin, float32 coordinates are coarser than half a millimetre.
FAR = 8192


def check_picture_size(width: int, height: int, name: object) -> None:
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise InputError(
            f'The image "{name}" has {width:,} x {height:,} pixels; '
            f"reduce it to {MOST_PIXELS // 2**20} megapixels and {LONGEST_SIDE:,} a side."
        )


def check_triangle_count(count: int, name: str) -> None:
    if count > MOST_TRIANGLES:
        raise InputError(f'"{name}" has {count:,} triangles; split it into pieces of up to {MOST_TRIANGLES:,}.')
