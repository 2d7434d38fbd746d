"""A sky and a sun for the preview, by day and by night."""

from dataclasses import dataclass

import bpy
from bpy.types import Object, ShaderNodeValToRGB, SunLight, World
from mathutils import Vector

#: Linear RGB.
_Colour = tuple[float, float, float]


@dataclass(frozen=True)
class TimeOfDay:
    """The light at one hour. Glass mirrors the sky, so that has a horizon."""

    ground: _Colour
    horizon: _Colour
    zenith: _Colour
    sun_colour: _Colour
    sun_strength: float
    #: How brightly the lit rooms shine.
    lamps: float


TIMES_OF_DAY = {
    "DAY": TimeOfDay(
        ground=(0.2, 0.2, 0.19),
        horizon=(0.78, 0.84, 0.92),
        zenith=(0.26, 0.42, 0.78),
        sun_colour=(1.0, 0.95, 0.86),
        sun_strength=2.4,
        lamps=0.0,
    ),
    "NIGHT": TimeOfDay(
        ground=(0.012, 0.012, 0.016),
        horizon=(0.04, 0.05, 0.095),
        zenith=(0.006, 0.012, 0.04),
        sun_colour=(0.6, 0.72, 1.0),
        sun_strength=0.1,
        lamps=1.5,
    ),
}
#: High in the south-west, so that the reveals of a south wall throw shadows.
_TOWARDS_SUN = (-0.42, -0.66, 0.62)
#: Places in the sky, from straight down (0) to straight up (1).
_GROUND_ENDS = 0.46
_HORIZON = 0.5
_ZENITH_STARTS = 0.8


def new_sun(name: str) -> Object:
    """Makes a sun, which is in no scene yet."""
    sun = bpy.data.objects.new(name, bpy.data.lights.new(name, "SUN"))
    sun.rotation_euler = Vector(_TOWARDS_SUN).to_track_quat("Z", "Y").to_euler()
    return sun


def new_sky(name: str) -> World:
    """Makes a world whose colour changes with the height. `set_time` gives it its colours."""
    world = bpy.data.worlds.new(name)
    # From Blender 5 on, a new world has its nodes already.
    if not world.node_tree:
        world.use_nodes = True
    tree = world.node_tree
    assert tree is not None
    background = next(node for node in tree.nodes if node.bl_idname == "ShaderNodeBackground")
    direction = tree.nodes.new("ShaderNodeTexCoord")
    axes = tree.nodes.new("ShaderNodeSeparateXYZ")
    height = tree.nodes.new("ShaderNodeMapRange")
    height.inputs[1].default_value = -1  # type: ignore[attr-defined]
    ramp = tree.nodes.new("ShaderNodeValToRGB")
    stops = ramp.color_ramp.elements  # type: ignore[attr-defined]
    stops[0].position = _GROUND_ENDS
    stops[1].position = _ZENITH_STARTS
    stops.new(_HORIZON)
    tree.links.new(direction.outputs["Generated"], axes.inputs[0])
    tree.links.new(axes.outputs["Z"], height.inputs[0])
    tree.links.new(height.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], background.inputs[0])
    return world


def set_time(sky: World, sun: SunLight, time: TimeOfDay) -> None:
    """Gives a sky from `new_sky` and a sun the light of an hour."""
    assert sky.node_tree is not None
    for node in sky.node_tree.nodes:
        if isinstance(node, ShaderNodeValToRGB) and node.color_ramp:
            for stop, colour in zip(node.color_ramp.elements, (time.ground, time.horizon, time.zenith), strict=False):
                stop.color = (*colour, 1)
    sun.color = time.sun_colour
    sun.energy = time.sun_strength
