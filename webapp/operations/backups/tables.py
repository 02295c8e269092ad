"""Any model's records as JSON lines that mean the same on SQLite and PostgreSQL."""

import base64
import datetime as dt
import gzip
import io
import json
from collections.abc import Iterator
from typing import IO, Any

from django.apps import apps
from django.apps.registry import Apps
from django.db.models import Model

from webapp.accounts.models import SetupLink

PART_BYTES = 4 * 2**20  # before compression; a table of any length passes through memory in such parts
RECORDS_PER_FETCH = 200  # one may hold a video's megabytes


def own_apps() -> set[str]:
    """Sessions and sign-in locks, which other apps keep, are not worth keeping."""
    return {app.label for app in apps.get_app_configs() if app.name.startswith("webapp.")}


def own_models(registry: Apps = apps) -> list[type[Model]]:
    labels = own_apps()
    models = registry.get_models(include_auto_created=True)
    return [model for model in models if model._meta.app_label in labels and not model._meta.proxy]


def site_has_data() -> bool:
    return any(model._base_manager.exists() for model in own_models() if model is not SetupLink)


def _as_text(value: Any) -> str:
    """What `Field.to_python` reads back. Django's own JSON encoder would drop a time's microseconds."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, dt.date | dt.time) else str(value)


def dump(model: type[Model]) -> Iterator[IO[bytes]]:
    columns = [field.attname for field in model._meta.concrete_fields]
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    records = model._base_manager.order_by("pk").values_list(*columns).iterator(RECORDS_PER_FETCH)
    while True:
        lines, size = [encode(columns)], 0
        while size < PART_BYTES and (record := next(records, None)):
            lines.append(encode(record))
            size += len(lines[-1])
        if not size:
            return
        yield io.BytesIO(gzip.compress("\n".join(lines).encode(), compresslevel=3))


def load(model: type[Model], part: IO[bytes]) -> None:
    """`model` is the model as it was when the part was written, built from the migrations."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    for field in fields.values():
        vars(field).update(auto_now=False, auto_now_add=False)  # or the time of the restore would replace theirs
    with gzip.open(part) as lines:
        columns = json.loads(next(lines))
        readers = [fields[column].to_python for column in columns]
        records = (zip(columns, readers, json.loads(line), strict=True) for line in lines)
        loaded = [model(**{column: read(value) for column, read, value in record}) for record in records]
    model._base_manager.bulk_create(loaded, batch_size=1000)
