"""Writes a building in the formats that Blender cannot write, and reads any model back as the search gets it."""

import base64
import zipfile

import bpy
import numpy as np
import pytest

from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.settings import Settings
from windowsmith.core.util.steps import run_blocking
from windowsmith.scene.read.buildings import read_buildings
from windowsmith.scene.read.coordinates import scene_origin


def numbers(values, separator=" "):
    return separator.join(map(repr, np.ravel(values).tolist()))


def collada_text(building, image, *, up="Z_UP", metres=1.0, transform="", vertices=None):
    """One node that instances the building through a library node, as SketchUp does. Its first UV set is a decoy."""
    vertices = building.vertices if vertices is None else vertices
    count = len(building.triangles)
    indices = np.column_stack([building.triangles.ravel(), np.zeros(3 * count, int), np.arange(3 * count)])

    def source(name, values, axes):
        parameters = "".join(f'<param name="{axis}" type="float"/>' for axis in axes)
        return f"""<source id="{name}"><float_array id="{name}-a" count="{np.size(values)}">{numbers(values)}
          </float_array><technique_common><accessor source="#{name}-a" count="{np.size(values) // len(axes)}"
          stride="{len(axes)}">{parameters}</accessor></technique_common></source>"""

    return f"""<?xml version="1.0" encoding="utf-8"?>
    <COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
      <asset><unit meter="{metres}" name="unit"/><up_axis>{up}</up_axis></asset>
      <library_images><image id="image"><init_from>{image}</init_from></image></library_images>
      <library_effects><effect id="effect"><profile_COMMON>
        <newparam sid="surface"><surface type="2D"><init_from>image</init_from></surface></newparam>
        <newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
        <technique sid="common"><lambert><diffuse><texture texture="sampler" texcoord="UV"/></diffuse></lambert>
        </technique></profile_COMMON></effect></library_effects>
      <library_materials><material id="paint"><instance_effect url="#effect"/></material></library_materials>
      <library_geometries><geometry id="shape"><mesh>
        {source("points", vertices, "XYZ")}{source("decoy", [0.0, 0.0], "ST")}{source("uvs", building.uvs, "ST")}
        <vertices id="vertices"><input semantic="POSITION" source="#points"/></vertices>
        <polylist count="{count}" material="walls"><input semantic="VERTEX" source="#vertices" offset="0"/>
          <input semantic="TEXCOORD" source="#decoy" offset="1" set="0"/>
          <input semantic="TEXCOORD" source="#uvs" offset="2" set="1"/>
          <vcount>{"3 " * count}</vcount><p>{numbers(indices)}</p></polylist>
      </mesh></geometry></library_geometries>
      <library_nodes><node id="component"><instance_geometry url="#shape"><bind_material><technique_common>
        <instance_material symbol="walls" target="#paint">
          <bind_vertex_input semantic="UV" input_semantic="TEXCOORD" input_set="1"/></instance_material>
      </technique_common></bind_material></instance_geometry></node></library_nodes>
      <library_visual_scenes><visual_scene id="scene">
        <node id="top" name="{building.name}">{transform}<instance_node url="#component"/></node>
      </visual_scene></library_visual_scenes>
      <scene><instance_visual_scene url="#scene"/></scene>
    </COLLADA>"""


def kml_text(href, longitude, latitude, heading=0, more=""):
    return f"""<kml xmlns="http://www.opengis.net/kml/2.2"><Placemark><name>Town hall</name><Model>
      <altitudeMode>absolute</altitudeMode>
      <Location><longitude>{longitude}</longitude><latitude>{latitude}</latitude><altitude>110</altitude></Location>
      <Orientation><heading>{heading}</heading></Orientation><Link><href>{href}</href></Link>{more}
    </Model></Placemark></kml>"""


def fbx_text(building, image, *, content=b"", copies=1):
    """In centimetres with Y up. Each further copy stands 50 m east of the last."""
    vertices = building.vertices[:, [0, 2, 1]] * (100, 100, -100)
    # The last corner of a face is stored as its complement.
    corners = building.triangles ^ (0, 0, -1)
    embedded = f'Content: , "{base64.b64encode(content).decode()}"' if content else ""
    models = ""
    links = ""
    for copy in range(copies):
        models += f"""Model: {10 + copy}, "Model::{building.name}", "Mesh" {{
          Properties70: {{ P: "Lcl Translation", "Lcl Translation", "", "A",{5000 * copy},0,0
          }} }}\n"""
        links += f'C: "OO",{10 + copy},0\nC: "OO",1,{10 + copy}\nC: "OO",3,{10 + copy}\n'
    return f"""; FBX 7.4.0 project file
    FBXHeaderExtension: {{ FBXVersion: 7400
    }}
    GlobalSettings: {{ Properties70: {{
      P: "UpAxis", "int", "Integer", "",1
      P: "FrontAxis", "int", "Integer", "",2
      P: "CoordAxis", "int", "Integer", "",0
      P: "UnitScaleFactor", "double", "Number", "",1
    }} }}
    Objects: {{
      Geometry: 1, "Geometry::shape", "Mesh" {{
        Vertices: *{vertices.size} {{ a: {numbers(vertices, ",")} }}
        PolygonVertexIndex: *{corners.size} {{ a: {numbers(corners, ",")} }}
        LayerElementUV: 0 {{
          MappingInformationType: "ByPolygonVertex"
          ReferenceInformationType: "Direct"
          UV: *{building.uvs.size} {{ a: {numbers(building.uvs, ",")} }}
        }}
      }}
      {models}
      Material: 3, "Material::paint", "" {{ ShadingModel: "lambert"
      }}
      Texture: 4, "Texture::paint", "" {{ RelativeFilename: "{image}"
      }}
      Video: 5, "Video::paint", "Clip" {{ RelativeFilename: "{image}"
        {embedded}
      }}
    }}
    Connections: {{
      {links}C: "OP",4,3, "DiffuseColor"
      C: "OO",5,4
    }}
    """


def fbx_node_as_text(node):
    """Spells out a node that Blender's parser read from a binary file, as Autodesk's SDK would."""
    values = []
    for value, letter in zip(node.props, node.props_type.decode(), strict=True):
        if letter == "S":
            values.append('"' + "::".join(value.decode().split("\x00\x01")[::-1]).replace('"', "&quot;") + '"')
        elif letter == "R":
            values.append(f'"{base64.b64encode(value).decode()}"')
        elif letter in "idflb":
            values.append(f"*{len(value)} {{\n a: {','.join(f'{number:.15g}' for number in value)}\n}}")
        else:
            values.append(f"{value:.15g}" if letter in "DF" else "T" if letter in "BC" else str(value))
    children = "".join(map(fbx_node_as_text, node.elems))
    return f"{node.id.decode()}: {', '.join(values)}" + (f" {{\n{children}}}\n" if children else "\n")


def usd_text(building, image):
    def tuples(rows):
        return ", ".join(str(tuple(row)) for row in rows.tolist())

    return f"""#usda 1.0
    (
      upAxis = "Z"
      metersPerUnit = 1
    )
    def Mesh "{building.name}" (prepend apiSchemas = ["MaterialBindingAPI"]) {{
      int[] faceVertexCounts = {[3] * len(building.triangles)}
      int[] faceVertexIndices = {building.triangles.ravel().tolist()}
      point3f[] points = [{tuples(building.vertices)}]
      texCoord2f[] primvars:st = [{tuples(building.uvs.reshape(-1, 2))}] (interpolation = "faceVarying")
      rel material:binding = </paint>
    }}
    def Material "paint" {{
      token outputs:surface.connect = </paint/surface.outputs:surface>
      def Shader "surface" {{
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </paint/image.outputs:rgb>
        token outputs:surface
      }}
      def Shader "image" {{
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @{image}@
        float3 outputs:rgb
      }}
    }}
    """


def write_zip(path, files):
    """`files` gives each name's text or bytes."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def imported(path):
    """Imports a file into an empty scene through the operator, and returns its buildings as they would be searched."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.windowsmith.import_model(filepath=str(path))
    snapshots, _ = run_blocking(read_buildings(bpy.context.selected_objects, Settings(up="z", unit="m")))
    return [snapshot.building for snapshot in snapshots]


def assert_reads_as(found, building, corners=None):
    """Checks the triangles, in the model's own coordinates, with their UVs and their image."""
    corners = building.corners() if corners is None else corners
    assert found.corners() + scene_origin() == pytest.approx(corners, abs=1e-3, rel=0)
    assert found.uvs == pytest.approx(building.uvs, abs=1e-5)
    assert (found.texture_of == 0).all()
    assert np.array_equal(read_picture(found.textures[0].path), read_picture(building.textures[0].path))
