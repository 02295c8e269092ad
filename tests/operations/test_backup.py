"""The kept backups were made on SQLite, so on PostgreSQL these tests also move a site from one to the other."""

import hashlib
import json
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from tests.conftest import ROOT
from tests.grower import EMAIL, PASSWORD, lines_in
from tests.operations.keep_backup import KEPT
from tests.operations.test_commands import run
from tests.photos import jpeg
from tests.reports.sheets import export
from tests.site import Site
from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.operations.backups import archive, tables
from webapp.operations.backups.writing import Backup
from webapp.reports.exports import EXPORTS
from webapp.surveys.models import Photo
from webapp.surveys.photos import remove_photos

RELEASES = sorted(KEPT.iterdir())
NEWEST = RELEASES[-1] / "backup.tar"
commits = pytest.mark.django_db(transaction=True)  # a backup and a restore make transactions of their own


def records():
    return {model: list(model._base_manager.order_by("pk").values()) for model in tables.own_models()}


def files_in(media):
    return {path.relative_to(media): path.read_bytes() for path in media.rglob("*") if path.is_file()}


def elsewhere(work):
    """As another process of the running site would do it. It fails, in time, if the backup holds a lock."""

    def on_own_connection():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(on_own_connection).result()


@commits
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_every_releases_backup_opens_and_shows_what_it_did(release, media, client, count_photos):
    run("restore", release / "backup.tar")
    expected, farm = json.loads((release / "expected.json").read_text()), Farm.objects.get()
    assert client.post(reverse("accounts:sign_in"), {"username": EMAIL, "password": PASSWORD}).status_code == 302
    for kind, lines in expected["tables"].items():
        now = lines_in(client.get(reverse("reports:download", args=[farm.pk, kind])).getvalue())
        assert [{column: line[column] for column in lines[0]} for line in now] == lines
    for pk, sha256 in expected["photos"].items():
        served = client.get(reverse("surveys:original", args=[farm.pk, pk])).getvalue()
        assert hashlib.sha256(served).hexdigest() == sha256
    before = farm.observations.count()
    count_photos()  # the one that was waiting; its observation needs an id that is not taken
    assert farm.observations.count() == before + 1


@commits
def test_a_restored_site_equals_the_one_that_was_backed_up(media, tmp_path, add_photo, monkeypatch):
    monkeypatch.setattr(tables, "PART_BYTES", 300)
    run("restore", NEWEST, "--replace")
    farm = Farm.objects.get()
    before = records(), files_in(media), [export(farm, kind) for kind in EXPORTS]
    run("backup", tmp_path / "a.tar")
    assert (tmp_path / "a.tar").stat().st_mode & 0o077 == 0
    with pytest.raises(CommandError, match="exists"):
        run("backup", tmp_path / "a.tar")

    layout.create_farm(name="Later", timezone="UTC", owner=None)
    add_photo(5, farm=farm, row=None)
    later = records(), files_in(media)
    with pytest.raises(CommandError, match="--replace"):
        run("restore", tmp_path / "a.tar")
    assert (records(), files_in(media)) == later
    run("restore", tmp_path / "a.tar", "--replace")
    assert (records(), files_in(media), [export(farm, kind) for kind in EXPORTS]) == before


@commits
def test_a_damaged_backup_changes_nothing(media, tmp_path, add_photo):
    add_photo()
    before, whole = (records(), files_in(media)), NEWEST.read_bytes()
    with tarfile.open(NEWEST) as tar:
        *_, last_table, end = members = tar.getmembers()
    byte = members[2].offset_data + 9
    for content in (
        whole[: end.offset],
        whole[: last_table.offset] + whole[end.offset :],
        whole[:byte] + bytes([whole[byte] ^ 1]) + whole[byte + 1 :],
        whole[:byte],
        jpeg().read(),
        b"",
    ):
        (tmp_path / "bad.tar").write_bytes(content)
        with pytest.raises(CommandError, match="not a whole Bluecast backup"):
            run("restore", tmp_path / "bad.tar", "--replace")
        assert (records(), files_in(media)) == before


def test_an_empty_site_is_not_backed_up_as_if_it_were_the_real_one(db, tmp_path):
    with pytest.raises(CommandError, match="nothing to back up"):
        run("backup", tmp_path / "a.tar")
    assert not (tmp_path / "a.tar").exists()


@pytest.mark.parametrize("manifest", [{"format": archive.FORMAT + 1}, {"migrations": [["farms", "9999_later"]]}])
def test_a_later_releases_backup_is_refused(db, tmp_path, manifest):
    with (tmp_path / "later.tar").open("wb") as file:
        archive.Writer(file, manifest).finish()
    with pytest.raises(CommandError, match="later release"):
        run("restore", tmp_path / "later.tar")


@commits
def test_a_backup_is_one_moment_of_a_site_that_goes_on_working(media, tmp_path, add_photo, count_photos, monkeypatch):
    copy_new_files, dump, kept = Backup._copy_new_files, tables.dump, [add_photo(0)]
    count_photos()

    passing = []

    def copy_amid_changes(backup):
        """Two photos come after the first copying. One of them is deleted just after the snapshot."""
        if passing:
            elsewhere(lambda: remove_photos([passing.pop()]))
        copy_new_files(backup)
        if len(kept) == 1:
            elsewhere(lambda: (kept.append(add_photo(1)), passing.append(add_photo(2))))

    def dump_amid_changes(model):
        if model is Photo:
            elsewhere(lambda: (add_photo(3), count_photos()))
        return dump(model)

    monkeypatch.setattr(Backup, "_copy_new_files", copy_amid_changes)
    monkeypatch.setattr(tables, "dump", dump_amid_changes)
    run("backup", tmp_path / "live.tar")
    assert Photo.objects.filter(observation__isnull=False).count() == 3

    shutil.rmtree(media)
    run("restore", tmp_path / "live.tar", "--replace")
    assert [photo.original.read() for photo in Photo.objects.order_by("pk")] == [jpeg(0).read(), jpeg(1).read()]
    assert list(Photo.objects.filter(observation__isnull=False)) == kept[:1]


@commits
def test_a_lost_file_is_reported_and_the_rest_is_saved(media, tmp_path, add_photo):
    photo = add_photo()
    (media / photo.preview.name).unlink()
    with pytest.raises(CommandError, match=photo.preview.name):
        run("backup", tmp_path / "a.tar")
    assert "Files: 2." in run("restore", tmp_path / "a.tar", "--replace")


LATER_RELEASE = """
from django.db import migrations, models

class Migration(migrations.Migration):
    dependencies = [("devices", "{newest}")]
    operations = [
        migrations.RenameField("device", "name", "label"),
        migrations.AddField("device", "retired", models.BooleanField(default=False)),
        migrations.RunSQL("UPDATE devices_device SET label = label || ' 1'"),
    ]
"""


def test_a_piped_backup_is_migrated_by_a_release_whose_tables_differ(tmp_path, set_up):
    migrations = shutil.copytree(ROOT / "webapp/devices/migrations", tmp_path / "later_migrations")
    (migrations / "9999_later.py").write_text(LATER_RELEASE.format(newest=max(migrations.glob("0*.py")).stem))
    (tmp_path / "later.py").write_text(
        'from webapp.settings import *\nMIGRATION_MODULES = {"devices": "later_migrations"}\n'
    )
    today = Site(tmp_path / "today")
    later = Site(tmp_path, PYTHONPATH=str(tmp_path), DJANGO_SETTINGS_MODULE="later", **set_up)
    today.run("restore", NEWEST)
    with subprocess.Popen([today.bin / "bluecast", "backup", "-"], env=today.env, stdout=subprocess.PIPE) as backup:
        subprocess.run([later.bin / "bluecast", "restore", "-"], env=later.env, stdin=backup.stdout, check=True)
    assert (backup.returncode, later.sql("SELECT label, retired FROM devices_device")) == (0, [("Cart 1", False)])
