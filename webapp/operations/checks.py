"""Settings that would expose or lose a farm's data. The site and its workers refuse to start on them."""

import ipaddress
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.core.files.storage import FileSystemStorage, storages
from django.core.management import CommandError

from webapp.outages import is_outage
from webapp.surveys.models import Photo

logger = logging.getLogger(__name__)

MIN_KEY_LENGTH, MIN_KEY_CHARACTERS = 50, 5  # Django's own measure of a weak key
PHOTOS_LOOKED_FOR = 3  # one or two may have been lost, or deleted just now
THIS_MACHINE = {"localhost", "127.0.0.1", "[::1]"}
PRIVATE_NAMES = (".local", ".localhost", ".lan", ".home", ".home.arpa", ".internal", ".test")


def _is_private(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(PRIVATE_NAMES)


def _unsafe(lan: bool) -> Iterator[str]:
    address = urlsplit(settings.SITE_URL)
    if address.scheme not in ("http", "https") or not address.hostname or address.path or address.query:
        yield "BLUECAST_URL must be only a scheme and a host, with a port if needed: https://berries.example.org."
    elif address.scheme == "http" and not _is_private(address.hostname):
        yield "BLUECAST_URL is a public address without https://, so passwords would cross the internet unencrypted."
    if len(settings.SECRET_KEY) < MIN_KEY_LENGTH or len(set(settings.SECRET_KEY)) < MIN_KEY_CHARACTERS:
        yield f"BLUECAST_SECRET_KEY could be guessed. Give {MIN_KEY_LENGTH} random characters, or leave it unset."
    if "*" in settings.ALLOWED_HOSTS:
        yield "BLUECAST_ALLOWED_HOSTS has *, which lets any web page pass for this site. List the names instead."
    if settings.DEBUG and (lan or not THIS_MACHINE.issuperset(settings.ALLOWED_HOSTS)):
        yield "BLUECAST_DEBUG shows code and settings to whoever meets an error. Unset it where others reach the site."
    if not settings.DATABASES["default"]["ENGINE"].endswith(("sqlite3", "postgresql")):
        yield "DATABASE_URL must start with postgres://. Counting each photo once relies on its locks, or on SQLite's."


def safe_settings(**_arguments: Any) -> list[checks.Error]:
    return [checks.Error(cause, id="bluecast.E001") for cause in _unsafe(lan=False)]


def _storage_faults() -> Iterator[str]:
    storage: Any = storages["default"]
    if isinstance(storage, FileSystemStorage):
        try:
            Path(storage.location).mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=storage.location).close()
        except PermissionError:
            yield f"This user may not write to {storage.location}."
        except OSError as error:  # on a full disk the site can still show its pages
            logger.warning("Media cannot be stored: %s", error)
        return
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

    try:
        if storage.is_public():
            yield f"Anybody can read the bucket {storage.bucket_name} without a key. Make it private."
    except (BotoCoreError, ClientError) as error:
        refused = isinstance(error, ClientError) and error.response["ResponseMetadata"]["HTTPStatusCode"] < 500
        if refused or isinstance(error, NoCredentialsError):
            yield f"The bucket {storage.bucket_name} cannot be used. Check S3_BUCKET and the AWS_* keys. {error}"
        else:  # an outage, which the site rides out like any other
            logger.warning("The bucket cannot be reached, so its privacy was not checked: %s", error)


def _cut_off() -> Iterator[str]:
    """A worker that cannot see the site's files would fail every job that it takes from those that can."""
    newest = Photo.objects.order_by("-pk").values_list("original", flat=True)[:PHOTOS_LOOKED_FOR]
    try:
        if len(newest) == PHOTOS_LOOKED_FOR and not any(map(storages["default"].exists, newest)):
            yield "The newest photos are not in this worker's storage. Give it the site's media volume or S3_BUCKET."
    except Exception as error:
        if not is_outage(error):
            raise


def refuse_unsafe_start(*, lan: bool = False, apart_from_site: bool = False) -> None:
    if causes := [*_unsafe(lan), *_storage_faults(), *(_cut_off() if apart_from_site else [])]:
        raise CommandError("\n- ".join(["Bluecast will not start like this:", *causes]))
