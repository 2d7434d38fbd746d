"""The arithmetic of Tidy Facade, of drawing over joined windows, and of planning a walk along the walls."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.geometry.elevations import plan_elevations
from windowsmith.core.geometry.visibility import Occluders
from windowsmith.core.geometry.wall_set import WallSet
from windowsmith.core.model import Building
from windowsmith.core.shapes import boxes as bx
from windowsmith.core.shapes.tidying import parts_beside, snapped, tidied

GRID = np.array([bx.around(np.array([3.0 * x, 3.2 * y]), np.array([1.2, 1.8])) for x in range(5) for y in range(4)])


@given(st.lists(st.tuples(st.floats(0, 3), st.booleans()), max_size=30), st.floats(0, 0.5))
def test_snapping_moves_nothing_beyond_its_reach_and_no_lead(entries, reach):
    values = np.array([value for value, _ in entries])
    leads = np.array([is_lead for _, is_lead in entries], bool)
    result = snapped(values, reach, leads)
    assert (abs(result - values) <= reach).all()
    assert np.allclose(result[leads], values[leads], rtol=0, atol=1e-12)


@given(st.integers(0, 1000))
def test_a_shaken_grid_becomes_straight_and_a_stair_window_stays(seed):
    stair_window = [16, 1, 16.6, 2]
    shaken = np.vstack([GRID + np.random.default_rng(seed).uniform(-0.07, 0.07, GRID.shape), stair_window])
    result = tidied(shaken, np.zeros(len(shaken), int), np.zeros(len(shaken), bool))
    assert np.array_equal(result[-1].round(9), stair_window)
    assert [len(np.unique(edges.round(9))) for edges in result[:-1].T] == [5, 4, 5, 4]


def test_only_a_joined_window_leaves_parts_beside_the_drawn_one():
    drawn = np.array([1.0, 0, 2.5, 2])
    assert np.allclose(parts_beside(np.array([0.2, 0.1, 3.3, 1.8]), drawn), [[0.2, 0, 0.8, 2], [2.7, 0, 3.3, 2]])
    assert parts_beside(drawn + np.array([0.8, 0, 0.8, 0]), drawn) == []
    assert parts_beside(np.array([0.2, 1.5, 3.3, 3]), drawn) == []


def walls_facing_south(texture, *spans):
    """Each span is a wall's least X, greatest X and Y. They are 10 m high."""
    quads = np.array([[(x0, y, 0), (x1, y, 0), (x1, y, 10), (x0, y, 10)] for x0, x1, y in spans], float)
    triangles = (np.arange(len(spans))[:, None, None] * 4 + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    vertices = quads.reshape(-1, 3)
    uvs = vertices[triangles][..., [0, 2]] / 100
    return Building("walls", vertices, triangles, uvs, (texture,), np.zeros(len(triangles), int))


def test_walls_side_by_side_share_a_view_and_one_behind_gets_its_own_cut(house):
    building = walls_facing_south(house.building.textures[0], (0, 20, 0), (20, 30, 3), (2, 12, 5), (32, 33, 9))
    surfaces = WallSet([building]).textured_surfaces(building)
    street, yard = plan_elevations(surfaces, Occluders([building]), windows=[])
    assert np.allclose(bx.sizes(street.box), (30, 10))
    assert np.allclose((street.origin[1], street.depth), (0, 3))
    assert np.allclose(bx.sizes(yard.box), (10, 10))
    assert 0 < yard.clearance < 5
