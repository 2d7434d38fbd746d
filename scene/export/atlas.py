"""Puts the copied windows' crops on new pages: shared ones, or one for each window."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from bpy.types import Image, Material

from ...core.shapes.packing import GUTTER, PAGE, bounds_of, next_power_of_two, pasted, shelf_pack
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
    material: Material
    #: (corners, 2).
    uvs: Floats

    def show(self, material: Material, uvs: Floats) -> None:
        """Gives the window another material and other UVs."""
        if face := self.window.face:
            face.material = material
            face.uvs = uvs
        elif mesh := self.window.mesh:
            mesh.materials[0] = material
            write_uvs(mesh, mesh.uv_layers[0], uvs)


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


@dataclass(frozen=True, kw_only=True)
class Page:
    """A texture that is still to be written."""

    name: str
    uses: list[_Use]
    #: The crops to paste, each with the x and y of its bottom left corner. Or an image that serves as it is.
    content: list[tuple[_Crop, tuple[int, int]]] | Image
    is_shared: bool = True


def separate_pages(windows: Sequence[ExportNode]) -> list[Page]:
    """Plans a page for each crop, called after the first window that shows it."""
    crops = [crop for alike in _crops_by_shading(_uses_by_image(windows)) for crop in alike]
    return [
        Page(name=crop.uses[0].window.name, uses=crop.uses, content=[(crop, (0, 0))], is_shared=False) for crop in crops
    ]


def shared_pages(windows: Sequence[ExportNode], *, by_building: bool) -> list[Page]:
    """Plans pages that the windows which are shaded alike share.

    Args:
        by_building: Whether to keep each building's crops on as few pages as can be, though that takes more pages.
    """
    pages: list[Page] = []
    to_repack = {}
    for image, uses_by_shading in _uses_by_image(windows).items():
        if by_building or not _is_good_page(image, [use for uses in uses_by_shading.values() for use in uses]):
            to_repack[image] = uses_by_shading
            continue
        for uses in uses_by_shading.values():
            pages.append(Page(name=f"windows_{len(pages)}", uses=uses, content=image))
    for alike in _crops_by_shading(to_repack):
        for crops in _whole_buildings(alike) if by_building else [alike]:
            for layout in shelf_pack([crop.pixels for crop in crops]):
                placed = [(crops[number], corner) for number, corner in layout.items()]
                uses = [use for crop, _ in placed for use in crop.uses]
                pages.append(Page(name=f"windows_{len(pages)}", uses=uses, content=placed))
    return pages


def write_pages(pages: Sequence[Page], copies: Copies, materials: MaterialCopier) -> None:
    """Writes the pages, and gives their windows the new materials and UVs."""
    for material in {use.material for page in pages for use in page.uses}:
        copies.borrow_name(material)
    for page in pages:
        if not isinstance(page.content, Image):
            _write_pasted(page, page.content, materials)
        elif image := materials.textures.copy_of(page.content):
            material = materials.page_material(page.name, image, page.uses[0].material)
            for use in page.uses:
                use.show(material, use.uvs)


def _write_pasted(page: Page, placed: Sequence[tuple[_Crop, tuple[int, int]]], materials: MaterialCopier) -> None:
    # Unity would resample a shared page whose sides are not powers of two, and smear its gutters.
    pixels = pasted([(crop.pixels, corner) for crop, corner in placed], 255, powers_of_two=page.is_shared)
    image = materials.textures.write(page.name, encode_png(pixels))
    material = materials.page_material(page.name, image, page.uses[0].material)
    for crop, corner in placed:
        for use in crop.uses:
            use.show(material, (_positions(use.uvs, crop.image) - crop.low + corner) / pixels.shape[1::-1])


def _is_good_page(image: Image, uses: Sequence[_Use]) -> bool:
    """Returns whether an image is an atlas page that Unity takes as it is, and that holds only these windows' crops.

    Any other crop may be of a building that the user has left out of the export.
    """
    if not image.name.startswith("windows_"):
        return False
    # Windows without objects come straight from a search, and all of them are exported.
    if all(use.window.original is None for use in uses):
        return True
    pixels = readable_pixels(image)
    if pixels is None or any(side > PAGE or side != next_power_of_two(side) for side in pixels.shape[:2]):
        return False
    corners = bounds_of([use.uvs for use in uses]) * np.tile(pixels.shape[1::-1], 2)
    margin = GUTTER + 1
    boxes = np.nan_to_num(corners + np.array([-margin, -margin, margin, margin])).round().clip(0, PAGE).astype(int)
    for left, bottom, right, top in boxes.tolist():
        pixels[bottom:top, left:right] = 0
    return not pixels[..., :3].any()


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


def _crops_by_shading(uses_by_image: Mapping[Image, Mapping[str, list[_Use]]]) -> list[list[_Crop]]:
    """Finds the windows' crops, and groups those that are shaded alike."""
    crops: dict[str, list[_Crop]] = defaultdict(list)
    for image, uses_by_shading in uses_by_image.items():
        # A window whose image cannot be read keeps its material, whose copy then names the image.
        pixels = readable_pixels(image)
        if pixels is not None:
            padded = np.pad(pixels, ((GUTTER, GUTTER), (GUTTER, GUTTER), (0, 0)), "edge")
            for digest, uses in uses_by_shading.items():
                crops[digest] += _crops_in(padded, uses)
    return [alike for alike in crops.values() if alike]


def _use_of(window: ExportNode) -> _Use | None:
    """Returns what a window shows, or None if it has several materials or none."""
    if window.face:
        return _Use(window=window, material=window.face.material, uvs=window.face.uvs)
    mesh = window.mesh
    if mesh is None or len(mesh.materials) != 1 or not mesh.uv_layers or not mesh.loops:
        return None
    material = mesh.materials[0]
    return _Use(window=window, material=material, uvs=read_uvs(mesh.uv_layers[0])) if material else None


def _uses_by_image(windows: Sequence[ExportNode]) -> dict[Image, dict[str, list[_Use]]]:
    """Groups the windows that show a crop by its image, and then by the digest of their shading."""
    by_material = defaultdict(list)
    for window in windows:
        if use := _use_of(window):
            by_material[use.material].append(use)
    groups: dict[Image, dict[str, list[_Use]]] = defaultdict(lambda: defaultdict(list))
    for material, uses in by_material.items():
        source = colour_source(material)
        if source is not None and is_crop(source.image):
            groups[source.image][shading_digest(material)] += uses
    return groups


def _positions(uvs: Floats, padded: Pixels) -> Floats:
    """Returns (..., 2) UVs as pixels of an image that has a gutter around it."""
    height, width = padded.shape[:2]
    return uvs * np.array([width - 2 * GUTTER, height - 2 * GUTTER]) + GUTTER


def _crops_in(padded: Pixels, uses: Sequence[_Use]) -> list[_Crop]:
    """Returns the parts of an image, with a gutter, that windows show. Those whose UVs repeat are left out."""
    bounds = _positions(bounds_of([use.uvs for use in uses]).reshape(-1, 2, 2), padded)
    lows = np.floor(bounds[:, 0] + _UV_ROUNDING) - GUTTER
    highs = np.ceil(bounds[:, 1] - _UV_ROUNDING) + GUTTER
    fits = ((lows >= 0) & (highs <= padded.shape[1::-1]) & (highs - lows <= PAGE)).all(axis=1)
    crops: list[_Crop] = []
    # Each pixel's index in `crops`, or -1.
    crop_at = np.full(padded.shape[:2], -1, np.int32)
    for use, low, high in zip(compress(uses, fits), lows[fits].astype(int), highs[fits].astype(int), strict=True):
        crop = _Crop(image=padded, low=low, high=high)
        x, y = (low + high) // 2
        if crop_at[y, x] >= 0 and _has_grown_to_hold(crops[crop_at[y, x]], crop):
            crop = crops[crop_at[y, x]]
        else:
            crop_at[low[1] : high[1], low[0] : high[0]] = len(crops)
            crops.append(crop)
        crop.uses.append(use)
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
