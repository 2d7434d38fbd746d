"""Writes glTF files, tiles and tilesets from their specifications, without any of the product's code."""

import json
import struct
from dataclasses import replace

import DracoPy
import meshopt
import numpy as np
import pyproj

_COMPONENT_TYPES = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3"}
Z_UP_TO_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def on_the_globe(longitude=13.4, latitude=52.5):
    """Returns the 4 x 4 matrix from metres east, north and up of a place to Earth-centred metres."""
    origin = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform(longitude, latitude, 30)
    lon, lat = np.radians([longitude, latitude])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([east, np.cross(up, east), up, origin])
    return matrix


def apply(matrix, points):
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def padded(data, filler=b" ", start=0):
    return data + filler * (-(start + len(data)) % 8)


class Model:
    """A glTF 2.0 model, to which a test adds buildings and then changes whatever it likes."""

    def __init__(self, *buildings, **options):
        self.binary = b""
        self.json = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "scene": 0, "nodes": [{"mesh": 0}]}
        self.json["meshes"] = [{"primitives": []}]
        for building in buildings:
            self.add_building(building, **options)

    def append(self, key, entry):
        self.json.setdefault(key, []).append(entry)
        return len(self.json[key]) - 1

    def require(self, extension):
        self.json["extensionsUsed"] = [extension]
        self.json["extensionsRequired"] = [extension]

    def add_bytes(self, data):
        place = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += padded(data, b"\0")
        return place

    def add_view(self, data):
        return self.append("bufferViews", self.add_bytes(data))

    def add_accessor(self, values, codec=None):
        accessor = {"componentType": _COMPONENT_TYPES[values.dtype.name], "count": len(values)}
        accessor.update(type=_TYPES[values.shape[1]], min=values.min(axis=0).tolist(), max=values.max(axis=0).tolist())
        if codec == "meshopt":
            compressed = self.add_bytes(meshopt.encode_gltf_buffer(np.ascontiguousarray(values), "ATTRIBUTES"))
            compressed.update(mode="ATTRIBUTES", count=len(values), byteStride=values[0].nbytes)
            view = {"buffer": 1, "byteLength": values.nbytes, "extensions": {"EXT_meshopt_compression": compressed}}
            accessor["bufferView"] = self.append("bufferViews", view)
            self.require("EXT_meshopt_compression")
        elif codec is None:
            accessor["bufferView"] = self.add_view(values.tobytes())
        return self.append("accessors", accessor)

    def add_building(self, building, *, up="y", codec=None, feature=None, id_type="uint16", id_name="_BATCHID"):
        """Adds a primitive that shows the building's first texture on all its triangles."""
        positions = building.corners().reshape(-1, 3) @ (Z_UP_TO_Y_UP if up == "y" else np.eye(3))
        uvs = building.uvs.reshape(-1, 2) * (1, -1) + (0, 1)
        arrays = {"POSITION": positions.astype(np.float32), "TEXCOORD_0": uvs.astype(np.float32)}
        if feature is not None:
            arrays[id_name] = np.full((len(uvs), 1), feature, id_type)
        primitive = {"attributes": {name: self.add_accessor(values, codec) for name, values in arrays.items()}}
        if codec == "draco":
            self._compress_with_draco(primitive, arrays)
        image = {"bufferView": self.add_view(building.textures[0].path.read_bytes()), "mimeType": "image/png"}
        texture = self.append("textures", {"source": self.append("images", image)})
        colour = {"baseColorTexture": {"index": texture}, "metallicFactor": 0}
        primitive["material"] = self.append("materials", {"pbrMetallicRoughness": colour})
        self.json["meshes"][0]["primitives"].append(primitive)
        return primitive

    def _compress_with_draco(self, primitive, arrays):
        ids = {name: 10 + number for number, name in enumerate(arrays) if name != "POSITION"}
        faces = np.arange(len(arrays["POSITION"])).reshape(-1, 3)
        others = {unique_id: arrays[name] for name, unique_id in ids.items()}
        data = DracoPy.encode(arrays["POSITION"], faces, quantization_bits=20, generic_attributes=others)
        position_id = DracoPy.decode(data).get_attribute_by_type(DracoPy.AttributeType.POSITION)["unique_id"]
        extension = {"bufferView": self.add_view(data), "attributes": {"POSITION": position_id, **ids}}
        primitive["extensions"] = {"KHR_draco_mesh_compression": extension}
        self.require("KHR_draco_mesh_compression")

    def glb(self):
        fallback = {"byteLength": 10**6, "extensions": {"EXT_meshopt_compression": {"fallback": True}}}
        buffers = [{"byteLength": len(self.binary)}]
        if "EXT_meshopt_compression" in self.json.get("extensionsUsed", []):
            buffers.append(fallback)
        text = padded(json.dumps({"buffers": buffers} | self.json).encode(), start=20)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary)) + chunks + self.binary


def glb_version_1(building, centre):
    """Returns a building as binary glTF 1.0 with interleaved vertices, around a CESIUM_RTC centre."""
    uvs = building.uvs.reshape(-1, 2) * (1, -1) + (0, 1)
    vertices = np.hstack([building.corners().reshape(-1, 3) @ Z_UP_TO_Y_UP, uvs]).astype("<f4").tobytes()
    image = building.textures[0].path.read_bytes()
    accessor = {"bufferView": "vertices", "componentType": 5126, "count": len(uvs), "byteStride": 20}
    model = {
        "extensions": {"CESIUM_RTC": {"center": list(centre)}},
        "scene": "only",
        "scenes": {"only": {"nodes": ["node"]}},
        "nodes": {"node": {"meshes": ["mesh"]}},
        "meshes": {"mesh": {"primitives": [{"attributes": {"POSITION": "xyz", "TEXCOORD_0": "uv"}, "material": "m"}]}},
        "accessors": {"xyz": accessor | {"type": "VEC3"}, "uv": accessor | {"type": "VEC2", "byteOffset": 12}},
        "materials": {"m": {"values": {"shininess": 1, "tex": "texture"}}},
        "textures": {"texture": {"source": "image"}},
        "images": {"image": {"uri": "data:,", "extensions": {"KHR_binary_glTF": {"bufferView": "picture"}}}},
        "bufferViews": {
            "vertices": {"buffer": "binary_glTF", "byteLength": len(vertices)},
            "picture": {"buffer": "binary_glTF", "byteOffset": len(vertices), "byteLength": len(image)},
        },
        "buffers": {"binary_glTF": {"uri": "data:,"}},
    }
    text = padded(json.dumps(model).encode(), start=20)
    return struct.pack("<4s4I", b"glTF", 1, 20 + len(text + vertices + image), len(text), 0) + text + vertices + image


def b3dm(glb, batch_table=None, batch_bytes=b"", count=0, **feature_table):
    features = padded(json.dumps({"BATCH_LENGTH": count, **feature_table}).encode(), start=28)
    batch = padded(json.dumps(batch_table).encode()) if batch_table else b""
    batch_bytes = padded(batch_bytes, b"\0")
    body = features + batch + batch_bytes + glb
    return struct.pack("<4s6I", b"b3dm", 1, 28 + len(body), len(features), 0, len(batch), len(batch_bytes)) + body


def cmpt(*tiles):
    body = b"".join(tiles)
    return struct.pack("<4s3I", b"cmpt", 1, 16 + len(body), len(tiles)) + body


def ktx2(rgb):
    """Returns a picture as UASTC in a KTX2 file, four times as large: each pixel becomes a block of one colour."""
    solid_colour_mode = 0x17
    blocks = b""
    for red, green, blue in rgb.reshape(-1, 3).tolist():
        blocks += (solid_colour_mode | red << 5 | green << 13 | blue << 21 | 255 << 29).to_bytes(16, "little")
    descriptor = struct.pack("<IIHH4B4B8B", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, *[0] * 7)
    descriptor += struct.pack("<HBB4BII", 0, 127, 0, 0, 0, 0, 0, 0, 2**32 - 1)
    height, width, _ = rgb.shape
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, 4 * width, 4 * height, 0, 0, 1, 1, 0)
    index = struct.pack("<4I2Q3Q", 104, len(descriptor), 0, 0, 0, 0, 160, len(blocks), len(blocks))
    return (header + index + descriptor).ljust(160, b"\0") + blocks


def tile(uri=None, *children, error=0, matrix=None, **members):
    """Returns a tile's JSON. Its bounding volume is right for anything within 500 m of its origin."""
    entry = {"boundingVolume": {"sphere": [0, 0, 0, 500]}, "geometricError": error, **members}
    if uri:
        entry["content"] = {"uri": uri}
    if children:
        entry["children"] = list(children)
    if matrix is not None:
        entry["transform"] = matrix.T.ravel().tolist()
    return entry


def write_tileset(folder, root, files=(), name="tileset.json", **asset):
    """Writes a tileset and its tiles, which `files` gives by their addresses. Returns the tileset's path."""
    tileset = {"asset": {"version": "1.1", **asset}, "geometricError": 500, "root": root}
    for address, content in {**dict(files), name: json.dumps(tileset).encode()}.items():
        (folder / address).parent.mkdir(parents=True, exist_ok=True)
        (folder / address).write_bytes(content)
    return folder / name


def write_flat_tileset(folder, tiles):
    """Writes a tileset on the globe that holds these b3dm tiles side by side, as 0.b3dm, 1.b3dm and so on."""
    files = {f"{number}.b3dm": content for number, content in enumerate(tiles)}
    root = tile(None, *map(tile, files), error=100, refine="ADD", matrix=on_the_globe())
    return write_tileset(folder, root, files)


def turned_to_the_globe(building):
    """Returns a building along Earth-centred axes, relative to the origin of `on_the_globe`."""
    return replace(building, vertices=building.vertices @ on_the_globe()[:3, :3].T)
