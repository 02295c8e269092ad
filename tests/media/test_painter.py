import numpy as np

from detection.painter import paint_bush

SMALL = {"width": 320, "height": 240, "berry_px": 24}


def test_a_seed_fixes_the_picture():
    first, again, other = (paint_bush(seed, berries=5, **SMALL)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_each_box_holds_a_berry_of_its_stage_s_colour():
    rgb, berries = paint_bush(3, berries=30, **SMALL)
    assert len(berries) == 30
    for (x, y), stage in zip(berries.centres.astype(int), berries.stages, strict=True):
        red, green, blue = np.median(rgb[y - 7 : y + 7, x - 7 : x + 7], axis=(0, 1))
        assert (green > max(red, blue), min(red, blue) > green, blue > 1.2 * max(green, red))[stage]


def test_none_or_too_many_berries_can_be_asked_for():
    assert len(paint_bush(4, berries=0, **SMALL)[1]) == 0
    assert 30 < len(paint_bush(4, berries=400, **SMALL)[1]) < 400
