import random
from itertools import combinations, pairwise

import pytest

from graphapp.render.layout import Box, grid, lay_out
from tests.support.geometry_checks import assert_clean, assert_frames, points_along

BOX = Box(160, 60, 30)


def paths(layout, boxes, edges):
    ports = [place.y + box.port for place, box in zip(layout.boxes, boxes, strict=True)]
    return [layout.path(a, b, ports[a], ports[b], track=(a + b) % 4) for a, b in edges]


def random_graph(rng, groups):
    count = rng.randint(1, 45)
    boxes = [
        Box(rng.randint(100, 250), rng.choice((40, 66, 106)), 20, rng.choice([None, *range(groups)]))
        for _ in range(count)
    ]
    edges = {(rng.randrange(count), rng.randrange(count)) for _ in range(int(count * rng.uniform(0, 2.5)))}
    return boxes, sorted(edges)


@pytest.mark.parametrize("groups", [0, 4])
@pytest.mark.parametrize("lane_cells", [grid.LANE_CELLS_PER_BOX, 1], ids=["lanes", "bypasses"])
def test_nothing_overlaps_in_random_graphs_with_cycles(groups, lane_cells, tune):
    tune(layout_lane_cells_per_box=lane_cells)
    for seed in range(20):
        boxes, edges = random_graph(random.Random(seed), groups)
        layout = lay_out(boxes, edges)
        assert all(place.height >= box.height for place, box in zip(layout.boxes, boxes, strict=True))
        assert_clean([place._replace(height=min(place.height, 300)) for place in layout.boxes], [])
        drawn = [place._replace(height=box.height) for place, box in zip(layout.boxes, boxes, strict=True)]
        assert_clean(drawn, paths(layout, boxes, edges))
        assert_frames(layout.frames, [(place, box.group) for place, box in zip(drawn, boxes, strict=True)])


def test_the_order_of_the_edges_makes_no_difference():
    boxes, edges = random_graph(random.Random(5), 3)
    assert lay_out(boxes, edges) == lay_out(boxes, edges[::-1])


def test_a_deep_chain_is_one_straight_line():
    layout = lay_out([BOX] * 3000, list(pairwise(range(3000))))
    assert len({place.y for place in layout.boxes}) == 1
    assert all(a.x < b.x for a, b in pairwise(layout.boxes))


def test_only_the_edge_that_closes_a_cycle_runs_back():
    edges = [(3, 0), (0, 1), (1, 2), (2, 0)]
    layout = lay_out([BOX] * 4, edges)
    assert [edge for edge in edges if layout.runs_back(*edge)] == [(2, 0)]


def test_a_source_stands_beside_its_reader():
    layout = lay_out([BOX] * 6, [*pairwise(range(5)), (5, 4)])
    assert layout.boxes[5].x == layout.boxes[3].x


def test_a_source_does_not_stretch_its_frame():
    framed = BOX._replace(group=0)
    layout = lay_out([framed, BOX, BOX, BOX, framed], [*pairwise(range(4)), (4, 3)])
    assert layout.boxes[4].x == layout.boxes[0].x


def test_a_box_is_centred_on_its_fan():
    layout = lay_out([BOX] * 2002, [(0, reader) for reader in range(1, 2002)])
    heights = sorted(place.y for place in layout.boxes[1:])
    assert layout.boxes[0].y == heights[1000]
    assert len({below - above for above, below in pairwise(heights)}) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_has_no_crossings(seed):
    rng = random.Random(seed)
    labels = rng.sample(range(60), 60)
    edges = [(labels[rng.randrange(child)], labels[child]) for child in range(1, 60)]
    layout = lay_out([BOX] * 60, edges)
    ends = [(points[0], points[-1]) for points in map(points_along, paths(layout, [BOX] * 60, edges))]
    for (a_start, a_end), (b_start, b_end) in combinations(ends, 2):
        assert a_start[0] != b_start[0] or (a_start[1] - b_start[1]) * (a_end[1] - b_end[1]) >= 0


def test_boxes_without_edges_form_a_block_under_the_first():
    layout = lay_out([BOX] * 32, [])
    assert_clean([place._replace(height=BOX.height) for place in layout.boxes], [])
    assert len({place.x for place in layout.boxes}) == 5
    assert layout.boxes[0][:2] == min(place[:2] for place in layout.boxes)


def test_no_boxes_make_an_empty_layout():
    assert lay_out([], []).boxes == []
