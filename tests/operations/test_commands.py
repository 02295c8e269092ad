import io

import pytest
from django.core.management import CommandError, call_command

from tests.photos import jpeg
from webapp.farms.models import Farm
from webapp.surveys.models import Photo


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def import_photos(rows, tmp_path):
    folder = tmp_path / "card"
    (folder / "DCIM").mkdir(parents=True)
    (folder / "DCIM/a.JPG").write_bytes(jpeg(0).read())
    (folder / "DCIM/._a.JPG").write_bytes(b"what macOS leaves on a memory card")
    (folder / "notes.txt").write_text("east side")

    def load(*options):
        return run("import_photos", folder, "--farm", "hillside", "--block", "north", "--row", "02", *options)

    load.folder = folder
    return load


def test_creating_a_farm_again_is_a_success_unless_it_differs(db):
    run("create_farm", "Los Aromos", "--timezone", "america/santiago")
    run("create_farm", "los aromos", "--timezone", "America/Santiago")
    assert list(Farm.objects.values_list("name", "timezone")) == [("Los Aromos", "America/Santiago")]
    with pytest.raises(CommandError, match="already another farm"):
        run("create_farm", "Los Aromos", "--timezone", "UTC")
    with pytest.raises(CommandError, match="not a time zone"):
        run("create_farm", "Other", "--timezone", "Chillan")


def test_a_folder_is_queued_once(import_photos):
    assert "added: 1." in import_photos("--bushes", 2)
    assert "added: 0." in import_photos("--bushes", 2)
    assert list(Photo.objects.values_list("row__name", "bushes", "analysis__state")) == [("2", 2, "waiting")]


def test_a_broken_file_fails_alone(import_photos):
    (import_photos.folder / "0-cut.jpg").write_bytes(jpeg(1).read()[:-4000])
    with pytest.raises(CommandError, match=r"1 of 2 .*0-cut\.jpg.*cut short"):
        import_photos()
    assert Photo.objects.get().name == "a.JPG"


def test_a_photo_without_a_date_asks_for_one(import_photos):
    (import_photos.folder / "DCIM/a.JPG").write_bytes(jpeg(taken=None).read())
    with pytest.raises(CommandError, match="--date"):
        import_photos()
    import_photos("--date", "2026-07-03")
    assert str(Photo.objects.get().day) == "2026-07-03"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--row", "9"], "no row “9”"),
        (["--farm", "Hill"], "The farms are: Hillside"),
        (["--date", "3/4/2026"], "not a date"),
        (["--date", "2999-01-01"], "future"),
        (["--bushes", "0"], "Bushes"),
    ],
)
def test_a_wrong_option_names_its_cause_and_stores_nothing(import_photos, options, cause):
    with pytest.raises(CommandError, match=cause):
        import_photos(*options)
    assert not Photo.objects.exists()


def test_a_password_is_reset_without_mail(owner, client):
    link = run("reset_password", "OWNER@example.org").strip()
    form = client.get(link).url
    client.post(form, {"new_password1": "picked-at-dawn", "new_password2": "picked-at-dawn"})
    owner.refresh_from_db()
    assert owner.check_password("picked-at-dawn")
