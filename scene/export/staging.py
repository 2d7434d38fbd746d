"""Makes the temporary objects of an export, which an exporter can write as they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bpy.types import Collection, Object

from ...core.settings import ExportSettings
from ...core.util.arrays import Floats
from ..context import current_scene, current_view_layer
from ..read.coordinates import ORIGIN
from ..windows.carried import carried_properties
from ..windows.unmade import UnmadeWindows
from .atlas import Page, separate_pages, shared_pages, write_pages
from .copies import Copies
from .detailing import Detailer
from .hierarchy import CopiedBuilding, Hierarchy, copy_hierarchy
from .joining import join_windows
from .materials import MaterialCopier
from .nodes import ExportNode, give_meshes, make_objects
from .panes import by_window
from .window_table import TABLE, window_table

#: The joined windows of one building have at most this many materials of ours.
MOST_JOINED_MATERIALS = 4


@dataclass(frozen=True)
class Staged:
    """What a format has to write."""

    #: It is in the scene.
    collection: Collection
    #: Flat windows that have no object. Each has a `face`, and its parent and its material are in the collection.
    loose_faces: list[ExportNode]


def stage(
    meshes: Sequence[Object],
    unmade: UnmadeWindows,
    origin: Floats,
    settings: ExportSettings,
    copies: Copies,
    materials: MaterialCopier,
    *,
    takes_faces: bool,
) -> Staged:
    """Copies the meshes and their accepted windows, with empties for what lies above them.

    Args:
        takes_faces: Whether the format can write a flat window that has no object.
    """
    hierarchy = copy_hierarchy(meshes, unmade, origin, copies)
    with_lights, pages = _plan_materials(hierarchy, settings)
    cells = Detailer(hierarchy, with_lights, settings, copies, materials).detail()
    write_pages(pages, copies, materials)

    loose_faces = _loose_faces(hierarchy.nodes, materials) if takes_faces and not settings.join else {}
    nodes = [node for node in hierarchy.nodes if node not in loose_faces]
    give_meshes(nodes, copies)
    for mesh in dict.fromkeys(node.mesh for node in nodes if node.mesh):
        materials.replace_materials(mesh)
    for node in nodes:
        _complete_properties(node, origin)
    if settings.join or settings.has_lights:
        for building in hierarchy.buildings:
            building.node.properties[TABLE] = window_table(building, cells)
    if settings.join:
        nodes = join_windows(nodes, copies)

    for node in nodes:
        if node.original is not None:
            copies.borrow_name(node.original)
    collection = make_objects(nodes, copies)
    current_scene().collection.children.link(collection)
    current_view_layer().update()
    return Staged(collection=collection, loose_faces=list(loose_faces))


def _loose_faces(nodes: Sequence[ExportNode], materials: MaterialCopier) -> dict[ExportNode, None]:
    """Returns, in order, the windows that need no object. The first with each material does, to bring that along."""
    parents = {node.parent for node in nodes}
    brought = set()
    loose: dict[ExportNode, None] = {}
    for node in nodes:
        if node.face is None or node in parents or not materials.has_made(node.face.material):
            continue
        has_lists = list in map(type, node.properties.values())
        if node.face.material in brought and not has_lists:
            loose[node] = None
        brought.add(node.face.material)
    return loose


def _complete_properties(node: ExportNode, origin: Floats) -> None:
    """Gives a node the properties that only an export has."""
    # A model that was itself an export has a table, which no longer holds.
    node.properties.pop(TABLE, None)
    if node.original and node.mesh and node.from_original is not None:
        node.properties |= carried_properties(node.original, node.mesh, node.from_original)
    if node.parent is None:
        # As text, since Unity reads numbers as float32.
        node.properties[ORIGIN] = ",".join(repr(value) for value in origin.tolist())


def _plan_materials(hierarchy: Hierarchy, settings: ExportSettings) -> tuple[list[CopiedBuilding], list[Page]]:
    """Returns the buildings whose panes go on a sheet with lights, and the pages for the crops of all other windows.

    A joined building whose crops would take too many pages goes on a sheet too, which is one material.
    """
    if settings.is_framed:
        return hierarchy.buildings, []
    with_lights = dict.fromkeys(hierarchy.buildings if settings.has_lights else ())
    while True:
        panes = [
            pane
            for building in hierarchy.buildings
            for pane in building.panes
            if pane.is_balcony or building not in with_lights
        ]
        windows = list(by_window(panes))
        if settings.materials == "separate":
            return list(with_lights), separate_pages(windows)
        pages = shared_pages(windows, by_building=settings.join)
        page_counts = Counter(parent for page in pages for parent in {use.window.parent for use in page.uses})
        crowded = [
            building
            for building in hierarchy.buildings
            if page_counts[building.node] > MOST_JOINED_MATERIALS and building not in with_lights
        ]
        if not (settings.join and crowded):
            return list(with_lights), pages
        with_lights |= dict.fromkeys(crowded)
