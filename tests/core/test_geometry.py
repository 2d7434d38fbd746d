"""Walls, rectifying and placing, with seeded property-based tests."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from support.helpers import flat_wall
from windowsmith.core.formats.pictures import read_picture
from windowsmith.core.geometry import crops
from windowsmith.core.geometry.crops import write_crops
from windowsmith.core.geometry.placing import place
from windowsmith.core.geometry.rectify import rectify_wall
from windowsmith.core.geometry.surface import affine_maps, apply_maps
from windowsmith.core.geometry.unwrap import TextureToWall
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building, Outline, Texture
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.outlines import axes_facing
from windowsmith.core.shapes.packing import GUTTER, PAGE
from windowsmith.core.shapes.rings import Rings

seeds = st.integers(0, 2**32 - 1)


def surfaces(building, *others):
    return WallSet([building], others).surfaces[building]


def pattern(u, v):
    """Smooth, without symmetry, and repeating in both directions."""
    waves = [np.sin(2 * np.pi * u), np.cos(2 * np.pi * v), np.sin(2 * np.pi * (u + 2 * v) + 1)]
    return 128 + 100 * np.stack(waves, axis=-1)


@pytest.fixture(scope="module")
def patterned(tmp_path_factory):
    u, v = np.meshgrid((np.arange(256) + 0.5) / 256, 1 - (np.arange(192) + 0.5) / 192)
    return flat_wall(tmp_path_factory.mktemp("pattern"), pattern(u, v).round().astype(np.uint8), 10, 6)


def scattered_wall(rng, textures, to_uv, noise=0.0, points=12):
    """A 10 x 6 m wall of random unwelded triangles, turned and far from the origin."""
    flat = np.concatenate([bx.corners(np.array([0.0, 0, 10, 6])), rng.uniform((0.2, 0.2), (9.8, 5.8), (points, 2))])
    triangles = Delaunay(flat).simplices
    turn = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(turn), np.sin(turn), 0], [0, 0, 1], [np.sin(turn), -np.cos(turn), 0]])
    vertices = np.column_stack([flat, rng.uniform(-noise, noise, len(flat))]) @ axes + (458_900.12, 5_438_785.37, 110)
    unwelded = np.arange(triangles.size).reshape(-1, 3)
    # Each triangle lies in another repeat of the image, so every edge is a seam.
    uvs = apply_maps(to_uv, flat[triangles]) + rng.integers(-9, 9, (len(triangles), 1, 2))
    texture_of = rng.integers(len(textures), size=len(triangles))
    return Building("Wall", vertices[triangles].reshape(-1, 3), unwelded, uvs, textures, texture_of)


def random_mapping(rng):
    """Rotated, sheared, tiled, and mirrored half of the time."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.05, 0.2))[:, :2]
    return np.vstack([turn @ [[rng.choice([-1, 1]), rng.uniform(-0.6, 0.6)], [0, 1]], rng.random(2)])


@given(seed=seeds)
def test_rectifying_undoes_any_uv_layout(patterned, seed):
    rng = np.random.default_rng(seed)
    to_uv = random_mapping(rng)
    [surface] = surfaces(scattered_wall(rng, patterned.textures * 3, to_uv))
    # At this scale the wall spans two blocks of the rectifier.
    picture = rectify_wall(surface, 60)
    spots = np.stack(np.meshgrid((np.arange(600) + 0.5) / 60, 6 - (np.arange(360) + 0.5) / 60), axis=-1)
    assert (picture[..., 3] == 255).all()
    assert abs(picture[..., :3] - pattern(*np.moveaxis(apply_maps(to_uv, spots), -1, 0))).max() < 3


@given(seed=seeds)
def test_a_texture_point_is_found_wherever_the_wall_shows_it(patterned, seed):
    rng = np.random.default_rng(seed)
    to_uv = random_mapping(rng)
    spot = rng.uniform((0.1, 0.1), (9.9, 5.9))
    [surface] = surfaces(scattered_wall(rng, patterned.textures, to_uv))
    uv = apply_maps(to_uv, spot) % 1
    found = np.concatenate(
        TextureToWall(surface, patterned.textures[0].path).outlines(np.array([[uv[0] * 256, (1 - uv[1]) * 192]]))
    )
    assert np.linalg.norm(found - spot, axis=1).min() < 1e-4
    assert abs((apply_maps(to_uv, found) - uv + 0.5) % 1 - 0.5).max() < 1e-5


@given(seeds)
def test_the_barycentric_form_agrees_with_the_papers_equations_4_to_9(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-20, 20, (3, 3))
    uvs = np.array([[0.1, 0.1], [0.9, 0.2], [0.4, 0.9]]) + rng.uniform(0, 0.1, (3, 2))
    uv = rng.dirichlet(np.ones(3)) @ uvs
    projection = np.vstack([uvs.T, np.ones(3)]) @ np.linalg.pinv(np.vstack([corners.T, np.ones(3)]))
    ray = (np.linalg.pinv(projection) @ np.append(uv, 1))[:3]
    normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    assert np.allclose(
        apply_maps(affine_maps(uvs, corners), uv), ray * (normal @ corners[0]) / (normal @ ray), atol=1e-6
    )


@given(seed=seeds)
def test_a_window_lies_in_its_wall_and_inside_its_edges(patterned, seed):
    rng = np.random.default_rng(seed)
    gable = replace(patterned, triangles=patterned.triangles[:1], uvs=patterned.uvs[:1], texture_of=np.zeros(1, int))
    [surface] = surfaces(gable)
    outline = bx.corners(bx.around(rng.uniform((3, 0), (10, 3)), rng.uniform(0.6, 2, 2)))
    [window] = place(surface, [Outline(outline, 1)], 0)
    on_wall = shapely.Polygon(outline) & shapely.Polygon([(0, 0), (10, 0), (10, 6)])
    if on_wall.area < 0.6 * shapely.Polygon(outline).area:
        assert window is None
    else:
        placed = shapely.Polygon(window.outline[:, [0, 2]])
        assert (placed ^ on_wall).area < 0.005
        assert placed.exterior.is_ccw
        assert np.allclose(window.outline[:, 1], 0)


@given(seed=seeds)
def test_a_scanned_wall_is_one_wall_and_does_not_bury_its_windows(patterned, seed):
    rng = np.random.default_rng(seed)
    found = surfaces(scattered_wall(rng, patterned.textures, random_mapping(rng), noise=0.04, points=150))
    surface = max(found, key=lambda surface: surface.areas.sum())
    assert surface.areas.sum() > 58
    [window] = place(surface, [Outline(bx.corners(np.array([4.0, 2, 6, 4])), 1)], 0)
    corners = surface.wall.to_world(surface.corners.reshape(-1, 3))
    local = (corners - window.centre) @ window.axes.T
    assert len(window.outline) == 4
    assert -0.1 < local[(abs(local[:, :2]) < 0.95).all(axis=1), 2].max() < 0.005


def test_a_party_wall_is_skipped_and_a_roof_is_no_wall(house):
    building = house.building
    assert [tuple(s.wall.axes[2].round()) for s in surfaces(building)] == [
        (0, 1, 0),
        (1, 0, 0),
        (1, 0, 0),
        (0, -1, 0),
        (0, -1, 0),
        (-1, 0, 0),
    ]
    neighbour = replace(
        building, vertices=building.vertices * (1, -1, 1) + (0, 18, 0), triangles=building.triangles[:, ::-1]
    )
    assert all(surface.wall.axes[2, 1] < 0.5 for surface in surfaces(building, neighbour))


@pytest.mark.parametrize(("extension", "column"), [("REPEAT", 0.25), ("MIRROR", 0.75), ("EXTEND", 0.998)])
def test_uvs_outside_the_image_follow_its_extension(patterned, extension, column):
    texture = Texture("wall", patterned.textures[0].path, extension)
    [surface] = surfaces(replace(patterned, uvs=patterned.uvs * (2, 1), textures=(texture,)))
    assert rectify_wall(surface, 40)[120, 250, 0] == pytest.approx(pattern(column, 0)[0], abs=3)


@pytest.mark.parametrize(("share", "held", "count"), [(False, 16, 150), (True, 16, 2), (True, 0.3, 4)])
def test_each_crop_shows_the_wall_under_its_corners(patterned, tmp_path, monkeypatch, share, held, count):
    monkeypatch.setattr(crops, "PAGES_AT_ONCE", held)
    rng = np.random.default_rng(0)
    [surface] = surfaces(patterned)
    boxes = bx.around(rng.uniform((3, 2.5), (7, 3.5), (150, 2)), rng.uniform(0.5, 4.5, (150, 2)))
    placed = place(surface, [Outline(corners, 1) for corners in bx.corners(boxes)], 0)
    windows, paths = write_crops([(surface, window) for window in placed], tmp_path, share=share)
    pages = [read_picture(path) for path in paths]
    assert len(pages) == count
    for window in windows:
        page = pages[window.page]
        x, y = ((window.uvs * (1, -1) + (0, 1)) * page.shape[1::-1]).astype(int).T
        assert max(page.shape) <= PAGE
        assert abs(page[y, x] - pattern(window.outline[:, 0] / 10, window.outline[:, 2] / 6)).max() < 6


@given(seed=seeds)
def test_a_crop_is_at_least_as_sharp_as_its_wall_whatever_its_neighbours(patterned, tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    [surface] = surfaces(replace(patterned, uvs=patterned.uvs @ rng.uniform(-1, 1, (2, 2))))
    texels = surface.to_uv[:, :2] * surface.store.size(patterned.textures[0])
    assert np.allclose(surface.densities, np.linalg.svd(texels, compute_uv=False))
    boxes = bx.around(rng.uniform((2, 2), (8, 4), (4, 2)), rng.uniform(0.3, 2, (4, 2)))
    placed = place(surface, [Outline(corners, 1) for corners in bx.corners(boxes)], 0)
    windows, paths = write_crops([(surface, w) for w in placed], tmp_path_factory.mktemp("crops"), share=False)
    for window in windows:
        size = np.array(read_picture(paths[window.page]).shape[1::-1])
        pixels = window.uvs * size
        assert (np.ptp(pixels, axis=0) / (window.width, window.height) >= 2 * surface.densities.max() - 1e-6).all()
        margins = np.concatenate([pixels.min(axis=0), size - pixels.max(axis=0)])
        assert ((margins >= GUTTER - 1e-6) & (margins <= GUTTER + 1)).all()


@given(seed=seeds)
def test_outlines_measure_the_same_together_as_one_by_one(seed):
    rng = np.random.default_rng(seed)
    outlines = []
    expected = []
    for count in rng.integers(3, 9, rng.integers(6)):
        turns = (np.arange(count) + rng.random()) * 2 * np.pi / count
        normal = rng.normal(size=3)
        flat = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(0.2, 3, 2)
        axes = axes_facing(normal / np.linalg.norm(normal))
        outlines.append(flat @ axes[:2] + rng.uniform(0, 5e6, 3))
        expected.append([shapely.Polygon(flat).area, *np.ptp(flat, axis=0), *axes.ravel()])
    rings = Rings(outlines)
    areas = np.linalg.norm(rings.area_normals, axis=1)
    axes = rings.axes()
    measured = np.column_stack([areas, rings.sizes(axes), axes.reshape(-1, 9)])
    assert np.allclose(measured, np.reshape(expected, (-1, 12)), atol=1e-6)
    assert all(np.array_equal(*pair) for pair in zip(rings.split(rings.points), outlines, strict=True))


@given(seed=seeds)
def test_a_window_on_a_tattered_scan_stays_a_rectangle(patterned, seed):
    rng = np.random.default_rng(seed)
    scan = scattered_wall(rng, patterned.textures, random_mapping(rng), noise=0.04, points=150)
    tattered = scan.only(np.flatnonzero(rng.random(len(scan.triangles)) > 0.2))
    surface = max(surfaces(tattered), key=lambda surface: surface.areas.sum())
    boxes = bx.around(rng.uniform((1, 1), (9, 5), (8, 2)), np.full((8, 2), 2.0))
    windows = [window for window in place(surface, [Outline(bx.corners(box), 1) for box in boxes], 0) if window]
    assert windows
    assert {len(window.outline) for window in windows} == {4}
