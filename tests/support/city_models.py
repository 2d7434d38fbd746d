"""Writes small CityGML and CityJSON files, without Windowsmith's own writers."""

import itertools
import json
import shutil
from dataclasses import dataclass, field, replace

import numpy as np

#: In EPSG:25832.
PLACE = np.array([458_900.0, 5_438_700.0, 110.0])
WALL_IMAGE = "wall.png"


@dataclass(frozen=True)
class Face:
    ring: np.ndarray
    type: str
    uvs: np.ndarray | None = None
    image: str = WALL_IMAGE
    in_solid: bool = True


@dataclass(frozen=True)
class House:
    id: str | None
    faces: list
    #: (n, 4, 3): where its windows truly are.
    windows: np.ndarray = field(default_factory=lambda: np.zeros((0, 4, 3)))

    def transformed(self, function):
        faces = [replace(face, ring=function(face.ring)) for face in self.faces]
        return replace(self, faces=faces)


@dataclass(frozen=True)
class WallPicture:
    """A rectangle of an image that shows a wall."""

    path: object
    width: float
    height: float
    #: Of its bottom left and top right corners.
    uv_corners: np.ndarray
    #: (n, 4, 2) in metres from its bottom left corner.
    windows: np.ndarray

    @staticmethod
    def of_generated(house):
        """Takes the first wall of the generated house."""
        mesh = house.building
        points = mesh.vertices[mesh.triangles[:2]].reshape(-1, 3)
        uvs = mesh.uvs[:2].reshape(-1, 2)
        origin = points[uvs.sum(axis=1).argmin()]
        diagonal = points[uvs.sum(axis=1).argmax()] - origin
        width = np.hypot(*diagonal[:2])
        right = np.append(diagonal[:2] / width, 0)
        local = (house.windows - origin) @ np.array([right, (0, 0, 1), np.cross(right, (0, 0, 1))]).T
        on_wall = (abs(local[..., 2]) < 0.01).all(axis=1) & ((local[..., 0] > 0) & (local[..., 0] < width)).all(axis=1)
        corners = np.array([uvs.min(axis=0), uvs.max(axis=0)])
        return WallPicture(mesh.textures[mesh.texture_of[0]].path, width, diagonal[2], corners, local[on_wall, :, :2])

    def uvs_at(self, places):
        low, high = self.uv_corners
        return low + places / (self.width, self.height) * (high - low)

    def copy_to(self, folder, name=WALL_IMAGE):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.path, folder / name)


def box_house(picture, name="house", corner=PLACE, seams=(), low=0, high=None):
    """A closed box with the picture on its four walls: south, east, north and west.

    Args:
        seams: The heights at which each wall is divided into strips.
        low, high: To make only the storeys between these heights.
    """
    side = picture.width
    levels = [low, *seams, picture.height if high is None else high]
    plan = np.array([(0, 0, 0), (side, 0, 0), (side, side, 0), (0, side, 0)]) + corner
    faces = []
    windows = []
    for start, end in zip(plan, np.roll(plan, -1, axis=0), strict=True):
        axes = np.array([(end - start) / side, (0, 0, 1)])
        for bottom, top in itertools.pairwise(levels):
            places = np.array([(0, bottom), (side, bottom), (side, top), (0, top)])
            faces.append(Face((start + places @ axes).round(3), "WallSurface", picture.uvs_at(places)))
        windows.append(start + picture.windows @ axes)
    faces.append(Face((plan + np.array([0, 0, levels[-1]])).round(3), "RoofSurface"))
    faces.append(Face((plan + np.array([0, 0, levels[0]]))[::-1].round(3), "GroundSurface"))
    return House(name, faces, np.concatenate(windows))


def _closed(rows):
    return " ".join(map(repr, np.vstack([rows, rows[:1]]).ravel().tolist()))


def gml_texture(image, targets):
    """`targets` maps a polygon's id to its texture coordinates."""
    listed = "".join(
        f'<app:target uri="#{key}"><app:TexCoordList><app:textureCoordinates ring="#{key}_ring">{_closed(uvs)}'
        "</app:textureCoordinates></app:TexCoordList></app:target>"
        for key, uvs in targets.items()
    )
    texture = f"<app:ParameterizedTexture><app:imageURI>{image}</app:imageURI>{listed}</app:ParameterizedTexture>"
    return f"<app:surfaceDataMember>{texture}</app:surfaceDataMember>"


def _gml_appearance(house, prefix, theme, theme_image):
    by_image = {}
    for number, face in enumerate(house.faces):
        if face.uvs is not None:
            by_image.setdefault(theme_image or face.image, {})[f"{prefix}{number}"] = face.uvs
    textures = "".join(gml_texture(image, targets) for image, targets in by_image.items())
    return f"<app:appearance><app:Appearance><app:theme>{theme}</app:theme>{textures}</app:Appearance></app:appearance>"


def gml_building(house, prefix, themes=(("photo", None),), more_in_solid=""):
    """`prefix` starts its polygons' ids. Each theme is a name, and an image for all faces or None for their own."""
    links = more_in_solid
    surfaces = ""
    for number, face in enumerate(house.faces):
        key = f"{prefix}{number}"
        if face.in_solid:
            links += f'<gml:surfaceMember xlink:href="#{key}"/>'
        ring = f'<gml:LinearRing gml:id="{key}_ring"><gml:posList>{_closed(face.ring)}</gml:posList></gml:LinearRing>'
        surfaces += (
            f"<bldg:boundedBy><bldg:{face.type}><bldg:lod2MultiSurface><gml:MultiSurface><gml:surfaceMember>"
            f'<gml:Polygon gml:id="{key}"><gml:exterior>{ring}</gml:exterior></gml:Polygon>'
            f"</gml:surfaceMember></gml:MultiSurface></bldg:lod2MultiSurface></bldg:{face.type}></bldg:boundedBy>"
        )
    appearances = "".join(_gml_appearance(house, prefix, theme, image) for theme, image in themes)
    shell = f"<gml:exterior><gml:CompositeSurface>{links}</gml:CompositeSurface></gml:exterior>"
    solid = f"<bldg:lod2Solid><gml:Solid>{shell}</gml:Solid></bldg:lod2Solid>"
    gml_id = f' gml:id="{house.id}"' if house.id else ""
    return f"<cityObjectMember><bldg:Building{gml_id}>{appearances}{solid}{surfaces}</bldg:Building></cityObjectMember>"


def write_gml(path, members, system="EPSG:25832", version="2.0"):
    """Each member is a house or a piece of XML. The file is one line, as some programs write it."""
    texts = [gml_building(one, f"b{n}_") if isinstance(one, House) else one for n, one in enumerate(members)]
    envelope = ""
    if system:
        corners = "<gml:lowerCorner>0 0 0</gml:lowerCorner><gml:upperCorner>1 1 1</gml:upperCorner>"
        envelope = f'<gml:boundedBy><gml:Envelope srsName="{system}">{corners}</gml:Envelope></gml:boundedBy>'
    root = "http://www.opengis.net/citygml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<CityModel xmlns="{root}/{version}" xmlns:bldg="{root}/building/{version}" '
        f'xmlns:app="{root}/appearance/{version}" xmlns:gml="http://www.opengis.net/gml" '
        f'xmlns:xlink="http://www.w3.org/1999/xlink">{envelope}{"".join(texts)}</CityModel>'
    )
    return path


def cityjson_model(houses, themes=(("photo", None),)):
    """Each house is one solid of all its faces."""
    vertices = {}
    images = {}
    uvs = []
    objects = {}
    for house in houses:
        boundaries = []
        for face in house.faces:
            rows = map(tuple, np.round((face.ring - PLACE) * 1000).astype(int).tolist())
            boundaries.append([[vertices.setdefault(row, len(vertices)) for row in rows]])
        textures = {}
        for theme, theme_image in themes:
            values = []
            for face in house.faces:
                if face.uvs is None:
                    values.append([[None]])
                    continue
                number = images.setdefault(theme_image or face.image, len(images))
                values.append([[number, *range(len(uvs), len(uvs) + len(face.uvs))]])
                uvs += face.uvs.tolist()
            textures[theme] = {"values": [values]}
        surfaces = [{"type": face.type} for face in house.faces]
        semantics = {"surfaces": surfaces, "values": [list(range(len(surfaces)))]}
        solid = {"type": "Solid", "lod": "2", "boundaries": [boundaries], "semantics": semantics, "texture": textures}
        objects[house.id] = {"type": "Building", "geometry": [solid]}
    return {
        "type": "CityJSON",
        "version": "2.0",
        "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/25832"},
        "transform": {"scale": [0.001] * 3, "translate": PLACE.tolist()},
        "CityObjects": objects,
        "vertices": [list(row) for row in vertices],
        "appearance": {"textures": [{"type": "PNG", "image": image} for image in images], "vertices-texture": uvs},
    }


def write_city(path, houses, themes=(("photo", None),)):
    """Writes houses in the format that the path's extension names."""
    if path.suffix == ".gml":
        return write_gml(path, [gml_building(house, f"b{n}_", themes) for n, house in enumerate(houses)])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(cityjson_model(houses, themes)))
    return path
