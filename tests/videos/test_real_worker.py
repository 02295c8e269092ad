import re

from detection.painter import paint_bush
from tests.media.clips import pan, write_clip
from tests.site import wait_until
from tests.videos.footage import TAKEN


def test_serve_counts_a_video_with_the_real_detector(site):
    scene, berries = paint_bush(3, width=1280, height=480, berries=40)
    write_clip(site.folder / "walk.mp4", pan(scene, 640, range(0, 641, 40), shake=1), tags={"creation_time": TAKEN})
    (site.folder / "rows.csv").write_text("block,row,plants\nNorth,1,100\n")
    site.run("create_farm", "Hillside", "--timezone", "UTC")
    site.run("import_csv", "rows", "rows.csv", "--farm", "Hillside")
    command = "import_photos", "walk.mp4", "--farm", "Hillside", "--block", "North", "--row", "1", "--bushes", "2"
    site.run(*command)
    [(seen, bushes)] = wait_until(lambda: site.sql("select immature + semi_ripe + ripe, bushes from surveys_rowday"))
    assert 0.5 * len(berries) < seen < 1.3 * len(berries)
    assert bushes == 2
    printed = re.search(r"row 1: (\d+) immature, (\d+) semi-ripe, (\d+) ripe", site.run(*command, "--wait").stdout)
    assert sum(map(int, printed.groups())) == seen
