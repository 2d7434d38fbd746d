"""Telling images from other files, by their headers and their structure."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from support.links import needs_links
from windowsmith.core.errors import InputError
from windowsmith.core.formats.image_files import is_intact_png_or_jpeg, outside_image_warnings
from windowsmith.core.formats.image_headers import ImageHeader, parse_header, read_header
from windowsmith.core.formats.pictures import encode_jpeg, encode_png, exportable_image, read_picture

RGB = np.random.default_rng(0).integers(256, size=(37, 53, 3), dtype=np.uint8)
NOTE = b"a stand-in for a private note\n" * 20
ORIENTATION_TAG = 274


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *[(suffix, {}) for suffix in (".png", ".jpg", ".tif", ".webp", ".bmp", ".gif", ".tga", ".dds", ".jp2", ".rgb")],
        (".jpg", {"progressive": True, "icc_profile": bytes(200_000)}),
        (".tif", {"compression": "tiff_lzw"}),
        (".tif", {"big_tiff": True}),
        (".webp", {"lossless": True}),
        (".webp", {"icc_profile": bytes(20)}),
    ],
)
def test_a_header_gives_the_real_format_and_size(tmp_path, suffix, options):
    Image.fromarray(RGB).save(tmp_path / f"wall{suffix}", **options)
    misnamed = (tmp_path / f"wall{suffix}").rename(tmp_path / "wall.dat")
    assert read_header(misnamed) == ImageHeader(suffix, width=53, height=37)


@pytest.mark.parametrize("suffix", [".hdr", ".tif"])
def test_float_images_are_known_by_their_header(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"wall{suffix}"), np.ones((37, 53), np.float32))
    assert read_header(tmp_path / f"wall{suffix}") == ImageHeader(suffix, width=53, height=37, is_float=True)


@given(start=st.sampled_from([b"", b"II*\0", b"MM\0+", b"\xff\xd8\xff", b"#?RGBE\n\n", b"v/1\1"]), rest=st.binary())
def test_no_garbage_passes_as_an_intact_image(start, rest):
    parse_header(start + rest)
    assert not is_intact_png_or_jpeg(start + rest)


@pytest.mark.parametrize("content", [b"", NOTE, b"BM" + NOTE, encode_png(RGB)[:60] + NOTE, b"\xff\xd8\xff" + NOTE])
def test_a_file_that_is_no_image_is_not_exportable(tmp_path, content):
    (tmp_path / "wall.png").write_bytes(content)
    with pytest.raises(InputError, match="cannot be read"):
        exportable_image(tmp_path / "wall.png")


@pytest.mark.parametrize(("encode", "suffix"), [(encode_png, ".png"), (encode_jpeg, ".jpg")])
def test_png_and_jpeg_are_exported_as_they_are(tmp_path, encode, suffix):
    (tmp_path / "wall").write_bytes(encode(RGB))
    image = exportable_image(tmp_path / "wall")
    assert (image.data, image.suffix) == (encode(RGB), suffix)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_texture_is_read_as_stored_whatever_its_orientation_and_alpha(tmp_path, orientation):
    clear = np.dstack([RGB, np.zeros(RGB.shape[:2], np.uint8)])
    Image.fromarray(clear).save(tmp_path / "wall.tif", tiffinfo={ORIENTATION_TAG: orientation})
    assert np.array_equal(read_picture(tmp_path / "wall.tif", upright=False), RGB)


@needs_links
def test_images_from_outside_the_folder_are_named_also_behind_a_link(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "link.png").symlink_to(tmp_path / "textures" / "b.png")
    images = [folder / "maps" / "own.png", folder / ".." / "textures" / "a.png", folder / "link.png"]
    assert outside_image_warnings(folder, images) == [
        f'Images were taken from {tmp_path / "textures"}, outside the model\'s folder: "a.png", "b.png".'
    ]
