from webapp.surveys.models import BlockDay
from webapp.surveys.samples import create_sample_farm


def test_drawn_samples_go_through_the_real_model_and_ripen_week_by_week(owner, media, count_photos):
    farm = create_sample_farm(owner, "America/Santiago")
    assert farm.simulated
    assert not farm.observations.exists()
    count_photos()
    first, second, third = BlockDay.objects.order_by("day")
    assert (first.rows, second.rows, third.rows) == (3, 3, 3)
    assert first.ripe_share < second.ripe_share < third.ripe_share
