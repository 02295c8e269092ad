"""Takes in a device's batch: a result for each item, and each item stored once."""

import json
from datetime import datetime
from typing import Any

import pydantic
from django.core.exceptions import ValidationError

from webapp.devices import schemas
from webapp.devices.models import Device
from webapp.farms.entries import Outcome
from webapp.farms.models import MAX_ID_LENGTH
from webapp.farms.places import Places
from webapp.farms.validation import in_words
from webapp.surveys.models import Observation, Source
from webapp.surveys.observations import check_observation, record_observations

ERRORS_LISTED = 3
FIELDS_LISTED, LONGEST_FIELD_NAME = 10, 40
CONFLICT = "This id is already stored with other content. Nothing was changed."


def receive(device: Device, items: list[Any]) -> list[dict[str, str | None]]:
    places = Places(device.farm)
    results: list[dict[str, str | None]] = []
    waiting, observations = [], []
    for item in items:
        result = {"id": _id_as_sent(item), "status": "rejected", "reason": None}
        results.append(result)
        try:
            observations.append(_observation(device, places, schemas.Observation.model_validate(item)))
            result["reason"] = _left_out(item)
            waiting.append(result)
        except pydantic.ValidationError as error:
            result["reason"] = explain(error.errors())
        except ValidationError as error:
            result["reason"] = in_words(error)
    for result, outcome in zip(waiting, record_observations(device.farm, observations), strict=True):
        result.update(status=outcome.value, reason=CONFLICT if outcome is Outcome.CONFLICT else result["reason"])
    return results


def explain(errors: list[Any]) -> str:
    """Pydantic's errors as one line."""
    causes = []
    for error in errors[:ERRORS_LISTED]:
        place, cause = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
        causes.append(f"{place}: {cause}" if place else cause)
    return "; ".join(causes)


def _left_out(item: dict[str, Any]) -> str | None:
    """Names a valid item's unknown fields. Rejecting it would hold back the counts of a device newer than the site."""
    parts: list[tuple[str, type[schemas.Sent], list[dict[str, Any]]]] = [
        ("", schemas.Observation, [item]),
        ("counts.", schemas.Counts, [item.get("counts") or {}]),
        ("berries[].", schemas.Berry, item.get("berries") or []),
    ]
    unknown = [
        prefix + name[:LONGEST_FIELD_NAME]
        for prefix, schema, sent in parts
        for name in sorted(set().union(*sent) - schema.model_fields.keys())
    ]
    if not unknown:
        return None
    names = ", ".join(map(json.dumps, unknown[:FIELDS_LISTED])) + (" and more" if unknown[FIELDS_LISTED:] else "")
    advice = " A position is latitude and longitude, beside block and row." if "position" in unknown else ""
    return f"Unknown fields were left out: {names}.{advice}"


def _id_as_sent(item: object) -> str | None:
    sent = item.get("id") if isinstance(item, dict) else None
    return sent if isinstance(sent, str) and len(sent) <= MAX_ID_LENGTH and sent.isprintable() else None


def _observation(device: Device, places: Places, item: schemas.Observation) -> Observation:
    block = places.block(item.block)
    located = (item.latitude, item.longitude) != (0, 0)  # what a receiver without a fix reports
    observation = Observation(
        farm=device.farm,
        block=block,
        row=places.row(block, item.row),
        external_id=str(item.id),
        source=Source.DEVICE,
        captured_at=item.captured_at,
        bushes=item.bushes,
        metres=item.metres,
        camera=device.name,
        model=item.model or "",
        latitude=item.latitude if located else None,
        longitude=item.longitude if located else None,
        berries=None if item.berries is None else [berry.model_dump(exclude_none=True) for berry in item.berries],
        **dict(item.counts or ()),
    )
    check_observation(observation)
    return observation


def note_status(device: Device, sent: object, received_at: datetime) -> None:
    """A status that makes no sense is dropped: it must not hold up the counts that came with it."""
    try:
        status = schemas.DeviceStatus.model_validate(sent)
    except pydantic.ValidationError:
        return
    changes = status.model_dump(exclude={"clock"}, exclude_none=True)
    if status.clock:
        changes["clock_error_s"] = (status.clock - received_at).total_seconds()
    Device.objects.filter(pk=device.pk).update(**changes)
