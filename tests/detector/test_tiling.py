from hypothesis import given
from hypothesis import strategies as st

from detection.inference.suppression import suppress
from detection.inference.tiling import candidates_in, spans
from tests.detector import dots


@given(st.integers(1, 20_000), st.sampled_from([192, 320, 768]))
def test_tiles_cover_the_picture_in_sizes_that_the_network_takes(length, tile_px):
    tiles = spans(length, tile_px)
    assert all((end - start) % 32 == 0 and end - start <= tile_px for start, end, _, _ in tiles)
    assert {pixel for start, end, _, _ in tiles for pixel in range(start, end)} >= set(range(length))


@given(st.integers(200, 900), st.integers(200, 700), st.integers(0, 40), st.integers(8, 44))
def test_a_berry_on_a_seam_counts_once_and_keeps_its_box(width, height, shift, side):
    corners = [(x, y) for x in range(shift, width - side, side + 3) for y in range(shift, height - side, side + 3)]
    found = suppress(candidates_in(dots.picture(width, height, corners, side), dots.find, 192))
    assert sorted(found.boxes.round().tolist()) == sorted([x, y, x + side, y + side] for x, y in corners)
