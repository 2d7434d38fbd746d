"""The sizes past which input is refused. Each lies well above real use, and keeps a bad file from filling memory."""

from .errors import InputError

#: Pixels in one picture or texture: 32K by 16K, which take 1.5 GB as RGB.
MOST_PIXELS = 32_768 * 16_384
#: OpenCV resamples no picture with a longer side.
LONGEST_SIDE = 32_766
#: Triangles in one mesh. Their corners alone take 1.4 GB in double precision.
MOST_TRIANGLES = 20_000_000
#: Square metres: a wall of 2 km by 250 m.
LARGEST_WALL = 500_000
#: Times that one image repeats on one wall. More is a broken UV map.
MOST_REPEATS = 1_000_000
#: Nodes of a COLLADA scene once its instances are spelled out. A few kilobytes can nest billions.
MOST_INSTANCES = 1_000_000
#: Bytes that a ZIP, KMZ or USDZ file unpacks to in the temporary folder, and the files that it holds.
LARGEST_UNPACKED_SIZE = 4 * 10**9
MOST_ARCHIVED_FILES = 200_000
#: Beyond this distance from the origin, float32 coordinates are coarser than half a millimetre.
FAR = 8192


def check_picture_size(width: int, height: int, name: object) -> None:
    """Raises `InputError` for an image that is too large to decode. Call it with the size from the file's header."""
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise InputError(
            f'The image "{name}" has {width:,} x {height:,} pixels; '
            f"reduce it to {MOST_PIXELS // 2**20} megapixels and {LONGEST_SIDE:,} a side."
        )


def check_triangle_count(count: int, name: str) -> None:
    """Raises `InputError` for a mesh or a file with too many triangles."""
    if count > MOST_TRIANGLES:
        raise InputError(f'"{name}" has {count:,} triangles; split it into pieces of up to {MOST_TRIANGLES:,}.')
