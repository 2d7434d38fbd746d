"""Reads a glTF model's images, and rewrites those that no other part of Windowsmith could sample rightly."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import opengl_basisu

from ..errors import InputError
from ..limits import check_picture_size
from ..util.arrays import Floats, Pixels
from .addresses import embedded_bytes, local_file
from .checked_json import JsonObject, array_of, entry_of, item_at, member, object_in
from .gltf_container import BASISU, CLAMP, MIRROR, REPEAT, drop_extensions, primitives_of, wrap_modes
from .gltf_data import Gltf
from .image_files import EncodedImage, MissingImageError, checked_header, unreadable_image_error
from .image_headers import parse_header
from .pictures import encode_png

_KTX2_MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"


def _image_content(gltf: Gltf, image: JsonObject, path: Path) -> bytes:
    """Returns the bytes of an image. A file is read only if it starts as an image does."""
    if "bufferView" in image:
        return item_at(gltf.views, image["bufferView"])
    uri = member(image, "uri", "")
    embedded = embedded_bytes(uri)
    if embedded is not None:
        return embedded
    file = local_file(uri, path)
    gltf.sources.append(file)
    if not file.is_file():
        raise MissingImageError(f'The image "{file}" is missing; restore the file.')
    with file.open("rb") as opened:
        is_ktx2 = opened.read(len(_KTX2_MAGIC)) == _KTX2_MAGIC
    if not is_ktx2:
        checked_header(file)
    return file.read_bytes()


def _ktx2_as_png(content: bytes, name: str) -> bytes:
    """Decodes the largest level of a Basis Universal texture."""
    try:
        texture = opengl_basisu.open(content)
        check_picture_size(texture.width, texture.height, name)
        rgba = texture.transcode(opengl_basisu.Target.RGBA8).data
    except opengl_basisu.BasisuError as error:
        raise InputError(f'The KTX2 image "{name}" ({BASISU}) cannot be read; save it as PNG or JPEG.') from error
    return encode_png(np.ascontiguousarray(rgba[..., :3]))


def image_of(gltf: Gltf, texture: JsonObject, path: Path) -> EncodedImage:
    """Returns a texture's image in a format that OpenCV and Blender read. Raises `InputError` if there is none.

    Args:
        path: The file that holds the model.
    """
    source = texture.get("source")
    for extension in (BASISU, "EXT_texture_webp"):
        source = object_in(texture, "extensions", extension).get("source", source)
    if source is None:
        extensions = ", ".join(object_in(texture, "extensions")) or "no image"
        raise InputError(f'A texture of "{path.name}" has {extensions}, which cannot be read; use PNG or JPEG.')
    name = f"{path.name}, image {source}"
    content = _image_content(gltf, entry_of(gltf.model, "images", source), path)
    if content.startswith(_KTX2_MAGIC):
        content = _ktx2_as_png(content, name)
    header = parse_header(content)
    if header is None:
        raise unreadable_image_error(name)
    check_picture_size(header.width, header.height, name)
    return EncodedImage(content, header.suffix)


def _add_png(gltf: Gltf, png: bytes) -> int:
    """Embeds an image, and returns its index."""
    return gltf.add("images", {"bufferView": gltf.add_view(png), "mimeType": "image/png"})


def replace_ktx2_images(gltf: Gltf, path: Path) -> None:
    """Points each texture that shows a KTX2 image at an embedded PNG of it."""
    replacements: dict[int, int] = {}
    for texture in array_of(dict, gltf.model, "textures"):
        if extension := object_in(texture, "extensions", BASISU):
            source = member(extension, "source", -1)
            if source not in replacements:
                replacements[source] = _add_png(gltf, image_of(gltf, texture, path).data)
            texture["source"] = replacements[source]
            del texture["extensions"][BASISU]
    drop_extensions(gltf.model, BASISU)


def unify_wrapping(gltf: Gltf, path: Path) -> None:
    """Makes each colour texture that wraps differently along U and V into one that repeats both ways and looks alike.

    Blender's images, and so our textures, have one wrap mode for both axes.
    """
    primitives_by_material = defaultdict(list)
    for primitive in primitives_of(gltf.model):
        if reference := gltf.colour_reference(primitive):
            sampler = gltf.sampler_of(entry_of(gltf.model, "textures", reference["index"]))
            if len(set(wrap_modes(sampler))) > 1 and gltf.read_uvs(primitive, reference) is not None:
                primitives_by_material[primitive["material"]].append(primitive)
    for primitives in primitives_by_material.values():
        _unify_material(gltf, primitives, path)


def _unify_material(gltf: Gltf, primitives: list[JsonObject], path: Path) -> None:
    """Gives the primitives of one material an extended image, and a new set of UVs on it."""
    reference = gltf.colour_reference(primitives[0])
    texture = entry_of(gltf.model, "textures", reference["index"])
    try:
        content = image_of(gltf, texture, path).data
    except InputError:
        # Whoever reads the texture later names the cause.
        return
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        return
    all_uvs = [gltf.read_uvs(primitive, reference) for primitive in primitives]
    uv_sets = [np.nan_to_num(uvs, posinf=0, neginf=0) for uvs in all_uvs if uvs is not None]
    for uv_axis, mode in enumerate(wrap_modes(gltf.sampler_of(texture))):
        pixels = _extend(pixels, uv_sets, uv_axis, mode, path.name)

    # The material's other textures keep the sets that they have.
    new_set = max(sum(name.startswith("TEXCOORD_") for name in one["attributes"]) for one in primitives)
    for primitive, uvs in zip(primitives, uv_sets, strict=True):
        accessor = gltf.add_accessor(uvs.astype(np.float32))
        for uv_set in range(new_set):
            primitive["attributes"].setdefault(f"TEXCOORD_{uv_set}", accessor)
        primitive["attributes"][f"TEXCOORD_{new_set}"] = accessor
    sampler = gltf.add("samplers", {"wrapS": REPEAT, "wrapT": REPEAT})
    new_texture = gltf.add("textures", {"source": _add_png(gltf, encode_png(pixels)), "sampler": sampler})
    reference.clear()
    reference.update(index=new_texture, texCoord=new_set)


def _extend(pixels: Pixels, uv_sets: list[Floats], uv_axis: int, mode: int, name: str) -> Pixels:
    """Returns an image that, repeated along one axis, shows what the wrap mode did. The UVs are changed to match.

    A mirrored image gets its mirror image. A clamped one gets its edges drawn out as far as the UVs reach.
    """
    pixel_axis = 1 - uv_axis
    length = pixels.shape[pixel_axis]
    if mode == MIRROR:
        before = 0
        after = length
    elif mode == CLAMP:
        reached = np.concatenate(uv_sets)[:, uv_axis]
        # One more texel keeps the opposite edge from bleeding in.
        before = int(np.ceil(-reached.min(initial=0) * length)) + 1
        after = int(np.ceil((reached.max(initial=1) - 1) * length)) + 1
    else:
        return pixels
    new_length = before + length + after
    check_picture_size(new_length, pixels.shape[uv_axis], f"{name}, drawn out as far as its UVs reach")
    for uvs in uv_sets:
        uvs[:, uv_axis] = (uvs[:, uv_axis] * length + before) / new_length
    padding = [(0, 0), (0, 0), (0, 0)]
    padding[pixel_axis] = (before, after)
    return np.pad(pixels, padding, mode="symmetric" if mode == MIRROR else "edge")
