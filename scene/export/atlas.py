"""Puts the copied windows' crops on new pages: shared ones, or one for each window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from bpy.types import Image, Material, Mesh

from ...core.shapes.packing import GUTTER, PAGE, pasted, shelf_pack
from ...core.util.arrays import Floats, Ints, Pixels
from ..mesh_arrays import write_uvs
from ..read.colour_source import colour_source
from ..read.faces import read_uvs
from ..windows.crop_materials import is_crop, shading_digest
from .copies import Copies
from .materials import MaterialCopier
from .nodes import ExportNode
from .textures import encode_png, readable_pixels

#: Pixels by which float32 UVs may miss a pixel's edge, without the crop growing by a row.
_UV_ROUNDING = 0.01
#: Rows of pictures fill about this share of a page.
_PAGE_FILL = 0.8


@dataclass(frozen=True)
class _Use:
    """A window that shows a crop."""

    window: ExportNode
    mesh: Mesh
    material: Material
    #: (corners, 2): where each of the mesh's face corners lies, in pixels of the image with a gutter around it.
    positions: Floats


@dataclass
class _Crop:
    """The part of an image that one window shows, or several that show the same."""

    #: RGBA of the whole image with a gutter around it, bottom row first.
    image: Pixels
    #: The bottom left and the top right corner of the part, with its gutter.
    low: Ints
    high: Ints
    uses: list[_Use] = field(default_factory=list)

    @property
    def pixels(self) -> Pixels:
        return self.image[self.low[1] : self.high[1], self.low[0] : self.high[0]]


@dataclass(frozen=True)
class Page:
    """A texture that is still to be written."""

    name: str
    #: Each crop with the x and y of its bottom left corner.
    placed: list[tuple[_Crop, tuple[int, int]]]
    is_shared: bool

    @property
    def windows(self) -> list[ExportNode]:
        """Those that will show it."""
        return [use.window for crop, _ in self.placed for use in crop.uses]


def separate_pages(windows: Sequence[ExportNode]) -> list[Page]:
    """Plans a page for each crop, called after the first window that shows it."""
    crops = [crop for alike in _crops_by_shading(windows) for crop in alike]
    return [Page(name=crop.uses[0].window.name, placed=[(crop, (0, 0))], is_shared=False) for crop in crops]


def shared_pages(windows: Sequence[ExportNode], *, by_building: bool) -> list[Page]:
    """Plans pages that the windows which are shaded alike share.

    Args:
        by_building: Whether to keep each building's crops on as few pages as can be, though that takes more pages.
    """
    pages: list[Page] = []
    for alike in _crops_by_shading(windows):
        for crops in _whole_buildings(alike) if by_building else [alike]:
            for layout in shelf_pack([crop.pixels for crop in crops]):
                placed = [(crops[number], corner) for number, corner in layout.items()]
                pages.append(Page(name=f"windows_{len(pages)}", placed=placed, is_shared=True))
    return pages


def write_pages(pages: Sequence[Page], copies: Copies, materials: MaterialCopier) -> None:
    """Writes the pages, and gives their windows the new materials and UVs."""
    for material in {use.material for page in pages for crop, _ in page.placed for use in crop.uses}:
        copies.borrow_name(material)
    for page in pages:
        # Unity would resample a shared page whose sides are not powers of two, and smear its gutters.
        pixels = pasted([(crop.pixels, corner) for crop, corner in page.placed], 255, powers_of_two=page.is_shared)
        image = materials.textures.write(page.name, encode_png(pixels))
        first_crop, _ = page.placed[0]
        material = materials.page_material(page.name, image, first_crop.uses[0].mesh)
        for crop, corner in page.placed:
            for use in crop.uses:
                write_uvs(use.mesh, use.mesh.uv_layers[0], (use.positions - crop.low + corner) / pixels.shape[1::-1])
                use.mesh.materials[0] = material


def _whole_buildings(crops: Sequence[_Crop]) -> Iterator[list[_Crop]]:
    """Yields the crops of as many buildings as fit on a page, or of one that does not."""
    crops_of = defaultdict(list)
    for crop in crops:
        crops_of[crop.uses[0].window.parent].append(crop)
    batch: list[_Crop] = []
    batch_area = 0
    for own_crops in crops_of.values():
        area = sum(int((crop.high - crop.low).prod()) for crop in own_crops)
        if batch and batch_area + area > _PAGE_FILL * PAGE**2:
            yield batch
            batch = []
            batch_area = 0
        batch += own_crops
        batch_area += area
    yield batch


def _crops_by_shading(windows: Sequence[ExportNode]) -> list[list[_Crop]]:
    """Finds the windows' crops, and groups those that are shaded alike."""
    crops: dict[str, list[_Crop]] = defaultdict(list)
    for image, windows_by_shading in _windows_by_crop_image(windows).items():
        # A window whose image cannot be read keeps its material, whose copy then names the image.
        pixels = readable_pixels(image)
        if pixels is not None:
            padded = np.pad(pixels, ((GUTTER, GUTTER), (GUTTER, GUTTER), (0, 0)), "edge")
            for digest, alike in windows_by_shading.items():
                crops[digest] += _crops_in(padded, alike)
    return [alike for alike in crops.values() if alike]


def _windows_by_crop_image(windows: Sequence[ExportNode]) -> dict[Image, dict[str, list[ExportNode]]]:
    """Groups windows by their crop image, and then by their shading. One with other or more materials is left out."""
    source_of = cache(colour_source)
    digest_of = cache(shading_digest)
    groups: dict[Image, dict[str, list[ExportNode]]] = defaultdict(lambda: defaultdict(list))
    for window in windows:
        mesh = window.mesh
        if mesh is None or len(mesh.materials) != 1 or not mesh.uv_layers or not mesh.loops:
            continue
        source = source_of(mesh.materials[0])
        if source is not None and is_crop(source.image):
            groups[source.image][digest_of(mesh.materials[0])].append(window)
    return groups


def _crops_in(padded: Pixels, windows: Sequence[ExportNode]) -> list[_Crop]:
    """Returns the parts of an image, with a gutter, that windows show. Those whose UVs repeat are left out."""
    padded_size = np.array([padded.shape[1], padded.shape[0]])
    crops: list[_Crop] = []
    #: Each pixel's index in `crops`, or -1.
    crop_at = np.full(padded.shape[:2], -1, np.int32)
    for window in windows:
        mesh = window.mesh
        assert mesh is not None
        material = mesh.materials[0]
        assert material is not None
        positions = read_uvs(mesh.uv_layers[0]) * (padded_size - 2 * GUTTER) + GUTTER
        low = np.floor(positions.min(axis=0) + _UV_ROUNDING) - GUTTER
        high = np.ceil(positions.max(axis=0) - _UV_ROUNDING) + GUTTER
        if not ((low >= 0).all() and (high <= padded_size).all() and (high - low <= PAGE).all()):
            continue
        crop = _Crop(image=padded, low=low.astype(int), high=high.astype(int))
        x, y = (crop.low + crop.high) // 2
        if crop_at[y, x] >= 0 and _has_grown_to_hold(crops[crop_at[y, x]], crop):
            crop = crops[crop_at[y, x]]
        else:
            crop_at[crop.low[1] : crop.high[1], crop.low[0] : crop.high[0]] = len(crops)
            crops.append(crop)
        crop.uses.append(_Use(window=window, mesh=mesh, material=material, positions=positions))
    return crops


def _has_grown_to_hold(crop: _Crop, other: _Crop) -> bool:
    """Widens a crop to hold another of the same image, unless it would outgrow a page. Returns whether it did."""
    low = np.minimum(crop.low, other.low)
    high = np.maximum(crop.high, other.high)
    if (high - low > PAGE).any():
        return False
    crop.low = low
    crop.high = high
    return True
