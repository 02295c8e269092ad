import numpy as np
import pytest

from detection.inference import scale
from detection.inference.suppression import suppress
from detection.media.geometry import resize
from tests.detector import dots


def chosen(rgb, near_gain=0):
    """With a stand-in network that, like the real one, sees nothing under 6 px or over 80."""
    height, width = rgb.shape[:2]

    def look(pixels):
        found = suppress(dots.find(pixels, smallest=6))
        return found[found.sizes <= 80]

    def pixels(by):
        return resize(rgb, max(1, round(width * by)), max(1, round(height * by)))

    return scale.choose_scale(width, height, pixels, look, 22, near_gain)


@pytest.mark.parametrize(
    ("width", "side"),
    [(200, 12), (1600, 500), (1600, 160), (1600, 48), (2400, 24), (3200, 20)],
    ids=["thumbnail", "frame-filling", "close-up", "cane", "bush", "far bush"],
)
def test_berries_of_any_size_are_brought_to_the_working_size(width, side):
    corners = [
        (width // 8 + column * side * 3 // 2, width // 8 + line * side * 9 // 8) for column in (0, 1) for line in (0, 1)
    ]
    assert chosen(dots.picture(width, width * 7 // 8, corners, side)) * side == pytest.approx(22, rel=0.15)


@pytest.mark.parametrize(("across", "working_px"), [(6, 31), (42, 26), (85, 22), (130, 20)])
@pytest.mark.parametrize("side", [20, 30])
def test_a_nearer_view_is_worked_larger_whatever_the_cameras_resolution(across, working_px, side):
    corners = [(side * (1 + 2 * column), side * (1 + 2 * line)) for column in (0, 1) for line in (0, 1)]
    rgb = dots.picture(across * side, across * side, corners, side)
    assert chosen(rgb, near_gain=0.25) * side == pytest.approx(working_px, rel=0.1)


@pytest.mark.parametrize("shape", [(3000, 4000), (1, 1), (2, 60_000)])
def test_a_picture_without_berries_is_searched_at_a_bounded_size(shape):
    height, width = np.array(shape) * chosen(np.zeros((*shape, 3), np.uint8), near_gain=0.25)
    assert max(height, 32) * max(width, 32) <= scale.SEARCH_PIXELS * 1.01
