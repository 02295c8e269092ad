"""The backup file: a plain tar, written and read in one pass, with a checksum on every member.

manifest.json        the format, and each app's newest migration
media/farms/...      the stored files as they are
tables/APP.MODEL/N   gzipped JSON: the columns' names, then a line for each record
end.json             how many members came before it; without it the file was cut short
"""

import hashlib
import io
import json
import shutil
import tarfile
import time
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.management import CommandError

FORMAT = 1
MANIFEST, MEDIA, TABLES, END = "manifest.json", "media/", "tables/", "end.json"
FARMS_FOLDER = "farms"  # of the storage; a shared bucket's other files are not Bluecast's
CHECKSUM = "comment"  # the one free field of a tar header that every tar program passes over in silence
BUFFER_BYTES, IN_MEMORY_BYTES = 2**16, 16 * 2**20


def checksum(name: str, file: IO[bytes]) -> str:
    """Of the name too, since content under the wrong name is as bad as wrong content."""
    digest = hashlib.sha256(name.encode())
    file.seek(0)
    while piece := file.read(BUFFER_BYTES):
        digest.update(piece)
    file.seek(0)
    return digest.hexdigest()


class Writer:
    def __init__(self, stream: IO[bytes], manifest: dict[str, Any]) -> None:
        self._tar: Any = tarfile.open(fileobj=stream, mode="w|", bufsize=BUFFER_BYTES)  # noqa: SIM115
        self._members = 0
        self.add(MANIFEST, io.BytesIO(json.dumps({"format": FORMAT, **manifest}, indent=1).encode()))

    def add(self, name: str, file: IO[bytes]) -> None:
        member = tarfile.TarInfo(name)
        file.seek(0, io.SEEK_END)
        member.size, member.mtime, member.mode = file.tell(), int(time.time()), 0o600
        member.pax_headers = {CHECKSUM: checksum(name, file)}
        self._tar.addfile(member, file)
        self._tar.members.clear()  # it would remember every one
        self._members += 1

    def finish(self) -> None:
        self.add(END, io.BytesIO(json.dumps({"members": self._members}).encode()))
        self._tar.close()


def read(stream: IO[bytes]) -> tuple[dict[str, Any], Iterator[tuple[str, IO[bytes]]]]:
    """The manifest and the other members. Each is checked before it is handed out, and is open until the next."""
    members = _members(stream)
    name, file = next(members)
    if name != MANIFEST:
        raise _damaged("it has no manifest")
    manifest = json.load(file)
    if manifest["format"] > FORMAT:
        raise CommandError("This backup is from a later release of Bluecast. Upgrade first.")
    return manifest, members


def _members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    count = 0
    try:
        tar: Any = tarfile.open(fileobj=stream, mode="r|", bufsize=BUFFER_BYTES)  # noqa: SIM115
        while member := tar.next():
            tar.members.clear()
            if not member.isfile() or CHECKSUM not in member.pax_headers or ".." in member.name.split("/"):
                raise _damaged(f"{member.name} does not belong in one")
            with SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(settings.FILE_UPLOAD_TEMP_DIR)) as file:
                shutil.copyfileobj(tar.extractfile(member), file)
                if checksum(member.name, file) != member.pax_headers[CHECKSUM]:
                    raise _damaged(f"{member.name} has changed since it was written")
                if member.name == END:
                    if json.load(file)["members"] != count:
                        raise _damaged("parts of it are missing")
                    return
                yield member.name, file
            count += 1
    except tarfile.TarError as error:
        raise _damaged(str(error)) from error
    raise _damaged("it was cut short")


def _damaged(cause: str) -> CommandError:
    return CommandError(f"This is not a whole Bluecast backup: {cause}.")
